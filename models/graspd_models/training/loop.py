"""The one optimisation loop: shown, checkpointed, and seeded by step so that a resumed run equals an unbroken one."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from rich.progress import MofNCompleteColumn, Progress, TextColumn
from torch import Tensor, nn

from graspd.geometry import Array
from graspd.writing import writing
from graspd_models.runtime.titles import plain
from graspd_models.training.muon import Muon
from graspd_models.training.provenance import read_stamp, reuse, stamp

Batch = dict[str, Tensor]
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
HAS_BFLOAT16 = DEVICE.type == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16", False)
SECONDS_BETWEEN_CHECKPOINTS = 60
WARM_UP_STEPS = 100
STEPS_BETWEEN_REPORTS = 20  # Reading a loss makes the CPU wait for the GPU.


def on_device(values: Array) -> Tensor:
    return torch.from_numpy(values).to(DEVICE, non_blocking=True)


def low_precision(wanted: bool = True) -> torch.autocast:
    """bfloat16 where the hardware has it: about twice the speed. Emulated, it is far slower than float32."""
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=HAS_BFLOAT16 and wanted)


def fit(
    network: nn.Module,
    loss_of: Callable[[int, np.random.Generator], Tensor],
    steps: int,
    learning_rate: float,
    checkpoint: Path,
    seed: int,
    weight_decay: float = 0.05,
) -> None:
    """Minimise `loss_of`, which draws its own batch, carrying on from `checkpoint` where that exists."""
    network.to(DEVICE).train()
    optimisers = _optimisers(network, weight_decay)
    generator = torch.cuda.default_generators[0] if DEVICE.type == "cuda" else torch.default_generator
    start, average = 0, 0.0
    if checkpoint.exists():
        saved = torch.load(checkpoint, DEVICE)
        reuse(read_stamp(checkpoint))
        network.load_state_dict(saved["network"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        start, average = saved["step"], saved["loss"]
    saved_at, losses = time.monotonic(), []
    with Progress(
        *Progress.get_default_columns(), MofNCompleteColumn(), TextColumn("loss {task.fields[loss]:.4f}")
    ) as progress:
        task = progress.add_task(plain(f"Training {checkpoint.stem}"), total=steps, completed=start, loss=average)
        for step in range(start, steps):
            generator.manual_seed(hash((seed, step)))  # For dropout.
            loss = loss_of(step, np.random.default_rng([seed, step]))
            network.zero_grad()
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            rate = learning_rate * min((step + 1) / WARM_UP_STEPS, 1, (steps - step) / (0.7 * steps))
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = rate
                optimiser.step()
            losses.append(loss.detach())
            if len(losses) < STEPS_BETWEEN_REPORTS and step < steps - 1:
                continue
            average, losses = torch.stack(losses).mean().item(), []
            if not np.isfinite(average):
                raise FloatingPointError(f"{checkpoint.stem}: the loss is {average} at step {step}")
            progress.update(task, completed=step + 1, loss=average)
            if step == steps - 1 or time.monotonic() - saved_at > SECONDS_BETWEEN_CHECKPOINTS:
                states = [optimiser.state_dict() for optimiser in optimisers]
                saved = {"network": network.state_dict(), "optimisers": states, "step": step + 1, "loss": average}
                stamp(checkpoint)
                with writing(checkpoint, overwrite=True) as file:
                    torch.save(saved, file)
                saved_at = time.monotonic()
                if not progress.console.is_terminal:
                    progress.console.print(f"{plain(checkpoint.stem)}: step {step + 1} of {steps}, loss {average:.4f}")
    network.eval()


def _optimisers(network: nn.Module, weight_decay: float) -> list[torch.optim.Optimizer]:
    named = list(network.named_parameters())
    hidden = {name for name, weight in named if weight.ndim > 1 and "head" not in name}
    return [
        Muon([weight for name, weight in named if name in hidden], weight_decay, HAS_BFLOAT16),
        torch.optim.AdamW([weight for name, weight in named if name not in hidden], weight_decay=0, fused=True),
    ]
