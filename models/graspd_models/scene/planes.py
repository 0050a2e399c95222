"""The flat surfaces in view that things could rest on."""

from typing import NamedTuple

import numpy as np

from graspd.geometry import Array
from graspd.values.kinds import Kind
from graspd_models.scene.plane_fitting import fit_plane, heights_above, noise_at
from graspd_models.scene.scan import Scan, scaled

GRID = 4  # Pixels between samples.
MAX_PLANES, MIN_POINTS, MIN_SHARE = 5, 24, 0.03
HYPOTHESES = 48  # Few are needed, as nearly every point is on one of the planes.
MAIN_SHARE = 0.3  # With this much of the support on it, the scan's main plane is one.
STEEPEST = np.cos(np.radians(50))  # Past any sloping bin. A pose in other axes is further off.


class Plane(NamedTuple):
    camera_from_table: Array
    points: Array
    """Samples of what was seen of it, in the optical frame."""

    @property
    def normal(self) -> Array:
        return self.camera_from_table[:3, 2]

    def scaled(self, scale: float) -> "Plane":
        return Plane(scaled(self.camera_from_table, scale), self.points * scale)


def find_planes(scan: Scan, up: Array | None) -> list[Plane]:
    """The largest first."""
    rest = scan.optical(support_pixels(scan, GRID))
    planes, least = list[Plane](), max(MIN_POINTS, MIN_SHARE * len(rest))
    while len(rest) >= least and len(planes) < MAX_PLANES:
        pose = scan.camera_from_table
        if planes or _is_on(pose, rest).mean() < MAIN_SHARE:
            pose = fit_plane(rest, 1 / rest[:, 2] ** 2, up, HYPOTHESES)
        is_on = _is_on(pose, rest)
        if np.count_nonzero(is_on) < MIN_POINTS:
            break
        planes.append(Plane(pose, rest[is_on]))
        rest = rest[~_is_on(pose, rest, slack=2.5)]  # Or a rough surface would be found twice.
    return sorted(planes, key=lambda plane: -len(plane.points))


def support_pixels(scan: Scan, step: int) -> Array:
    """Flat indices, on a grid, of supports that gave a reading."""
    grid = np.s_[::step, ::step]
    rows, columns = np.nonzero((scan.kinds[grid] == Kind.SUPPORT.value) & (scan.depth[grid] > 0) & ~scan.unsensed[grid])
    pixels: Array = step * (rows * scan.depth.shape[1] + columns)
    return pixels


def _is_on(pose: Array, points: Array, slack: float = 1) -> Array:
    is_on: Array = np.abs(heights_above(pose, points)) < slack * noise_at(points[:, 2])
    return is_on
