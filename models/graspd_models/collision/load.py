"""The held object on its way out, against what is fixed: unlabelled surfaces, and the caller's boxes."""

from collections.abc import Sequence

import numpy as np

from graspd.geometry import Array, evenly
from graspd_kernels import fast_kernel, greatest, least
from graspd_models.collision.obstacles import Nearby, Obstacles
from graspd_models.collision.points import f32, to_grasp_frame
from graspd_models.collision.sweeps import Move, corners_of, passes_over
from graspd_models.scene.scene import Enclosure

CORE_POINTS = 256
SKIN = 0.005  # Left off an object's core, so that it may slide up a wall that it leans on.
CELL, GRID = f32(0.005), 96  # Of the core's outline, seen along the lift.
HEADROOM = f32(0.012)  # Points nearer than this to the core are the object's own fringe.
MIN_BLOCKING_POINTS = 4
BOX_MARGIN = f32(0.004)  # Closes the gaps between predicted points.
OFF_WALL = 2 * BOX_MARGIN


def within_walls(clouds: Array, enclosures: Sequence[Enclosure]) -> Array:
    """M×3×K clouds, each drawn back from any wall that it leans on or is predicted to go through. It can slide up that
    wall, and would otherwise meet it whichever way it was lifted."""
    clouds = clouds.copy() if enclosures else clouds
    for table_from_box, _, walls in enclosures:
        _draw_back(clouds, np.array(table_from_box, f32), np.array(walls, f32))
    return clouds


@fast_kernel
def _draw_back(clouds: Array, table_from_box: Array, walls: Array) -> None:
    local = np.empty(clouds.shape[1:], f32)
    for cloud in clouds:
        to_grasp_frame(table_from_box, cloud, 0, cloud.shape[1], local, 0)
        middle = local[0].mean(), local[1].mean()
        for wall in walls:
            low, high = wall[0], wall[1]
            thin = int(high[1] - low[1] < high[0] - low[0])
            if not low[1 - thin] < middle[1 - thin] < high[1 - thin] or local[2].min() > high[2]:
                continue
            side = f32(1) if 2 * middle[thin] > low[thin] + high[thin] else f32(-1)
            face = high[thin] if side > 0 else low[thin]
            for i in range(cloud.shape[1]):
                shift = side * max(OFF_WALL - side * (local[thin, i] - face), f32(0)) * f32(local[2, i] < high[2])
                for row in range(3):
                    cloud[row, i] += shift * table_from_box[row, thin]


def cores_of(clouds: Array) -> Array:
    """M×3×CORE_POINTS from M×3×K: each cloud, drawn in by SKIN along its own axes."""
    points = evenly(clouds.T, CORE_POINTS).T
    middles = points.mean(2, keepdims=True)
    axes = np.linalg.eigh((points - middles) @ (points - middles).transpose(0, 2, 1))[1]
    local = axes.transpose(0, 2, 1) @ (points - middles)
    return np.ascontiguousarray(middles + axes @ (local - local.clip(-SKIN, SKIN)), f32)


