"""What a predicted shape says of an object as a load: how large it is, and how much lies on it."""

import numpy as np

from graspd.geometry import Array
from graspd_kernels import kernel
from graspd_models.collision.points import f32

USUAL_DENSITY = 600  # Kilograms a cubic metre.
VOLUME_PER_SPREAD = 20  # From the root of the determinant of a surface's covariance: 19 for a cube, 22 for a ball.
_COVER_CELL, _COVER_GRID = 0.012, 256


def covariances(clouds: Array) -> Array:
    """M×3×3, of M×3×K clouds."""
    offsets = clouds - clouds.mean(2, keepdims=True)
    scatters: Array = offsets @ offsets.transpose(0, 2, 1) / np.float64(clouds.shape[2])
    return scatters


def volumes_of(scatters: Array) -> Array:
    """From their covariances."""
    volumes: Array = np.maximum(VOLUME_PER_SPREAD * np.sqrt(np.abs(np.linalg.det(scatters))), 1e-7)
    return volumes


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
