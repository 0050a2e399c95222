"""The flat surfaces in view that things could rest on."""

from typing import NamedTuple

import numpy as np

from graspd.geometry import Array
from graspd.values.kinds import Kind
from graspd_models.scene.plane_fitting import fit_plane, heights_above, noise_at, table_frame
from graspd_models.scene.scan import Scan, scaled

GRID = 4  # Pixels between samples.
MAX_PLANES, MIN_POINTS, MIN_SHARE = 5, 24, 0.03
HYPOTHESES = 48  # Few are needed, as nearly every point is on one of the planes.
MAIN_SHARE = 0.3  # With this much of the support on it, the scan's main plane is one.
OWN_TILT_PIXELS, PARALLEL_SHARE = 5000, 0.8
STEEPEST = np.cos(np.radians(50))  # Past any sloping bin. A pose in other axes is further off.


class Plane(NamedTuple):
    camera_from_table: Array
    points: Array
    """Samples of what was seen of it, in the optical frame."""

    @property
    def normal(self) -> Array:
        return self.camera_from_table[:3, 2]

    def scaled(self, scale: float) -> Plane:
        return Plane(scaled(self.camera_from_table, scale), self.points * scale)


def find_planes(scan: Scan, up: Array | None) -> list[Plane]:
    """The largest first."""
    rest = scan.optical(support_pixels(scan, GRID))
    planes, least = list[Plane](), max(MIN_POINTS, MIN_SHARE * len(rest))
    for _ in range(MAX_PLANES):
        if len(rest) < least:
            break
        pose = scan.camera_from_table
        if planes or is_on(pose, rest).mean() < MAIN_SHARE:
            pose = fit_plane(rest, 1 / rest[:, 2] ** 2, up, HYPOTHESES)
        points, rest = rest[is_on(pose, rest)], rest[~is_on(pose, rest, slack=2.5)]  # Or a rough one is found twice.
        if len(points) >= MIN_POINTS:
            planes.append(Plane(pose, points))
    planes.sort(key=lambda plane: -len(plane.points))
    others = (squared_up(plane, planes[0].normal, GRID) for plane in planes[1:])
    return planes[:1] + [plane for plane in others if plane]


def squared_up(plane: Plane, up: Array, grid: int) -> Plane | None:
    """A small plane is parallel to the main one, or else is a few faces of objects that were taken for a support."""
    if len(plane.points) * grid**2 > OWN_TILT_PIXELS:
        return plane
    pose = table_frame(up, -float(np.median(plane.points @ up)))
    return Plane(pose, plane.points) if is_on(pose, plane.points).mean() > PARALLEL_SHARE else None


def support_pixels(scan: Scan, step: int) -> Array:
    """Flat indices, on a grid, of supports that gave a reading."""
    grid = np.s_[::step, ::step]
    rows, columns = np.nonzero((scan.kinds[grid] == Kind.SUPPORT.value) & (scan.depth[grid] > 0) & ~scan.unsensed[grid])
    pixels: Array = step * (rows * scan.depth.shape[1] + columns)
    return pixels


def is_on(pose: Array, points: Array, slack: float = 1) -> Array:
    near: Array = np.abs(heights_above(pose, points)) < slack * noise_at(points[:, 2])
    return near
