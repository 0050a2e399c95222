"""What a tool could hit, measured, predicted or in a hole, binned so that a pose tests only what is near it.

No point is thinned out or replaced: predicted shapes only ever add to what was measured.
"""

from typing import NamedTuple

import numpy as np

from graspd.geometry import Array
from graspd_kernels import kernel
from graspd_models.collision.holes import fill_holes
from graspd_models.collision.points import Metres, f32
from graspd_models.scene.scene import Scene

CELL = 0.03
TABLE_SKIN = 0.002  # Points lower than this are the table, which is checked as a plane.


class Obstacles(NamedTuple):
    points: Array
    """3×N in the table frame, cell by cell."""
    owners: Array
    """Each point's label; negated where the point is predicted."""
    starts: Array
    """Where each cell's points begin, and then N."""
    centres: Array
    radii: Array


def collect_obstacles(scene: Scene, reach: float) -> Obstacles:
    """All that is within `reach` of the objects."""
    views, shapes = scene.views, scene.shapes
    predicted = np.concatenate(list(shapes.values()))
    owners = np.repeat(-np.array(list(shapes), np.int32), [len(cloud) for cloud in shapes.values()])
    sources = [(predicted, owners)]
    for scan, labels in views:
        distance = float(np.linalg.norm(predicted[::64] - scan.table_from_camera[:3, 3], axis=1).mean())
        filling = fill_holes(scan, labels, distance)
        for other, _ in views:
            filling = filling if other is scan else filling[~other.sees_past(filling)]
        sources += [_measured(scan.points, scan.depth, labels), (filling, np.zeros(len(filling), np.int32))]
    points, owners = map(np.concatenate, zip(*sources, strict=True))
    keys = _keys(points, len(predicted), f32(reach))
    keys.sort()
    return Obstacles(*_bin(points, owners, keys))


def fixed_part(obstacles: Obstacles) -> Obstacles:
    """The points that are no object's."""
    rows = np.flatnonzero(obstacles.owners == 0)
    cells = np.searchsorted(obstacles.starts, rows, side="right")
    return Obstacles(*_bin(obstacles.points.T.copy(), obstacles.owners, cells << 24 | rows))


@kernel
def _measured(points: Array, depth: Array, labels: Array) -> tuple[Array, Array]:
    kept, owners, count = np.empty((depth.size, 3), f32), np.empty(depth.size, np.int32), 0
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            if depth[row, column] > 0 and (points[row, column, 2] >= TABLE_SKIN or labels[row, column] != 0):
                for axis in range(3):
                    kept[count, axis] = points[row, column, axis]
                owners[count] = labels[row, column]
                count += 1
    return kept[:count], owners[:count]


@kernel
def _keys(points: Array, predicted: int, reach: Metres) -> Array:
    """For the points within reach of the first `predicted`, keys that hold the cell above the point's index."""
    low, high = np.empty(3, f32), np.empty(3, f32)
    for axis in range(3):
        low[axis], high[axis] = points[:predicted, axis].min() - reach, points[:predicted, axis].max() + reach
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
