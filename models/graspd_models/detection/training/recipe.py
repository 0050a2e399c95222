"""`graspd train detection`."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from graspd_models.detection.detector import Detector
from graspd_models.detection.features import CHANNELS, features
from graspd_models.detection.guesses import guesses_of
from graspd_models.detection.training.joiner import Joiner, WithJoiner, collect_pairs, learn_joiner
from graspd_models.detection.training.loss import detection_loss
from graspd_models.detection.training.network import DetectionNetwork
from graspd_models.detection.training.samples import SIZE, make_samples, vary
from graspd_models.runtime.folder import Manifest
from graspd_models.training.export import to_onnx, to_trainable
from graspd_models.training.loop import fit
from graspd_models.training.quantisation import quantised
from graspd_models.training.replay import Replay
from graspd_models.training.run import Run
from graspd_models.training.shards import cached_shards
from graspd_models.training.views import busy_example
from graspd_sim.benchmark.measures import overlap_f
from graspd_sim.physics.objects import TRAINING_OBJECTS
from graspd_sim.scenes.displays import crossing, with_displays
from graspd_sim.scenes.layouts import Layout

STEPS, BATCH, LEARNING_RATE = 34_000, 12, 3e-3
JOINER_ROUNDS, JOINER_SHARDS, JOINER_STEPS = 2, 28, 12_000
RANGE_VIEWS = 64
LIMITS = (
    "Objects of 1 to 30 cm on tables and shelves and in totes, seen from 0.2 to 1.7 m. It is no safety device. "
    "Trained in simulation only."
)


def train(run: Run) -> Manifest:
    layouts = with_displays(run.layouts(), TRAINING_OBJECTS, np.random.default_rng(run.seed))
    own = run.depending_on(f"{CHANNELS} channels")
    network = learn_masks(own, layouts)
    both = WithJoiner(network, _train_joiner(own, network, layouts))
    return run.publish(
        export(both, layouts, run), LIMITS, partial(evaluate, run.layouts(held_out=True)), to_trainable(both)
    )


def learn_masks(run: Run, layouts: list[Layout]) -> DetectionNetwork:
    replay = Replay(partial(make_samples, layouts), run.seed, run.rooted(BATCH, least=4), run.jobs)
    torch.manual_seed(run.seed)
    network: DetectionNetwork = DetectionNetwork().to(memory_format=torch.channels_last)

    def loss_of(step: int, rng: Generator) -> Tensor:
        return detection_loss(network, vary(replay.draw(step, rng), rng))

    fit(network, loss_of, run.rooted(STEPS), LEARNING_RATE, run.checkpoint(""), run.seed)
    return network


def _train_joiner(run: Run, network: DetectionNetwork, layouts: list[Layout]) -> Joiner:
    joiner, shards = Joiner(), []
    rng = np.random.default_rng(run.seed)
    # Cuts by occluders are rare, and like cartons side by side would teach it never to join across one.
    mix = layouts + 2 * [layout for layout in layouts if layout.style == "lineup"]
    mix += [crossing(TRAINING_OBJECTS, rng) for _ in range(len(layouts) // 2)]
    for number in range(JOINER_ROUNDS):
        models, rng = run.scratch(f"-joiner{number}"), np.random.default_rng([run.seed, number])
        replace(run, out=models).publish(export(WithJoiner(network, joiner), layouts, run), LIMITS)
        picks = rng.integers(0, len(mix), (run.scaled(JOINER_SHARDS), min(run.scaled(100 * JOINER_SHARDS), 100)))
        makers = [
            partial(collect_pairs, [mix[i] for i in row], models, number > 0, (run.seed, number, index))
            for index, row in enumerate(picks)
        ]
        shards += cached_shards(run.scratch(f"-pairs{number}"), makers, run.jobs)
        joiner = learn_joiner(
            np.concatenate(shards), run.scaled(JOINER_STEPS), run.checkpoint(f"-joiner{number}"), run.seed
        )
    return joiner


def export(both: WithJoiner, layouts: list[Layout], run: Run) -> bytes:
    """In eight bits, which is twice as fast. Simulated views set each layer's range."""
    weights = to_onnx(both, {"image": torch.zeros(1, CHANNELS, 240, 320)}, free_axes=(2, 3))
    rng = np.random.default_rng(run.seed)
    scans = (busy_example(layouts, SIZE, index % 4 > 0, rng).scan for index in range(run.rooted(RANGE_VIEWS, least=2)))
    return quantised(weights, [{"image": features(scan, guesses_of(scan.depth))[None]} for scan in scans])


def evaluate(layouts: list[Layout], models: Path) -> dict[str, float]:
    detector, scores = Detector(models), {}
    for name, in_color in (("overlap_f", True), ("overlap_f_without_color", False)):
        examples = (busy_example(layouts, (240, 320), in_color, np.random.default_rng(i)) for i in range(len(layouts)))
        scores[name] = float(np.mean([overlap_f(detector.detect(each.scan).labels, each.labels) for each in examples]))
    return scores
