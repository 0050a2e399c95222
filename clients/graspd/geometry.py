"""Rigid transforms as 4×4 matrices, named so that frames cancel: `a_from_c = a_from_b @ b_from_c`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graspd.errors import InvalidInput

Array = NDArray[Any]

RIGID_TOLERANCE = 2e-3  # Passes a rotation typed to three decimals.
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])
_IDENTITY = np.eye(4)


def as_numbers(values: ArrayLike, field: str, shape: tuple[int, ...]) -> Array:
    """A finite float64 copy of `values`, or an error that names `field`."""
    try:
        array = np.array(values, dtype=np.float64)
    except TypeError, ValueError, OverflowError:
        raise InvalidInput(f"{field}: expected numbers of shape {shape}") from None
    if array.shape != shape:
        raise InvalidInput(f"{field}: expected shape {shape}, got {array.shape}")
    if not np.isfinite(array).all():
        raise InvalidInput(f"{field}: holds NaN or infinity")
    return array


def as_number(value: float, field: str) -> float:
    return float(as_numbers(value, field, ()))


def as_box(corners: ArrayLike, field: str) -> Array:
    box = as_numbers(corners, field, (2, 3))
    if (box[0] >= box[1]).any():
        raise InvalidInput(f"{field}: expected (low, high) corners, with low under high on every axis")
    return box


def as_boxes(boxes: Sequence[ArrayLike] | Array, field: str, most: int) -> Array:
    """K×2×3 corners."""
    if not (isinstance(boxes, Sequence) or np.ndim(boxes)) or len(boxes) > most:
        raise InvalidInput(f"{field}: expected a list of at most {most} boxes, each as (low, high) corners")
    return np.array([as_box(box, f"{field}[{index}]") for index, box in enumerate(boxes)]).reshape(-1, 2, 3)


def as_pose(values: ArrayLike, field: str) -> Array:
    """A read-only copy of `values`, checked to be a rigid transform."""
    pose = as_numbers(values, field, (4, 4))
    # In plain floats: a plan checks dozens of poses, and numpy's calls would take a millisecond of it.
    (a, b, c, _), (d, e, f, _), (g, h, i, _), last = pose.tolist()
    if max(abs(last[0]), abs(last[1]), abs(last[2]), abs(last[3] - 1)) > 1e-6:
        raise InvalidInput(f"{field}: not rigid: the last row must be 0 0 0 1 (is the matrix transposed?)")
    lengths = (a * a + d * d + g * g - 1, b * b + e * e + h * h - 1, c * c + f * f + i * i - 1)
    skews = (a * b + d * e + g * h, a * c + d * f + g * i, b * c + e * f + h * i)
    if max(map(abs, lengths + skews)) > RIGID_TOLERANCE:
        raise InvalidInput(f"{field}: not rigid: its rotation is scaled or sheared")
    if a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g) < 0:
        raise InvalidInput(f"{field}: not rigid: its rotation is a mirror image")
    pose.flags.writeable = False
    return pose


def make_pose(rotation: ArrayLike, position: ArrayLike) -> Array:
    pose = _IDENTITY.copy()
    pose[:3, :3] = rotation
    pose[:3, 3] = position
    return pose


def pose_from(position: ArrayLike, quat_xyzw: ArrayLike, field: str) -> Array:
    quaternion = as_numbers(quat_xyzw, field, (4,))
    if abs(np.linalg.norm(quaternion) - 1) > 0.01:
        raise InvalidInput(f"{field}: its quaternion's length is {np.linalg.norm(quaternion):.3g}, not 1")
    quaternion /= np.linalg.norm(quaternion)
    skew = np.cross(np.eye(3), quaternion[:3])
    return make_pose(np.eye(3) + 2 * (quaternion[3] * skew + skew @ skew), as_numbers(position, field, (3,)))


def level_pose(numbers: ArrayLike, field: str) -> Array:
    """From x, y, z and a yaw in degrees, as people measure a thing that stands level."""
    *position, degrees = as_numbers(numbers, field, (4,))
    return make_pose(about_z(math.radians(degrees)), position)


def about_z(angle: float) -> Array:
    """A 3×3 rotation."""
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def quat_xyzw_of(pose: Array) -> Array:
    """scipy's conversion is not in the bare client, and takes as long as a physics step."""
    (a, b, c), (d, e, f), (g, h, i) = pose[:3, :3].tolist()
    # Four multiples of the quaternion. The one with the largest entry is the best conditioned.
    rows = (
        (1 + a - e - i, b + d, c + g, h - f),
        (b + d, 1 - a + e - i, f + h, c - g),
        (c + g, f + h, 1 - a - e + i, d - b),
        (h - f, c - g, d - b, 1 + a + e + i),
    )
    row = rows[max(range(4), key=lambda k: rows[k][k])]
    return np.divide(row, math.hypot(*row))


def shifted(pose: Array, offset: ArrayLike) -> Array:
    """`pose`, moved without turning."""
    moved = pose.astype(np.float64)
    moved[:3, 3] += np.asarray(offset)
    return moved


def exactly_rigid(pose: Array) -> Array:
    """`pose` with the nearest true rotation, so that rounding in it does not build up through products."""
    left, _, right = np.linalg.svd(pose[:3, :3])
    return make_pose(left @ right, pose[:3, 3])


def invert(pose: Array) -> Array:
    rotation = pose[:3, :3].T
    return make_pose(rotation, -rotation @ pose[:3, 3])


def transform(pose: Array, points: Array) -> Array:
    """Apply `pose` to (..., 3) points, keeping their precision."""
    pose = pose.astype(points.dtype)
    moved: Array = points @ pose[:3, :3].T + pose[:3, 3]
    return moved


def cross(a: Array, b: Array) -> Array:
    """Of (..., 3) vectors. `np.cross` takes three times as long over a few hundred."""
    product: Array = a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1)
    return product


def unit(vectors: Array) -> Array:
    """(..., 3) vectors scaled to length one; a zero vector stays zero."""
    scaled: Array = vectors / np.maximum(np.sqrt(np.einsum("...i,...i", vectors, vectors)), 1e-12)[..., None]
    return scaled


def evenly(points: Array, count: int) -> Array:
    """`count` of the points, by golden-ratio steps, so that any run of them is spread over all."""
    spread: Array = points[(np.arange(count) * 0.6180339887 % 1 * len(points)).astype(int)]
    return spread


def look_at(eye: ArrayLike, target: ArrayLike) -> Array:
    """`world_from_camera` for an upright camera at `eye`, in a world whose z is up."""
    forward = unit(np.subtract(target, eye, dtype=np.float64))
    right = np.cross(forward, (0, 0, 1))
    right = unit(right) if right.any() else np.array([1.0, 0, 0])
    return make_pose(np.column_stack([right, np.cross(forward, right), forward]), eye)
