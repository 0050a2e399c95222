"""The paper's first stage: flow from sequences of clouds, with no labels."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from numpy.random import Generator

from graspd.geometry import Array
from graspd_models.cloth.embedding.projection import Box
from graspd_models.cloth.flow.inputs import paired_images
from graspd_models.cloth.flow.training.network import FlowNetwork, unlabelled_loss
from graspd_models.training.loop import fit
from graspd_models.training.replay import Replay, Sample
from graspd_models.training.run import Run

POINTS = 1024
WARPED_SHARE = 0.3


def learn_flow(
    run: Run, network: FlowNetwork, sequences: Sequence[Sequence[Array]], steps: int, batch: int, rate: float
) -> None:
    torch.manual_seed(run.seed)
    replay = Replay(partial(_samples, sequences), run.seed, batch, run.jobs)
    fit(
        network,
        lambda step, rng: unlabelled_loss(network, replay.draw(step, rng)),
        steps,
        rate,
        run.checkpoint("-unlabelled"),
        run.seed,
    )


def _samples(sequences: Sequence[Sequence[Array]], rng: Generator) -> list[Sample]:
    sequence, mirror = sequences[int(rng.integers(len(sequences)))], np.array([1, rng.choice([-1, 1]), 1], np.float32)
    first = int(rng.integers(len(sequence) - 1))
    clouds = [sequence[frame] * mirror for frame in (first, first + 1)]
    warped, motion = rng.random() < WARPED_SHARE, np.zeros_like(clouds[0])
    if warped:  # Real pairs alone teach too little motion: standing still is always near something.
        motion, kept = _warp(clouds[0], rng), rng.random((2, len(motion))) < 0.75
        noise = rng.normal(0, 0.001, motion.shape)
        clouds, motion = [clouds[0][kept[0]], (clouds[0] + motion + noise)[kept[1]]], motion[kept[0]]
    box = Box.around(np.vstack(clouds), rng.integers(2) * np.pi + rng.normal(0, 0.1))
    source, target = map(box.queries, clouds)
    images = {name: image.astype(np.float16) for name, image in paired_images(box, source, target).items()}
    own, other = (np.resize(rng.permutation(len(cloud)), POINTS) for cloud in clouds)
    flow = (motion[own] @ box.axes / box.half).astype(np.float32)
    return [
        images | {"source": source[own], "target": target[other], "flow": flow, "warped": np.array(warped, np.float32)}
    ]


def _warp(points: Array, rng: Generator) -> Array:
    """A smooth random motion, in which what is on the table stays on it."""
    size = np.ptp(points, axis=0).max()
    distances = np.linalg.norm(points[:, None] - points[rng.integers(len(points), size=2)], axis=2)
    motion: Array = np.exp(-((distances / size / rng.uniform(0.3, 1.5, 2)) ** 2)) @ rng.normal(0, 0.04 * size, (2, 3))
    motion[:, 2] *= (points[:, 2] / (0.3 * size)).clip(0, 1)
    return motion
