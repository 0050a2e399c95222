"""The smallest box that is likely to hold each object."""

import numpy as np

from graspd.geometry import Array
from graspd.values.boxes import Box
from graspd_kernels import fast_kernel, greatest, least
from graspd_models.scene.scene import Scene

f32 = np.float32
PADDING, DOUBTS = 0.001, 0.6  # Metres around each point, and this many times its doubt.
FITTED_POINTS = 128  # The box is turned to fit these, and then grown over all.
TURNS = tuple(np.radians(np.float32((28, 14, 7, 3, 1.5))))


def boxes_of(scene: Scene) -> dict[int, Box]:
    """By label, in the table frame."""
    boxes = {}
    for label, cloud in scene.shapes.items():
        boxes[label] = Box(*_box_around(np.ascontiguousarray(cloud.T), scene.doubts_of(label)))
    return boxes


@fast_kernel
def _box_around(points: Array, doubts: Array) -> tuple[Array, Array]:
    few, stride = np.empty((3, FITTED_POINTS), f32), points.shape[1] / FITTED_POINTS
    for axis in range(3):
        for i in range(FITTED_POINTS):
            few[axis, i] = points[axis, int(i * stride) + i % max(int(stride), 1)]
    axes, sides = np.eye(3, dtype=f32), np.empty(3, f32)
    for axis in range(3):
        sides[axis] = _width(few, axes, axis, (axis + 1) % 3, f32(1), f32(0))
    for angle in TURNS:
        for attempt in range(12):  # Twice about each axis, each way. From upright, so that a round thing's box stands.
            first, second, sign = attempt // 2 % 3, (attempt // 2 + 1) % 3, f32(1 - 2 * (attempt % 2))
            cos, sin = np.cos(angle), sign * np.sin(angle)
            one, other = _width(few, axes, first, second, cos, sin), _width(few, axes, second, first, cos, -sin)
            if one * other < f32(0.995) * sides[first] * sides[second]:
                sides[first], sides[second] = one, other
                for k in range(3):
                    a, b = axes[first, k], axes[second, k]
                    axes[first, k], axes[second, k] = cos * a + sin * b, cos * b - sin * a
    pose, size = np.eye(4), np.empty(3)
    for axis in range(3):
        low, high, (a, b, c) = f32(1e3), f32(-1e3), axes[axis]
        for i in range(points.shape[1]):
            along, room = a * points[0, i] + b * points[1, i] + c * points[2, i], f32(DOUBTS) * doubts[i]
            low, high = least(low, along - room), greatest(high, along + room)
        size[axis] = high - low + 2 * PADDING
        for k in range(3):
            pose[k, axis] = axes[axis, k]
            pose[k, 3] += axes[axis, k] * (low + high) / 2
    return pose, size


@fast_kernel
def _width(points: Array, axes: Array, first: int, second: int, cos: f32, sin: f32) -> f32:
    """Along one axis, turned towards another."""
    a = cos * axes[first, 0] + sin * axes[second, 0]
    b = cos * axes[first, 1] + sin * axes[second, 1]
    c = cos * axes[first, 2] + sin * axes[second, 2]
    low, high = f32(1e3), f32(-1e3)
    for i in range(points.shape[1]):
        along = a * points[0, i] + b * points[1, i] + c * points[2, i]
        low, high = least(low, along), greatest(high, along)
    return high - low
