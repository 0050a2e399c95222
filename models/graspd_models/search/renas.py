"""rENAS: an LSTM controller chooses the wiring of two cells, among children that share their weights."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

from graspd.writing import writing
from graspd_models.search.blocks import Coordinates, separable, unit
from graspd_models.search.network import Design, Searched, layout_of, tiled
from graspd_models.search.task import Task
from graspd_models.search.trainer import Trainer
from graspd_models.training.loop import DEVICE

BLOCKS, CELLS, REDUCE_EVERY, WIDTH = 3, 5, 3, 32
OPERATIONS = ("separable3", "separable5", "conv3", "max_pool", "identity")  # Max pooling only, as in the paper.
CHILD_STEPS, CONTROLLER_STEPS, CANDIDATES = 12, 4, 8
ENTROPY_WEIGHT, EPSILON, SECONDS_BETWEEN_CHECKPOINTS = 0.002, 1e-12, 30
TRAINING = {"method": "renas", "loss": "mse", "optimizer": "adam", "rate_decay": 54}
Wiring = Sequence[Sequence[int]]
"""For each branch of the normal cell and then of the reduction cell: the node that it reads, and its operation."""


def _operation(name: str, width: int) -> nn.Module:
    if name.startswith("separable"):
        return separable(width, int(name[-1]))
    return unit(width, width) if name == "conv3" else nn.MaxPool2d(3, 1, 1) if name == "max_pool" else nn.Identity()


class _Cell(nn.Module):
    """Each block adds two branches. It reads the last two cells, and sums the blocks that nothing reads."""

    def __init__(self, width: int, wiring: Wiring | None) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            nn.ModuleDict(
                {
                    name: _operation(name, width)
                    for name in (OPERATIONS if wiring is None else [OPERATIONS[wiring[branch][1]]])
                }
            )
            for branch in range(2 * BLOCKS)
        )
        self.mix = unit(width, width, 1)

    def forward(self, nodes: list[Tensor], wiring: Wiring) -> Tensor:
        for first in range(0, 2 * BLOCKS, 2):
            left, right = (self.branches[n][OPERATIONS[wiring[n][1]]](nodes[wiring[n][0]]) for n in (first, first + 1))  # type: ignore[index]
            nodes = [*nodes, left + right]
        loose = [node for index, node in enumerate(nodes) if index > 1 and all(index != read for read, _ in wiring)]
        mixed: Tensor = self.mix(sum(loose[1:], loose[0]))
        return nodes[1] + mixed


class Child(nn.Module):
    """With no `wiring` it holds every operation, and runs whichever wiring is set."""

    def __init__(self, task: Task, wiring: Wiring | None = None) -> None:
        super().__init__()
        (channels, size, length), self.wiring, width = layout_of(task), wiring or (), WIDTH
        stem = [unit(sum(channels) + length + 2, width, stride=1 + (max(size) > 16))]
        self.stem = nn.Sequential(Coordinates(), *stem, *(unit(width, width, stride=2) for _ in range(max(size) // 48)))
        self.cells, self.widening = nn.ModuleList(), nn.ModuleDict()
        for index in range(CELLS):
            if self._reduces(index):
                pooling = nn.MaxPool2d(2, ceil_mode=True)
                self.widening[str(index)] = nn.Sequential(pooling, unit(width, width := 2 * width, 1))
            self.cells.append(_Cell(width, None if wiring is None else self._own(index)))
        self.head = nn.Linear(width, task.outputs)

    def forward(self, images: list[Tensor], vector: Tensor | None) -> Tensor:
        nodes = [self.stem(tiled(images, vector))] * 2
        for index, cell in enumerate(self.cells):
            if self._reduces(index):
                nodes = [self.widening[str(index)](nodes[1])] * 2
            nodes = [nodes[1], cell(nodes, self._own(index))]
        with torch.autocast(nodes[1].device.type, enabled=False):
            outputs: Tensor = self.head(nodes[1].amax((2, 3)).float() / 4)
        return outputs

    @staticmethod
    def _reduces(index: int) -> bool:
        return index % REDUCE_EVERY == 1

    def _own(self, index: int) -> Wiring:
        return self.wiring[2 * BLOCKS :] if self._reduces(index) else self.wiring[: 2 * BLOCKS]


class Controller(nn.Module):
    def __init__(self, width: int = 48) -> None:
        super().__init__()
        self.lstm, self.choices = nn.LSTMCell(width, width), nn.Embedding(BLOCKS + 1 + len(OPERATIONS) + 1, width)
        self.logits = nn.Linear(width, BLOCKS + 1 + len(OPERATIONS))

    def forward(self) -> tuple[Wiring, Tensor, Tensor]:
        """A wiring, its log probability, and the entropy of its choices."""
        last, state, made, spreads = -1, None, list[Tensor](), list[Any]()
        for branch in list(range(2 * BLOCKS)) * 2:
            for first, count in ((0, 2 + branch // 2), (BLOCKS + 1, len(OPERATIONS))):
                state = self.lstm(self.choices.weight[last], state)
                spreads.append(
                    Categorical(logits=2.5 * self.logits(state[0])[first : first + count].tanh(), validate_args=False)
                )
                made.append(spreads[-1].sample())
                last = first + int(made[-1])
        chance = torch.stack([spread.log_prob(choice) for spread, choice in zip(spreads, made, strict=True)]).sum()
        return (
            torch.stack(made).view(-1, 2).tolist(),
            chance,
            torch.stack([spread.entropy() for spread in spreads]).sum(),
        )


def random_design(rng: np.random.Generator) -> Design:
    wiring = [
        [int(rng.integers(2 + branch // 2)), int(rng.integers(len(OPERATIONS)))]
        for branch in list(range(2 * BLOCKS)) * 2
    ]
    return TRAINING | {"wiring": wiring}


def propose(task: Task, seconds: float, seed: int, checkpoint: Path) -> list[tuple[float, Design]]:
    """Train the shared weights and the controller in turn; then the controller's designs, each with its error."""
    torch.manual_seed(seed)
    child, controller = Child(task), Controller()
    trainer, steering = (
        Trainer(Searched(task, child), task, TRAINING, seed),
        torch.optim.Adam(controller.parameters(), 0.005),
    )
    parts: dict[str, Any] = {
        "child": child,
        "controller": controller,
        "weights": trainer.optimiser,
        "steering": steering,
    }
    spent = 0.0
    if checkpoint.exists():
        saved = torch.load(checkpoint, DEVICE)
        spent = saved["spent"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])
    start, saved_at = time.process_time() - spent, spent
    while (spent := time.process_time() - start) < seconds:
        for _ in range(CHILD_STEPS):
            with torch.no_grad():
                child.wiring = controller()[0]
            trainer.step(spent / seconds)
        rows, losses = trainer.rng.integers(len(task.validation), size=trainer.batch), []
        drawn = [controller() for _ in range(CONTROLLER_STEPS)]
        for child.wiring, _, _ in drawn:
            losses.append(trainer.held_out_loss(task.validation[rows]))
        # The paper's reward, which doubles when the loss halves. Children are compared on one batch, with their mean.
        rewards = 1 / np.maximum(np.abs(losses), EPSILON)
        advantages = rewards / rewards.mean() - 1
        steering.zero_grad()
        terms = [
            -float(gain) * chance - ENTROPY_WEIGHT * entropy
            for gain, (_, chance, entropy) in zip(advantages, drawn, strict=True)
        ]
        torch.autograd.backward(torch.stack(terms).mean())
        steering.step()
        if spent - saved_at > SECONDS_BETWEEN_CHECKPOINTS:
            states = {name: part.state_dict() for name, part in parts.items()}
            saved_at = spent
            with writing(checkpoint, overwrite=True) as file:
                torch.save(states | {"spent": spent}, file)
    found = []
    for _ in range(CANDIDATES):
        child.wiring = controller()[0]
        found.append(
            (trainer.error(task.validation, most=512, batch_statistics=True), TRAINING | {"wiring": child.wiring})
        )
    return sorted(found, key=lambda each: each[0])
