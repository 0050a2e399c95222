"""Rigid transforms as 4×4 matrices, named so that frames cancel: `a_from_c = a_from_b @ b_from_c`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graspd.errors import InvalidInput

Array = NDArray[Any]

RIGID_TOLERANCE = 2e-3  # Passes a rotation typed to three decimals.


def as_numbers(values: ArrayLike, field: str, shape: tuple[int, ...]) -> Array:
    """A finite float64 copy of `values`, or an error that names `field`."""
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InvalidInput(f"{field}: expected numbers of shape {shape}") from None
    if array.shape != shape:
        raise InvalidInput(f"{field}: expected shape {shape}, got {array.shape}")
    if not np.isfinite(array).all():
        raise InvalidInput(f"{field}: holds NaN or infinity")
    return array


def as_number(value: float, field: str) -> float:
    return float(as_numbers(value, field, ()))


def as_pose(values: ArrayLike, field: str) -> Array:
    """A read-only copy of `values`, checked to be a rigid transform."""
    pose = as_numbers(values, field, (4, 4))
    rotation = pose[:3, :3]
    if np.abs(pose[3] - (0, 0, 0, 1)).max() > 1e-6:
        raise InvalidInput(f"{field}: not rigid: the last row must be 0 0 0 1 (is the matrix transposed?)")
    if np.abs(rotation).max() > 2 or np.abs(rotation.T @ rotation - np.eye(3)).max() > RIGID_TOLERANCE:
        raise InvalidInput(f"{field}: not rigid: its rotation is scaled or sheared")
    if np.linalg.det(rotation) < 0:
        raise InvalidInput(f"{field}: not rigid: its rotation is a mirror image")
    pose.flags.writeable = False
    return pose


def make_pose(rotation: ArrayLike, position: ArrayLike) -> Array:
    pose = np.eye(4)
    pose[:3, :3] = rotation
    pose[:3, 3] = position
    return pose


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


def unit(vectors: Array) -> Array:
    """(..., 3) vectors scaled to length one; a zero vector stays zero."""
    scaled: Array = vectors / np.maximum(np.sqrt(np.einsum("...i,...i", vectors, vectors)), 1e-12)[..., None]
    return scaled


def look_at(eye: ArrayLike, target: ArrayLike) -> Array:
    """`world_from_camera` for an upright camera at `eye`, in a world whose z is up."""
    forward = unit(np.subtract(target, eye, dtype=np.float64))
    right = np.cross(forward, (0, 0, 1))
    right = unit(right) if right.any() else np.array([1.0, 0, 0])
    return make_pose(np.column_stack([right, np.cross(forward, right), forward]), eye)
