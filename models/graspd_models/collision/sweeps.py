"""Straight moves of a tool, as boxes in the grasp frame, against points and against other boxes."""

import numpy as np

from graspd.geometry import Array
from graspd.values.plan import APPROACH_DISTANCE, RETREAT_DISTANCE
from graspd_kernels import fast_kernel, inlined
from graspd_models.collision.obstacles import Nearby, Obstacles
from graspd_models.collision.points import Metres, f32, to_grasp_frame

Move = tuple[Metres, Metres, Metres]
WAY_IN = f32(0), f32(0), f32(-APPROACH_DISTANCE)  # Swept backwards, from the grasp.


@inlined
def leaves_as_it_came(pose: Array, steep: float) -> bool:
    return bool(pose[2, 2] < steep)


@fast_kernel
def lift_of(pose: Array, steep: float) -> Move:
    """In the grasp frame: back along an approach whose z is under `steep`, and otherwise straight up."""
    length = f32(RETREAT_DISTANCE)
    if leaves_as_it_came(pose, steep):
        return f32(0), f32(0), -length
    return length * pose[2, 0], length * pose[2, 1], length * pose[2, 2]


@fast_kernel
def lifts_of(poses: Array, steep: float) -> Array:
    lifts = np.empty((len(poses), 3), f32)
    for i in range(len(poses)):
        lifts[i, 0], lifts[i, 1], lifts[i, 2] = lift_of(poses[i], steep)
    return lifts


@inlined
def _window(place: Metres, low: Metres, high: Metres, move: Metres) -> tuple[Metres, Metres]:
    """The shares of a move between which an interval covers a place."""
    rate = f32(1) / (move if abs(move) > 1e-7 else f32(1e-7))
    first, second = (place - high) * rate, (place - low) * rate
    return min(first, second), max(first, second)


@inlined
def passes_over(low: Move, high: Move, move: Move, x: Metres, y: Metres, z: Metres, margin: Metres) -> bool:
    """Whether a box, grown by `margin`, covers the point at any time in a move."""
    from_x, to_x = _window(x, low[0] - margin, high[0] + margin, move[0])
    from_y, to_y = _window(y, low[1] - margin, high[1] + margin, move[1])
    from_z, to_z = _window(z, low[2] - margin, high[2] + margin, move[2])
    return bool(max(max(from_x, from_y), max(from_z, f32(0))) <= min(min(to_x, to_y), min(to_z, f32(1))))


@inlined
def corners_of(boxes: Array, index: int) -> tuple[Move, Move]:
    low = boxes[index, 0, 0], boxes[index, 0, 1], boxes[index, 0, 2]
    return low, (boxes[index, 1, 0], boxes[index, 1, 1], boxes[index, 1, 2])


@fast_kernel
def hits_points(
    parts: Array, pose: Array, move: Move, margin: Metres, obstacles: Obstacles, spared: np.int32, scratch: Nearby
) -> bool:
    """Whether the parts meet a point that is not of the object `spared`. With −1, none is spared."""
    starts, radii, owners, reached = obstacles.starts, obstacles.radii, obstacles.owners, scratch.gaps
    centres, points = scratch.centres, scratch.points
    to_grasp_frame(pose, obstacles.centres, 0, len(radii), centres, 0)
    for part in range(len(parts)):
        low, high = corners_of(parts, part)
        for cell in range(len(radii)):
            x, y, z = centres[0, cell], centres[1, cell], centres[2, cell]
            reached[cell] = f32(passes_over(low, high, move, x, y, z, margin + radii[cell]))
        for cell in range(len(radii)):
            if reached[cell]:
                start, hit = starts[cell], False
                to_grasp_frame(pose, obstacles.points, start, starts[cell + 1], points, 0)
                for i in range(starts[cell + 1] - start):
                    inside = passes_over(low, high, move, points[0, i], points[1, i], points[2, i], margin)
                    hit |= inside & (abs(owners[start + i]) != spared)
                if hit:
                    return True
    return False


@fast_kernel
def lowest_height(parts: Array, pose: Array, move: Move) -> Metres:
    """How far the parts stay above the table."""
    lowest, drop = f32(1), min(pose[2, 0] * move[0] + pose[2, 1] * move[1] + pose[2, 2] * move[2], f32(0))
    for part in range(len(parts)):
        height = pose[2, 3] + drop
        for axis in range(3):
            height += min(pose[2, axis] * parts[part, 0, axis], pose[2, axis] * parts[part, 1, axis])
        lowest = min(lowest, height)
    return lowest


@fast_kernel
def hits_boxes(parts: Array, pose: Array, move: Move, margin: Metres, boxes: Array) -> bool:
    """Whether the parts meet any of `boxes`, which are along the axes of the frame that `pose` is in.

    A moving box and a still one are apart exactly if they are apart along the normal to some two of their edges.
    """
    edges, halves, offset = np.zeros((7, 3)), np.full(7, 0.5), np.empty(3)
    for axis in range(3):
        edges[axis, axis] = 1
        for row in range(3):
            edges[3 + axis, row] = pose[row, axis]
            edges[6, row] += pose[row, axis] * move[axis]
    for part in range(len(parts)):
        for box in range(len(boxes)):
            for axis in range(3):
                halves[axis] = (boxes[box, 1, axis] - boxes[box, 0, axis]) / 2 + margin
                halves[3 + axis] = (parts[part, 1, axis] - parts[part, 0, axis]) / 2
                offset[axis] = pose[axis, 3] + edges[6, axis] / 2 - (boxes[box, 0, axis] + boxes[box, 1, axis]) / 2
                for k in range(3):
                    offset[axis] += pose[axis, k] * (parts[part, 0, k] + parts[part, 1, k]) / 2
            if not _apart(edges, halves, offset):
                return True
    return False


@inlined
def _apart(edges: Array, halves: Array, offset: Array) -> bool:
    for a in range(1, 7):
        for b in range(a):
            x = edges[a, 1] * edges[b, 2] - edges[a, 2] * edges[b, 1]
            y = edges[a, 2] * edges[b, 0] - edges[a, 0] * edges[b, 2]
            z = edges[a, 0] * edges[b, 1] - edges[a, 1] * edges[b, 0]
            extent = 1e-9
            for k in range(7):
                extent += halves[k] * abs(x * edges[k, 0] + y * edges[k, 1] + z * edges[k, 2])
            if abs(x * offset[0] + y * offset[1] + z * offset[2]) > extent:
                return True
    return False
