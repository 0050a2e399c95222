"""Pairs of clouds of held-out garments, and the paper's three measures of descriptors on them."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from graspd.geometry import Array
from graspd_sim.cloth.clouds import Cloud, Rig
from graspd_sim.cloth.episodes import play
from graspd_sim.cloth.garments import KINDS, Garment, Kind, make_garment

POINTS, QUERIES, PAIRS_PER_GARMENT = 2048, 300, 3
FRAMES_APART = {"unrelated": None, "1.3 s": 13, "0.1 s": 1}
SEEN_IN_BOTH = 0.015  # Of the diameter, on the flat garment: about the spacing of the points.
MIN_SHARED = 0.1
_FLIPS = [np.diag(signs) for signs in ((1, 1), (-1, 1), (1, -1), (-1, -1))]
_TURNS = np.array(_FLIPS + [flip[::-1] for flip in _FLIPS])


class Pair(NamedTuple):
    kind: Kind
    garment: Garment
    apart: str
    source: Cloud
    target: Cloud
    flow: Array
    """Of the source's points."""


class Scores(NamedTuple):
    error: float
    """From the matched point to the true one, over the flat garment's diameter."""
    false_share: float
    false_distance: float
    """Metres."""


def held_out_pairs(number: int, seed: int) -> list[Pair]:
    """From two episodes of one garment that training never saw, at uniformly random times."""
    rng, kind, pairs = np.random.default_rng([seed, number, 1]), KINDS[number % 2], []
    garment = make_garment(kind, rng)
    first, second = (play(garment, rng).vertices for _ in range(2))
    for apart, gap in list(FRAMES_APART.items()) * PAIRS_PER_GARMENT:
        start, rig = rng.integers(len(first) - (gap or 0)), Rig.random(rng)
        poses = first[start], second[rng.integers(len(second))] if gap is None else first[start + gap]
        source, target = (rig.see(garment, pose, rng).sample(POINTS, rng) for pose in poses)
        pairs.append(Pair(kind, garment, apart, source, target, source.of(poses[1] - poses[0])))
    return pairs


def score(pair: Pair, source: Array, target: Array) -> tuple[Scores, Scores] | None:
    """For the two clouds' descriptors: under the one best symmetry for the pair, and strictly. Only points seen in
    both count, and None means too few are."""
    flat, tree = pair.source.of(pair.garment.flat)[:QUERIES], KDTree(pair.target.of(pair.garment.flat))
    gaps, truths = tree.query(flat @ _TURNS[: pair.garment.symmetries])
    shared, unlike = gaps < SEEN_IN_BOTH * pair.garment.diameter, cdist(source[:QUERIES], target)
    if shared[0].mean() < MIN_SHARED:
        return None
    # A symmetry may not win by leaving only a few easy points to be scored.
    fair = [(rows, truth) for rows, truth in zip(shared, truths, strict=True) if rows.sum() >= shared[0].sum() / 2]
    scores = [_measure(pair, unlike[rows], truth[rows]) for rows, truth in fair]
    return min(scores), scores[0]


def flow_errors(pair: Pair, flow: Array) -> tuple[float, float]:
    """The mean end-point error of `flow`, and that of moving each point to its nearest neighbour."""
    source, target = pair.source.points, pair.target.points
    nearest = target[KDTree(target).query(source)[1]] - source
    ours, theirs = (float(np.linalg.norm(each - pair.flow, axis=1).mean()) for each in (flow, nearest))
    return ours, theirs


def _measure(pair: Pair, unlike: Array, truths: Array) -> Scores:
    rows, away = np.arange(len(truths)), cdist(pair.target.points[truths], pair.target.points)
    false = unlike < unlike[rows, truths][:, None]
    counts = false.sum(1)
    distances = (away * false).sum(1)[counts > 0] / counts[counts > 0]
    error = away[rows, unlike.argmin(1)].mean() / pair.garment.diameter
    return Scores(float(error), float(false.mean()), float(distances.mean()) if len(distances) else 0.0)
