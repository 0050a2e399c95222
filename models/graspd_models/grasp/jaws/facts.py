"""What the critic is told about each object as a whole."""

import numpy as np

from graspd.geometry import Array
from graspd_kernels import kernel
from graspd_models.collision.points import f32
from graspd_models.collision.visibility import BLIND, HIDDEN, Sight, count_of, look

FACTS = 5
_COVER_CELL, _COVER_GRID = 0.012, 256


def object_facts(clouds: Array, labels: Array, covered: Array, sight: Sight, heights: Array) -> Array:
    """How much of each is seen, covered and guessed; its height; and how noisy the sensor is."""
    coarse = sight.labels[:, ::2, ::2]
    coarse = coarse[coarse != 0]
    pixels = np.array([np.count_nonzero(coarse == label) for label in labels])
    table = np.abs(heights[::5, ::5])
    table = table[table < 0.008]
    noise = np.full(len(labels), table.mean() / 0.002 if table.size else 1)
    tops = clouds[:, 2].max(1).clip(0, 0.4)
    return np.column_stack(
        [np.log1p(pixels) / 2 - 2, 3 * covered, 4 * _guessed(clouds, sight) - 2, tops / 0.1, noise]
    ).astype(f32)


@kernel
def _guessed(clouds: Array, sight: Sight) -> Array:
    """The share of each cloud that no camera could see."""
    count = len(clouds[0, 0, ::7])
    probes, states, shares = np.zeros((4, count), f32), np.empty(count, np.uint8), np.empty(len(clouds))
    for m in range(len(clouds)):
        for axis in range(3):
            for i in range(count):
                probes[axis, i] = clouds[m, axis, 7 * i]
        look(sight, np.eye(4, dtype=f32), probes, f32(0), states)
        shares[m] = count_of(states, BLIND, HIDDEN) / count
    return shares


@kernel
def covered_shares(clouds: Array) -> Array:
    """The share of each cloud that has another cloud above it."""
    tops, owners = np.full((_COVER_GRID, _COVER_GRID), -1, f32), np.zeros((_COVER_GRID, _COVER_GRID), np.int16)
    cells = np.floor(clouds[:, :2] / f32(_COVER_CELL)).astype(np.int32) % _COVER_GRID
    covered: Array = np.zeros(len(clouds))
    for m in range(len(clouds)):
        for i in range(clouds.shape[2]):
            if clouds[m, 2, i] > tops[cells[m, 0, i], cells[m, 1, i]]:
                tops[cells[m, 0, i], cells[m, 1, i]], owners[cells[m, 0, i], cells[m, 1, i]] = clouds[m, 2, i], m
    for m in range(len(clouds)):
        for i in range(clouds.shape[2]):
            covered[m] += owners[cells[m, 0, i], cells[m, 1, i]] != m
    covered /= clouds.shape[2]
    return covered
