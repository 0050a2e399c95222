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
from graspd_models.detection.training.samples import detection_loss, make_example
from graspd_models.folder import Manifest
from graspd_models.training.export import to_onnx
from graspd_models.training.loop import fit, low_precision, to_batch
from graspd_models.training.replay import Replay
from graspd_models.training.run import Run
from graspd_models.training.shards import cached_shards
from graspd_models.training.views import random_scene
from graspd_sim.displays import boxed, lineup, packed_tote
from graspd_sim.layouts import Layout
from graspd_sim.measures import overlap_f
from graspd_sim.objects import TRAINING_OBJECTS

CYCLES, STEPS, BATCH = 2, 22_000, 8
JOINER_ROUNDS, JOINER_SHARDS, JOINER_STEPS = 2, 20, 12_000
LIMITS = "Opaque objects of 1 to 30 cm on a table or in a bin, seen from 0.25 to 1.5 m. Trained in simulation only."


def train(run: Run) -> Manifest:
    # Crowded layouts are repeated: that is where masks are hard.
    layouts = [layout for layout in run.layouts() for _ in range(1 + len(layout.objects) // 3)]
    rng = np.random.default_rng(run.seed)
    tabletop = [layout for layout in layouts if not layout.walls]
    layouts += [boxed(tabletop[i], rng) for i in rng.integers(0, len(tabletop), len(layouts) // 10)]
    layouts += [make(TRAINING_OBJECTS, rng) for _ in range(len(layouts) // 4) for make in (packed_tote, lineup)]
    replay = Replay(partial(make_example, layouts), run.seed, fresh_per_step=2, window=1000)
    torch.manual_seed(run.seed)
    network = DetectionNetwork().to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def loss_of(first: int, step: int, rng: Generator) -> Tensor:
        batch = to_batch([example.vary(rng) for example in replay.draw(first + step, BATCH, rng)])
        with low_precision():
            masks, to_centre = network(batch["image"].contiguous(memory_format=torch.channels_last))
        return detection_loss(masks, to_centre, batch)

    steps = run.scaled(STEPS)
    for cycle in range(CYCLES):
        fit(
            network,
            partial(loss_of, cycle * steps),
            steps,
            3e-3 / (1 + cycle),
            run.checkpoint(f"-cycle{cycle}"),
            run.seed,
        )
    weights = _export(network, _train_joiner(run, network, layouts))
    return run.publish(weights, LIMITS, partial(evaluate, run.layouts(held_out=True)))


def _train_joiner(run: Run, network: DetectionNetwork, layouts: list[Layout]) -> Joiner:
    joiner, shards = Joiner(), []
    layouts = layouts + 3 * [layout for layout in layouts if layout.style == "lineup"]  # Cuts by occluders are rare.
    for number in range(JOINER_ROUNDS):
        models, rng = run.scratch(f"-joiner{number}"), np.random.default_rng([run.seed, number])
        replace(run, out=models).publish(_export(network, joiner), LIMITS)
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


def _export(network: DetectionNetwork, joiner: Joiner) -> bytes:
    return to_onnx(WithJoiner(network, joiner), {"image": torch.zeros(1, CHANNELS, 240, 320)}, free_axes=(2, 3))


def evaluate(layouts: list[Layout], models: Path) -> dict[str, float]:
    detector, scores = Detector(models), {}
    for name, in_color in (("overlap_f", True), ("overlap_f_without_color", False)):
        scenes = (random_scene(layouts, (240, 320), in_color, np.random.default_rng(i)) for i in range(len(layouts)))
        scores[name] = float(np.mean([overlap_f(detector.detect(scene), view.labels) for _, view, scene in scenes]))
    return scores
