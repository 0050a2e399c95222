"""The paper's second stage: descriptors from the pairs that chained flow aligns."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from scipy.spatial import KDTree
from torch import Tensor

from graspd.geometry import Array
from graspd_models.cloth.embedding.training.chaining import Chained
from graspd_models.cloth.embedding.training.network import EmbeddingNetwork, chart_loss
from graspd_models.cloth.embedding.training.samples import QUERIES, sample_of
from graspd_models.training.loop import Batch, fit
from graspd_models.training.replay import Replay, Sample
from graspd_models.training.run import Run

SAME_POINT, MARGIN = 0.06, 0.5  # In descriptor units. A nearer negative has a smaller margin.
OVERHEAD_SHARE, OVERHEAD_CELLS = 0.6, 56


class Followed(NamedTuple):
    frames: list[Chained]
    symmetries: int


def learn_descriptors(
    run: Run, network: EmbeddingNetwork, sequences: Sequence[Followed], steps: int, batch: int, rate: float
) -> None:
    torch.manual_seed(run.seed)
    replay = Replay(partial(_pairs, sequences), run.seed, batch, run.jobs)
    fit(
        network,
        lambda step, rng: _loss(network, replay.draw(step, rng)),
        steps,
        rate,
        run.checkpoint("-triplets"),
        run.seed,
    )


def _loss(network: EmbeddingNetwork, pairs: Batch) -> Tensor:
    """Triplets fix descriptors only up to a warp. Pulling them to the anchor frame's makes all sequences agree."""
    anchoring, descriptors = chart_loss(network, {name: values.flatten(0, 1) for name, values in pairs.items()})
    anchors, positives = torch.unflatten(descriptors, 0, (-1, 2)).unbind(1)
    chart, aligned = pairs["chart"][:, 0], pairs["weights"].prod(1)
    aligned = aligned * ((chart - pairs["chart"][:, 1]).norm(dim=2) < SAME_POINT)
    margins = MARGIN * (chart - chart.roll(1, 1)).norm(dim=2).clamp(max=1)
    near, far = ((anchors - others).norm(dim=2) for others in (positives, positives.roll(1, 1)))
    triplets: Tensor = ((near - far + margins).relu() * aligned).sum() / aligned.sum().clamp(min=1)
    return triplets + anchoring


def _pairs(sequences: Sequence[Followed], rng: Generator) -> list[Sample]:
    """Two frames, any time apart, asked about the same points in the same order."""
    frames, symmetries = sequences[int(rng.integers(len(sequences)))]
    first, second = (_varied(frames[index], rng) for index in rng.integers(len(frames), size=2))
    if min(np.count_nonzero(each.known) for each in (first, second)) < 32:
        return []
    known = [np.flatnonzero(each.known) for each in (first, second)]
    own = rng.choice(known[0], QUERIES)
    gaps, nearest = KDTree(second.chart[known[1]]).query(first.chart[own])
    other = np.where(gaps < SAME_POINT, known[1][nearest], rng.choice(known[1], QUERIES))
    samples = [
        sample_of(each.points, each.points[rows], each.chart[rows], np.ones(QUERIES), symmetries, rng)
        for each, rows in ((first, own), (second, other))
    ]
    return [{name: np.stack([each[name] for each in samples]) for name in samples[0]}]


def _varied(frame: Chained, rng: Generator) -> Chained:
    """Mirrored, stretched, and often cut down to what one overhead camera would see."""
    stretch = np.array([1, rng.choice([-1, 1]), rng.uniform(0.75, 1.2)]) * rng.uniform(0.8, 1.25)
    points = frame.points * stretch + rng.normal(0, rng.uniform(0, 0.0007), frame.points.shape)
    rows = _from_above(points) if rng.random() < OVERHEAD_SHARE else np.arange(len(points))
    return Chained(points[rows].astype(np.float32), frame.chart[rows].astype(np.float32), frame.known[rows])


def _from_above(points: Array) -> Array:
    cell = np.ptp(points[:, :2], axis=0).max() / OVERHEAD_CELLS
    columns, rows = ((points[:, :2] - points[:, :2].min(0)) / cell).astype(int).T
    tops = np.full((OVERHEAD_CELLS + 1,) * 2, -np.inf)
    np.maximum.at(tops, (rows, columns), points[:, 2])
    return np.flatnonzero(points[:, 2] > tops[rows, columns] - cell)
