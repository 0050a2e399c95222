"""Everything that the hand could hit, measured or predicted, binned so that a pose tests only what is near it.

No point is thinned out or replaced: predicted shapes only ever add to what was measured.
"""

from typing import NamedTuple

import numpy as np

from graspd.geometry import Array
from graspd.kernels import fast_kernel, kernel
from graspd_models.grasp.hand import Hand, Metres, f32, palm_distance, to_grasp_frame
from graspd_models.scene import Scene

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


def collect_obstacles(scene: Scene, labels: Array, shapes: dict[int, Array], hand: Hand) -> Obstacles:
    predicted = np.concatenate(list(shapes.values()))
    owners = np.repeat(-np.array(list(shapes), np.int32), [len(cloud) for cloud in shapes.values()])
    reach = f32(np.linalg.norm([hand.palm_x, hand.palm_y, hand.back]) + hand.half_opening + 0.05)
    points, owners, keys = _gather(
        scene.points.reshape(-1, 3), scene.depth.ravel(), labels.ravel(), predicted, owners, reach
    )
    keys.sort()
    return Obstacles(*_bin(points, owners, keys))


@kernel
def _gather(
    measured: Array, depth: Array, labels: Array, predicted: Array, shape_owners: Array, reach: Metres
) -> tuple[Array, Array, Array]:
    """The points within reach of any shape, with keys that hold the cell above the point's index."""
    low, high = np.empty(3, f32), np.empty(3, f32)
    for axis in range(3):
        low[axis], high[axis] = predicted[:, axis].min() - reach, predicted[:, axis].max() + reach
    most = len(measured) + len(predicted)
    points, owners, keys = np.empty((most, 3), f32), np.empty(most, np.int32), np.empty(most, np.int64)
    count = 0
    for i in range(most):
        if i < len(measured):
            if depth[i] == 0 or (measured[i, 2] < TABLE_SKIN and labels[i] == 0):
                continue
            x, y, z, owner = measured[i, 0], measured[i, 1], measured[i, 2], labels[i]
        else:
            j = i - len(measured)
            x, y, z, owner = predicted[j, 0], predicted[j, 1], predicted[j, 2], shape_owners[j]
        if low[0] <= x <= high[0] and low[1] <= y <= high[1] and low[2] <= z <= high[2]:
            cell = int((x - low[0]) / CELL) << 24 | int((y - low[1]) / CELL) << 12 | int((z - low[2]) / CELL)
            points[count, 0], points[count, 1], points[count, 2] = x, y, z
            owners[count], keys[count] = owner, cell << 24 | count
            count += 1
    return points, owners, keys[:count]


@kernel
def _bin(points: Array, owners: Array, keys: Array) -> tuple[Array, Array, Array, Array, Array]:
    order, cells = keys & 0xFFFFFF, keys >> 24
    binned = np.ascontiguousarray(points[order].T)
    starts = np.concatenate((np.zeros(1, np.int64), np.flatnonzero(cells[1:] != cells[:-1]) + 1, np.full(1, len(keys))))
    centres, squared = np.empty((3, len(starts) - 1), f32), np.zeros(len(starts) - 1, f32)
    for cell in range(len(squared)):
        for axis in range(3):
            values = binned[axis, starts[cell] : starts[cell + 1]]
            low, high = values.min(), values.max()
            centres[axis, cell] = (low + high) / 2
            squared[cell] += ((high - low) / 2) ** 2
    return binned, owners[order], starts, centres, np.sqrt(squared)


class Nearby(NamedTuple):
    """Scratch space for `find_nearby`."""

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
def find_nearby(obstacles: Obstacles, hand: Hand, pose: Array, margin: Metres, nearby: Nearby) -> int:
    """Fill `nearby` with the points, in the grasp frame, of cells within `margin` of the hand at any opening."""
    starts, radii, gaps = obstacles.starts, obstacles.radii, nearby.gaps
    to_grasp_frame(pose, obstacles.centres, 0, len(radii), nearby.centres, 0)
    xs, ys, zs = nearby.centres[0], nearby.centres[1], nearby.centres[2]
    for cell in range(len(radii)):
        x, y, z = xs[cell], ys[cell], zs[cell]
        jaws = max(
            max(abs(x) - hand.finger_x, abs(y) - hand.half_opening - hand.base_thickness),
            max(z - hand.tip, hand.back - z),
        )
        gaps[cell] = min(jaws, palm_distance(hand, x, y, z)) - radii[cell]
    count, cell = 0, 0
    while cell < len(radii):
        first = cell
        while cell < len(radii) and gaps[cell] < margin:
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