@fast_kernel
def load_hits_fixed(core: Array, pose: Array, lift: Move, fixed: Obstacles, scratch: Nearby, tops: Array) -> bool:
    """Whether lifting carries the core into fixed points. `tops` is GRID×GRID scratch."""
    # A frame whose z is along the lift.
    frame, local = np.zeros((3, 4), f32), np.empty((3, CORE_POINTS), f32)
    length = np.sqrt(lift[0] ** 2 + lift[1] ** 2 + lift[2] ** 2)
    for row in range(3):
        frame[row, 2] = (pose[row, 0] * lift[0] + pose[row, 1] * lift[1] + pose[row, 2] * lift[2]) / length
    scale = f32(1) / np.sqrt(frame[0, 2] ** 2 + frame[2, 2] ** 2)  # A lift is always within 60° of up.
    frame[0, 0], frame[2, 0] = frame[2, 2] * scale, -frame[0, 2] * scale
    for row in range(3):
        after, last = (row + 1) % 3, (row + 2) % 3
        frame[row, 1] = frame[after, 2] * frame[last, 0] - frame[last, 2] * frame[after, 0]
    to_grasp_frame(frame, core, 0, CORE_POINTS, local, 0)
    (left, right), (front, back), (bottom, top) = _span(local[0]), _span(local[1]), _span(local[2])
    low, high, move = (left, front, bottom), (right, back, top), (f32(0), f32(0), length + f32(SKIN))
    centres, points, drawn, blocking = scratch.centres, scratch.points, False, 0
    to_grasp_frame(frame, fixed.centres, 0, len(fixed.radii), centres, 0)
    for cell in range(len(fixed.radii)):
        x, y, radius = centres[0, cell], centres[1, cell], fixed.radii[cell]
        if max(left - x, x - right, front - y, y - back) > radius:
            continue
        if not passes_over(low, high, move, x, y, centres[2, cell], radius):
            continue
        if not drawn:
            drawn = True
            tops[: int((right - left) / CELL) + 1] = -1e3
            for i in range(CORE_POINTS):
                column, row = int((local[0, i] - left) / CELL), int((local[1, i] - front) / CELL)
                if column < GRID and row < GRID:
                    tops[column, row] = max(tops[column, row], local[2, i])
        to_grasp_frame(frame, fixed.points, fixed.starts[cell], fixed.starts[cell + 1], points, 0)
        for i in range(fixed.starts[cell + 1] - fixed.starts[cell]):
            if left <= points[0, i] <= right and front <= points[1, i] <= back:
                column, row = int((points[0, i] - left) / CELL), int((points[1, i] - front) / CELL)
                if column < GRID and row < GRID:
                    blocking += HEADROOM < points[2, i] - tops[column, row] < move[2]
        if blocking >= MIN_BLOCKING_POINTS:
            return True
    return False


@fast_kernel
def _span(values: Array) -> tuple[f32, f32]:
    low, high = values[0], values[0]
    for i in range(len(values)):
        low, high = least(low, values[i]), greatest(high, values[i])
    return low, high


@fast_kernel
def load_hits_boxes(cloud: Array, result_from_table: Array, in_result: Array, lift: Move, boxes: Array) -> bool:
    """Whether any of an object's points is carried into a box that it was not in."""
    m, still = in_result, (f32(0), f32(0), f32(0))
    back = (
        -f32(m[0, 0] * lift[0] + m[0, 1] * lift[1] + m[0, 2] * lift[2]),
        -f32(m[1, 0] * lift[0] + m[1, 1] * lift[1] + m[1, 2] * lift[2]),
        -f32(m[2, 0] * lift[0] + m[2, 1] * lift[1] + m[2, 2] * lift[2]),
    )
    placed = np.empty(cloud.shape, f32)
    for axis in range(3):
        a, b, c, shift = result_from_table[axis]
        for i in range(cloud.shape[1]):
            placed[axis, i] = a * cloud[0, i] + b * cloud[1, i] + c * cloud[2, i] + shift
    (left, right), (front, rear), (bottom, top) = _span(placed[0]), _span(placed[1]), _span(placed[2])
    radius = max(right - left, rear - front, top - bottom) / f32(2) + BOX_MARGIN
    for box in range(len(boxes)):
        low, high = corners_of(boxes, box)
        if passes_over(low, high, back, (left + right) / 2, (front + rear) / 2, (bottom + top) / 2, radius):
            hit = False
            for i in range(cloud.shape[1]):
                x, y, z = placed[0, i], placed[1, i], placed[2, i]
                margin = f32(0) if passes_over(low, high, still, x, y, z, BOX_MARGIN) else BOX_MARGIN
                hit |= passes_over(low, high, back, x, y, z, margin) & (
                    not passes_over(low, high, still, x, y, z, margin)
                )
            if hit:
                return True
    return False
