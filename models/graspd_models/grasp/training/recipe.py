"""`graspd train grasp`: rounds of collecting attempts and learning from all of them so far."""

from dataclasses import replace
from pathlib import Path

import torch
from numpy.random import Generator
from torch import Tensor

from graspd_models.grasp.jaws.encoding import INPUTS
from graspd_models.grasp.training.attempts import Attempts, Collector, Variant, collect_attempts, joined
from graspd_models.grasp.training.calibration import calibrate
from graspd_models.grasp.training.calibration import recalibrate as recalibrate
from graspd_models.grasp.training.loss import critic_loss
from graspd_models.grasp.training.network import CriticNetwork, blur, export, mirror
from graspd_models.runtime.folder import Manifest
from graspd_models.training.export import to_trainable
from graspd_models.training.loop import fit, low_precision, on_device
from graspd_models.training.run import Run

ROUNDS = ((6, 1000), (18, 2500), (36, 5000), (60, 36_000))  # Shards to collect, then steps to train.
BATCH, LEARNING_RATE = 512, 2e-3
DECAYS = 4  # How many times over a run weight decay alone would shrink a weight by e.
LIMITS = (
    "Rigid objects of up to 10 kg; grippers that open 5 to 16 cm and press with 5 to 150 N, on pads with friction 0.2 "
    "to 1.2. Scores are calibrated in simulation only."
)


def train(run: Run) -> Manifest:
    return calibrate(run, learn_critic(run, Variant()), trained_with=run.partner_hashes("detection", "shape"))


def learn_critic(run: Run, variant: Variant) -> Path:
    """A models folder that holds it, not yet calibrated."""
    layouts, shards, critic = run.picking_layouts(), [], None
    own = run.depending_on(*run.partner_hashes("detection", "shape").values(), str(variant.in_training))
    for number, (count, steps) in enumerate(ROUNDS):
        if number and not int(count * run.effort):
            continue
        collector = Collector(run.partners, critic, (run.seed, number), variant.in_training)
        shards += collect_attempts(collector, layouts, run.scaled(count), own.scratch(f"-attempts{number}"), run.jobs)
        torch.manual_seed(run.seed)
        network, critic = CriticNetwork(), own.scratch(f"-round{number}")
        checkpoint = own.checkpoint(f"-round{number}")
        learn(network, joined(shards), run.rooted(steps), run.rooted(BATCH, 64), checkpoint, run.seed)
        replace(run, out=critic).publish(export(network), LIMITS, trainable=to_trainable(network))
    assert critic
    return critic


def learn(network: CriticNetwork, attempts: Attempts, steps: int, batch: int, checkpoint: Path, seed: int) -> None:
    data = {name: on_device(values) for name, values in attempts.items()}

    def loss_of(_: int, rng: Generator) -> Tensor:
        rows = on_device(rng.integers(0, len(attempts["tried"]), batch))
        drawn = {name: values[rows].float() for name, values in data.items()}
        with low_precision():
            outputs = network(*mirror(blur([drawn[name] for name in INPUTS]), *(rng.random(2) < 0.5).tolist()))
        return critic_loss(outputs, drawn)

    fit(network, loss_of, steps, LEARNING_RATE, checkpoint, seed, DECAYS / (LEARNING_RATE * max(steps, 1000)))
