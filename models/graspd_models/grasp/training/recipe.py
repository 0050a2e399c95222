"""`graspd train grasp`: rounds of collecting attempts and learning from all of them so far."""

from dataclasses import replace
from pathlib import Path

import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from graspd.geometry import Array
from graspd_models.folder import Manifest
from graspd_models.grasp.space import INPUTS
from graspd_models.grasp.training.attempts import Attempts, Collector, collect_attempts, joined
from graspd_models.grasp.training.calibration import recalibrate
from graspd_models.grasp.training.network import CriticNetwork, mirror
from graspd_models.training.export import to_onnx
from graspd_models.training.loop import DEVICE, fit, low_precision
from graspd_models.training.run import Run

ROUNDS = ((6, 1000), (30, 5000), (64, 24_000))  # Shards to collect, then steps to train.
ROUNDS_ON_TRUE_MASKS = 2  # Later ones see the detector's mistakes.
BATCH = 256
LIMITS = (
    "Rigid objects of 0.1 to 0.8 kg with friction 0.7 to 1, and a 20 N grip; mostly the Franka Hand. "
    "Scores are calibrated in simulation only."
)


def train(run: Run) -> Manifest:
    layouts, shards, critic = run.layouts(), [], None
    for number, (count, steps) in enumerate(ROUNDS):
        true_masks = number < ROUNDS_ON_TRUE_MASKS
        own = run.depending_on(*run.partner_hashes(*["shape"] if true_masks else ["detection", "shape"]).values())
        collector = Collector(run.partners, critic, number > 0, true_masks, (run.seed, number))
        shards += collect_attempts(collector, layouts, run.scaled(count), own.scratch(f"-attempts{number}"), run.jobs)
        network = _learn(joined(shards), run.scaled(steps), own.checkpoint(f"-round{number}"), run.seed)
        critic, example = own.scratch(f"-round{number}"), dict(zip(INPUTS, _inputs(shards[0], slice(8)), strict=True))
        replace(run, out=critic).publish(to_onnx(network, example, free_axes=(0,)), LIMITS)
    return recalibrate(run, critic)


def _inputs(attempts: Attempts, rows: Array | slice) -> list[Tensor]:
    return [torch.from_numpy(attempts[name][rows]).to(DEVICE).float() for name in INPUTS]


def _learn(attempts: Attempts, steps: int, checkpoint: Path, seed: int) -> CriticNetwork:
    torch.manual_seed(seed)
    network, weights = CriticNetwork(), torch.tensor([1.5, 0.75, 0.75], device=DEVICE)

    def loss_of(_: int, rng: Generator) -> Tensor:
        rows = rng.integers(0, len(attempts["outcomes"]), BATCH)
        with low_precision():
            logits = network(*mirror(_inputs(attempts, rows), *(rng.random(2) < 0.5).tolist()))
        outcomes = torch.from_numpy(attempts["outcomes"][rows]).to(DEVICE).float()
        return functional.binary_cross_entropy_with_logits(logits.float(), outcomes, weights)

    fit(network, loss_of, steps, 2e-3, checkpoint, seed)
    return network
