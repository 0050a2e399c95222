"""Points that a tool could hit, binned so that a pose tests only what is near it."""

from typing import NamedTuple

import numpy as np

from graspd.geometry import Array
from graspd_kernels import fast_kernel, kernel
from graspd_models.collision.points import Metres, f32, to_grasp_frame

CELL = 0.03


class Obstacles(NamedTuple):
    points: Array
    """3×N in the table frame, cell by cell."""
    owners: Array
    """Each point's label; negated where the point is predicted."""
    starts: Array
    """Where each cell's points begin, and then N."""
    centres: Array
    radii: Array


def binned(points: Array, owners: Array, bounds: Array) -> Obstacles:
    """Those of N×3 points that are within 2×3 bounds."""
    keys = _keys(points, bounds)
    keys.sort()
    return Obstacles(*_bin(points, owners, keys))


def fixed_part(obstacles: Obstacles) -> Obstacles:
    """The points that are no object's."""
    rows = np.flatnonzero(obstacles.owners == 0)
    cells = np.searchsorted(obstacles.starts, rows, side="right")
    return Obstacles(*_bin(obstacles.points.T.copy(), obstacles.owners, cells << 24 | rows))


@kernel
def _keys(points: Array, bounds: Array) -> Array:
    """Keys that hold the cell above the point's index."""
    low, high = bounds[0], bounds[1]
    keys, count = np.empty(len(points), np.int64), 0
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        if low[0] <= x <= high[0] and low[1] <= y <= high[1] and low[2] <= z <= high[2]:
            cell = int((x - low[0]) / CELL) << 24 | int((y - low[1]) / CELL) << 12 | int((z - low[2]) / CELL)
            keys[count] = cell << 24 | i
            count += 1
    return keys[:count]


@kernel
def _bin(points: Array, owners: Array, keys: Array) -> tuple[Array, Array, Array, Array, Array]:
    order, cells = keys & 0xFFFFFF, keys >> 24
    binned = np.ascontiguousarray(points[order].T)
    starts = np.concatenate((np.zeros(1, np.int64), np.flatnonzero(cells[1:] != cells[:-1]) + 1, np.full(1, len(keys))))
    starts = starts[: 1 if len(keys) == 0 else len(starts)]
    centres, squared = np.empty((3, len(starts) - 1), f32), np.zeros(len(starts) - 1, f32)
    for cell in range(len(squared)):
        for axis in range(3):
            values = binned[axis, starts[cell] : starts[cell + 1]]
            low, high = values.min(), values.max()
            centres[axis, cell] = (low + high) / 2
            squared[cell] += ((high - low) / 2) ** 2
    return binned, owners[order], starts, centres, np.sqrt(squared)


class Nearby(NamedTuple):
    """Scratch space for obstacles in the grasp frame."""

    points: Array
    owners: Array
    centres: Array
    gaps: Array


@kernel
def scratch_for(obstacles: Obstacles) -> Nearby:
    return Nearby(
        np.empty_like(obstacles.points),
        np.empty_like(obstacles.owners),
        np.empty_like(obstacles.centres),
        np.empty_like(obstacles.radii),
    )


@fast_kernel
def gather(obstacles: Obstacles, pose: Array, margin: Metres, nearby: Nearby) -> int:
    """Fill `nearby` with the points, in the grasp frame, of cells whose `gaps` are under `margin`. Returns how many."""
    starts, gaps = obstacles.starts, nearby.gaps
    count, cell = 0, 0
    while cell < len(gaps):
        first = cell
        while cell < len(gaps) and gaps[cell] < margin:
            cell += 1
        if cell > first:
            start, stop = starts[first], starts[cell]
            to_grasp_frame(pose, obstacles.points, start, stop, nearby.points, count)
            source, target = obstacles.owners[start:stop], nearby.owners[count:]
            for i in range(len(source)):
                target[i] = source[i]
            count += stop - start
        cell += 1
    return count
