"""The frame, reduced once to the working resolution. This is what the stages pass to one another."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from graspd.geometry import Array, invert, make_pose, transform
from graspd.values.frame import Intrinsics
from graspd_kernels import fast_kernel
from graspd_models.scene.noise import smooth_depth
from graspd_models.scene.plane_fitting import main_plane

WORKING_PIXELS = 320 * 240
MAX_RANGE = 4.0  # Metres. Anything further is background that no arm reaches.
SUPPORT_GRID = 4
NO_COLOR = np.zeros((0, 0, 3), np.uint8)  # For kernels, which take no None.
UNREAD = np.zeros((0, 0), np.uint8)


@dataclass(frozen=True, eq=False)
class Scan:
    depth: Array
    """H×W float32 metres; 0 means no reading."""
    color: Array | None
    intrinsics: Intrinsics
    camera_from_table: Array
    """The table frame has z up and z = 0 on the support surface. Shapes and grasps are in it."""
    kinds: Array = field(default_factory=lambda: UNREAD)
    """H×W of `Kind`, once the detector has read it."""
    unsensed: Array = field(default_factory=lambda: UNREAD.view(bool))
    """Likewise: where there is something that the depth does not show, such as glass. The depth there is the nearest
    that it is likely to be; or 0 where nothing is known, as outside the picture."""

    @classmethod
    def on_support(cls, depth: Array, color: Array | None, intrinsics: Intrinsics, up: Array | None) -> Scan:
        depth = smooth_depth(depth)
        fx, fy, cx, cy = np.divide((intrinsics.fx, intrinsics.fy, intrinsics.cx, intrinsics.cy), SUPPORT_GRID)
        coarse = Intrinsics(fx, fy, cx, cy)
        points = coarse.back_project(depth[::SUPPORT_GRID, ::SUPPORT_GRID])
        return cls(depth, color, intrinsics, main_plane(points, up))

    @cached_property
    def table_from_camera(self) -> Array:
        return invert(self.camera_from_table)

    @cached_property
    def pinhole(self) -> Array:
        """fx, fy, cx and cy, for kernels."""
        return np.array([self.intrinsics.fx, self.intrinsics.fy, self.intrinsics.cx, self.intrinsics.cy], np.float32)

    @cached_property
    def points(self) -> Array:
        """H×W×3 in the table frame. A pixel with no reading is at the camera."""
        points: Array = _to_table(self.depth, self.pinhole, self.table_from_camera.astype(np.float32))
        return points

    def in_frame(self, camera_from_table: Array) -> Scan:
        return (
            self if camera_from_table is self.camera_from_table else replace(self, camera_from_table=camera_from_table)
        )

    def scaled(self, scale: float) -> Scan:
        if scale == 1:
            return self
        return replace(
            self, depth=self.depth * np.float32(scale), camera_from_table=scaled(self.camera_from_table, scale)
        )

    def optical(self, pixels: Array) -> Array:
        """The points, in the optical frame, at some flat pixel indices."""
        (fx, fy, cx, cy), depth = self.pinhole, self.depth.take(pixels)
        rows, columns = np.divmod(pixels, self.depth.shape[1])
        return np.stack([(columns - cx) / fx * depth, (rows - cy) / fy * depth, depth], axis=-1)

    def sees_past(self, points: Array, slack: float = 0.003) -> Array:
        """Which of N×3 points in the table frame are more than `slack` in front of everything measured around them."""
        (height, width), in_camera = self.depth.shape, transform(self.camera_from_table, points)
        columns, rows = np.rint(self.intrinsics.project(in_camera).clip(-1, (width, height))).astype(int).T
        empty: Array = in_camera[:, 2] < self._nearest_around[rows, columns] - slack
        return empty & (in_camera[:, 2] > 0)

    @cached_property
    def _nearest_around(self) -> Array:
        """With one more row and column, of no readings, for indices past either edge."""
        return np.pad(cv2.erode(self.depth, np.ones((3, 3), np.uint8)), (0, 1))


class Labelled(NamedTuple):
    scan: Scan
    labels: Array


class Detected(NamedTuple):
    """What the detection stage makes of a scan."""

    scan: Scan
    """With its depth repaired, and its kinds."""
    labels: Array
    up: Array
    """In the optical frame, to within some degrees, from the look of the scene."""


def scaled(pose: Array, scale: float) -> Array:
    return make_pose(pose[:3, :3], pose[:3, 3] * scale)


@fast_kernel
def _to_table(depth: Array, pinhole: Array, pose: Array) -> Array:
    fx, fy, cx, cy = pinhole
    points = np.empty((depth.shape[0], depth.shape[1], 3), np.float32)
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            x, y, z = (np.float32(column) - cx) / fx, (np.float32(row) - cy) / fy, depth[row, column]
            for axis in range(3):
                points[row, column, axis] = (pose[axis, 0] * x + pose[axis, 1] * y + pose[axis, 2]) * z + pose[axis, 3]
    return points
