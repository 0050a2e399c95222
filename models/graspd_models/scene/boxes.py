"""The smallest box that is likely to hold each object."""

import numpy as np

from graspd.geometry import Array
from graspd.values.boxes import Box
from graspd_kernels import fast_kernel, greatest, least
from graspd_models.scene.scene import Scene

f32 = np.float32
PADDING, MOST_ROOM = 0.004, f32(0.004)  # Metres around each point; and more for its doubt, up to this.
LEAST_GAP, WIDEST_GAP = 0.014, 0.04  # Little fits under the first, and over the second something unseen may.
_MAIN_FLOOR = np.eye(4)[:3, 2:]
FITTED_POINTS = 128  # The box is turned to fit these, and then grown over all.
TURNS = tuple(np.radians((28, 14, 7, 3, 1.5)).astype(f32))


def resting_shapes(scene: Scene) -> dict[int, Array]:
    """As 3×K, by label. One that hovers with nothing under it is stretched down to its support."""
    if not scene.shapes:
        return {}
    clouds = np.ascontiguousarray(np.stack(list(scene.shapes.values())).transpose(0, 2, 1))
    lows, highs = clouds.min(2), clouds.max(2)
    overlaps = (lows[:, None, :2] < highs[:, :2]).all(2) & (highs[:, None, :2] > lows[:, :2]).all(2)
    is_borne = (overlaps & (lows[:, 2] < lows[:, None, 2]) & (highs[:, 2] < highs[:, None, 2])).any(1)
    floors = {label: floor.table_from_floor[:3, 2:] for floor in scene.floors for label in floor.labels}
    for cloud, label, borne in zip(clouds, scene.shapes, is_borne.tolist(), strict=True):
        up, origin = floors.get(label, _MAIN_FLOOR).T.astype(f32)
        heights = up @ cloud - up @ origin
        bottom, top = heights.min(), heights.max()
        if 0 < bottom < min(LEAST_GAP if borne else WIDEST_GAP, top):
            cloud -= up[:, None] * (bottom * (top - heights) / (top - bottom))
    return dict(zip(scene.shapes, clouds, strict=True))


def box_around(cloud: Array, doubts: Array) -> Box:
    return Box(*_box_around(cloud, doubts))


@fast_kernel
def _box_around(points: Array, doubts: Array) -> tuple[Array, Array]:
    few, stride = np.empty((3, FITTED_POINTS), f32), points.shape[1] / FITTED_POINTS
    for axis in range(3):
        for i in range(FITTED_POINTS):
            few[axis, i] = points[axis, int(i * stride) + i % max(int(stride), 1)]  # Four in a row share an anchor.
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
            along, room = a * points[0, i] + b * points[1, i] + c * points[2, i], min(doubts[i], MOST_ROOM)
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
