"""`graspd train grasp`: rounds of collecting attempts and learning from all of them so far."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from graspd_models.grasp.jaws.encoding import INPUTS
from graspd_models.grasp.training.attempts import (
    ARM_ERROR,
    NEEDED_CLEARANCE,
    Attempts,
    Collector,
    collect_attempts,
    joined,
)
from graspd_models.grasp.training.calibration import calibrate
from graspd_models.grasp.training.calibration import recalibrate as recalibrate
from graspd_models.grasp.training.network import CriticNetwork, blur, export, mirror
from graspd_models.runtime.folder import Manifest
from graspd_models.training.export import to_trainable
from graspd_models.training.loop import Batch, fit, low_precision, on_device
from graspd_models.training.run import Run

ROUNDS = ((8, 1200), (75, 6000), (70, 8000), (110, 22_000))  # Shards to collect, then steps to train.
BATCH, LEARNING_RATE = 512, 2e-3
DECAYS = 4  # How many times over a run weight decay alone would shrink a weight by e.
LIMITS = (
    "Rigid objects, mostly of 0.1 to 0.8 kg, with friction 0.7 to 1; grippers that open 5 to 16 cm and grip with 20 N. "
    "Scores are calibrated in simulation only."
)


def train(run: Run) -> Manifest:
    layouts, shards, critic = run.layouts(), [], None
    partners = run.partner_hashes("detection", "shape")
    own = run.depending_on(*partners.values())
    for number, (count, steps) in enumerate(ROUNDS):
        if number and not int(count * run.effort):
            continue
        collector = Collector(run.partners, critic, number > 0, (run.seed, number))
        shards += collect_attempts(collector, layouts, run.scaled(count), own.scratch(f"-attempts{number}"), run.jobs)
        torch.manual_seed(run.seed)
        network, critic = CriticNetwork(), own.scratch(f"-round{number}")
        learn(
            network,
            joined(shards),
            run.rooted(steps),
            run.rooted(BATCH, 64),
            own.checkpoint(f"-round{number}"),
            run.seed,
        )
        replace(run, out=critic).publish(export(network), LIMITS, trainable=to_trainable(network))
    return calibrate(run, critic, trained_with=partners)


def learn(network: CriticNetwork, attempts: Attempts, steps: int, batch: int, checkpoint: Path, seed: int) -> None:
    data = {name: on_device(values) for name, values in attempts.items()}
    # Attempts that were played out are fewer and say more, so each is drawn three times as often.
    pool = np.repeat(np.arange(len(attempts["played"])), 1 + 2 * attempts["played"])

    def loss_of(_: int, rng: Generator) -> Tensor:
        rows = on_device(pool[rng.integers(0, len(pool), batch)])
        drawn = {name: values[rows].float() for name, values in data.items()}
        with low_precision():
            outputs = network(*mirror(blur([drawn[name] for name in INPUTS]), *(rng.random(2) < 0.5).tolist()))
        return _loss(outputs, drawn)

    fit(network, loss_of, steps, LEARNING_RATE, checkpoint, seed, DECAYS / (LEARNING_RATE * max(steps, 1000)))


def _loss(outputs: Tensor, drawn: Batch) -> Tensor:
    """Near misses teach as much as failures do, so the margins are regressed beside the outcomes."""
    _, arrives, rises, room, lag = outputs.unbind(1)
    clearance, closed = drawn["clearance"], drawn["played"] * (drawn["clearance"] > 0)
    entropy, distance = functional.binary_cross_entropy_with_logits, functional.smooth_l1_loss
    return (
        entropy(arrives, torch.sigmoid((clearance - NEEDED_CLEARANCE) / ARM_ERROR))
        + 1.5 * entropy(rises, drawn["lifted"], closed)
        + 0.3 * distance(room, clearance.clamp(min=-0.002) / 0.002 - 2)
        + 0.3 * distance(lag * closed, torch.asinh(drawn["slip"].clamp(min=0) / 0.002) * closed)
    )
