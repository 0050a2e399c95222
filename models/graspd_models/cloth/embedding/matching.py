"""From readings of a garment to the same points in each."""

import numpy as np
from scipy.spatial import KDTree

from graspd.geometry import Array, evenly
from graspd.values.cloth import Matches, Sketch
from graspd_models.cloth.embedding.embedder import Reading, symmetries_of
from graspd_models.cloth.embedding.projection import in_chunks
from graspd_models.cloth.embedding.symmetries import SHIRT, SYMMETRIES
from graspd_models.runtime.deadline import Deadline

SKETCH_POINTS, PROBES = 256, 96
TOLERANCE = 0.25  # In descriptor units: an eighth of the garment's width.
DOUBT_WEIGHT = 0.15  # Metres of motion that a unit of doubt is worth.
CELL, CROWD = 0.002, 16  # A cell is a thousandth of the garment's width, far under the network's error.


def match(source: Reading, target: Reading, deadline: Deadline | None = None) -> Matches:
    descriptors, doubts = aligned(target, sketch_of(source.points, source.guesses[0]), symmetries_of(source, target), 1)
    indices, confidence = nearest(source.guesses[0], source.doubts[0], descriptors, doubts, deadline)
    return Matches(indices, target.points[indices], confidence)


def following(reading: Reading, previous: Sketch) -> tuple[Array, Array]:
    """The descriptors and doubts that carry on from the last frame's. A folded towel's length is hard to tell from
    its width, so any turn is allowed."""
    return aligned(reading, previous, SYMMETRIES[: SHIRT if reading.squareness is None else None], len(reading.guesses))


def aligned(reading: Reading, other: Sketch, turns: Array, guesses: int) -> tuple[Array, Array]:
    """Of the first few guesses and their symmetries, the one in which the garment has moved least from `other`."""
    rows, probes = evenly(np.arange(len(reading.points)), 2 * SKETCH_POINTS), Sketch(*(each[:PROBES] for each in other))
    costs = []
    for descriptors, doubts in zip(reading.guesses[:guesses, rows], reading.doubts, strict=False):
        gaps, found = KDTree(descriptors).query(probes.descriptors @ turns.transpose(0, 2, 1))
        moved = np.linalg.norm(reading.points[rows[found]] - probes.points, axis=2)
        costs.append(moved.mean(1) + DOUBT_WEIGHT * (gaps.mean(1) + doubts.mean()))
    guess, turn = np.unravel_index(np.argmin(costs), np.shape(costs))
    return reading.guesses[guess] @ turns[turn], reading.doubts[guess]


def nearest(
    wanted: Array, wanted_doubts: Array | float, descriptors: Array, doubts: Array, deadline: Deadline | None = None
) -> tuple[Array, Array]:
    """The row that is most like each of `wanted`, and the confidence in it."""
    kept = uncrowded(descriptors)
    tree = KDTree(descriptors[kept], balanced_tree=False, compact_nodes=False)
    answers = [tree.query(chunk) for chunk in in_chunks(wanted, deadline)]
    gaps, found = map(np.concatenate, zip(*answers, strict=True))
    rows = kept[found]
    # An error in two dimensions, with a heavy tail: its length is Gamma distributed, with shape 2.
    room = 2 * np.maximum(TOLERANCE - gaps, 0) / np.hypot(wanted_doubts, doubts[rows])
    return rows, (1 - (1 + room) * np.exp(-room)).astype(np.float32)


def uncrowded(descriptors: Array) -> Array:
    """The rows worth searching: the first of each repeat, and at most CROWD in a cell.

    A tree cannot part repeats, so each query would read them all; and along a dense curve it reads a long stretch.
    """
    pairs = np.ascontiguousarray(descriptors, np.float32).view(np.int64)
    distinct = np.unique(pairs, return_index=True)[1]
    cells = np.floor(descriptors[distinct] / CELL) @ np.array([2.0**24, 1])
    order = cells.argsort()
    is_spare = np.zeros(len(order), bool)
    is_spare[CROWD:] = cells[order[CROWD:]] == cells[order[:-CROWD]]
    rows: Array = distinct[order[~is_spare]]
    return rows


def sketch_of(points: Array, descriptors: Array) -> Sketch:
    return Sketch(evenly(points, SKETCH_POINTS), evenly(descriptors, SKETCH_POINTS))
