"""`graspd train detection`."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from graspd_models.detection.detector import Detector
from graspd_models.detection.features import CHANNELS
from graspd_models.detection.training.joiner import Joiner, WithJoiner, collect_pairs, learn_joiner
from graspd_models.detection.training.network import DetectionNetwork
from graspd_models.detection.training.samples import detection_loss, make_samples, vary
from graspd_models.runtime.folder import Manifest
from graspd_models.training.export import to_onnx, to_trainable
from graspd_models.training.loop import fit, low_precision
from graspd_models.training.replay import Replay
from graspd_models.training.run import Run
from graspd_models.training.shards import cached_shards
from graspd_models.training.views import random_scan
from graspd_sim.benchmark.measures import overlap_f
from graspd_sim.physics.objects import TRAINING_OBJECTS
from graspd_sim.scenes.displays import with_displays
from graspd_sim.scenes.layouts import Layout

STEPS, BATCH, LEARNING_RATE = 22_000, 16, 3e-3
JOINER_ROUNDS, JOINER_SHARDS, JOINER_STEPS = 2, 20, 12_000
LIMITS = "Opaque objects of 1 to 30 cm on a table or in a bin, seen from 0.25 to 1.5 m. Trained in simulation only."


def train(run: Run) -> Manifest:
    layouts = with_displays(run.layouts(), TRAINING_OBJECTS, np.random.default_rng(run.seed))
    network = learn_masks(run, layouts)
    both = WithJoiner(network, _train_joiner(run, network, layouts))
    return run.publish(export(both), LIMITS, partial(evaluate, run.layouts(held_out=True)), to_trainable(both))


def learn_masks(run: Run, layouts: list[Layout]) -> DetectionNetwork:
    replay = Replay(partial(make_samples, layouts), run.seed, run.rooted(BATCH, least=4), run.jobs)
    torch.manual_seed(run.seed)
    network: DetectionNetwork = DetectionNetwork().to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def loss_of(step: int, rng: Generator) -> Tensor:
        batch = vary(replay.draw(step, rng), rng)
        with low_precision():
            masks, to_centre = network(batch["image"].contiguous(memory_format=torch.channels_last))
        return detection_loss(masks, to_centre, batch)

    fit(network, loss_of, run.rooted(STEPS), LEARNING_RATE, run.checkpoint(""), run.seed)
    return network


def _train_joiner(run: Run, network: DetectionNetwork, layouts: list[Layout]) -> Joiner:
    joiner, shards = Joiner(), []
    layouts = layouts + 3 * [layout for layout in layouts if layout.style == "lineup"]  # Cuts by occluders are rare.
    for number in range(JOINER_ROUNDS):
        models, rng = run.scratch(f"-joiner{number}"), np.random.default_rng([run.seed, number])
        replace(run, out=models).publish(export(WithJoiner(network, joiner)), LIMITS)
        picks = rng.integers(0, len(layouts), (run.scaled(JOINER_SHARDS), min(run.scaled(100 * JOINER_SHARDS), 100)))
        makers = [
            partial(collect_pairs, [layouts[i] for i in row], models, number > 0, (run.seed, number, index))
            for index, row in enumerate(picks)
        ]
        shards += cached_shards(run.scratch(f"-pairs{number}"), makers, run.jobs)
        joiner = learn_joiner(
            np.concatenate(shards), run.scaled(JOINER_STEPS), run.checkpoint(f"-joiner{number}"), run.seed
        )
    return joiner


def export(both: WithJoiner) -> bytes:
    return to_onnx(both, {"image": torch.zeros(1, CHANNELS, 240, 320)}, free_axes=(2, 3))


def evaluate(layouts: list[Layout], models: Path) -> dict[str, float]:
    detector, scores = Detector(models), {}
    for name, in_color in (("overlap_f", True), ("overlap_f_without_color", False)):
        scenes = (random_scan(layouts, (240, 320), in_color, np.random.default_rng(i)) for i in range(len(layouts)))
        scores[name] = float(np.mean([overlap_f(detector.detect(scan), view.labels) for _, view, scan in scenes]))
    return scores
