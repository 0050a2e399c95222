"""The frame, reduced once to the working resolution. This is what the stages pass to one another."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from graspd.geometry import Array, invert, transform
from graspd.values.frame import Frame, Intrinsics
from graspd_kernels import fast_kernel, kernel
from graspd_models.scene.noise import smooth_depth
from graspd_models.scene.support import find_support

WORKING_PIXELS = 320 * 240
MAX_RANGE = 4.0  # Metres. Anything further is background that no arm reaches.
SAME_SURFACE = 0.015  # Depths in one block within this share of the nearest are averaged.
SUPPORT_GRID = 4
HOLES_PER_WIDTH = 12  # A run of missing depth up to this part of the image can lie within one object.
NO_COLOR = np.zeros((0, 0, 3), np.uint8)  # For kernels, which take no None.


@dataclass(frozen=True, eq=False)
class Scan:
    depth: Array
    """H×W float32 metres; 0 means no reading."""
    color: Array | None
    intrinsics: Intrinsics
    camera_from_table: Array
    """The table frame has z up and z = 0 on the support surface. Shapes and grasps are in it."""

    @classmethod
    def on_support(cls, depth: Array, color: Array | None, intrinsics: Intrinsics, up: Array | None) -> "Scan":
        depth = smooth_depth(depth)
        fx, fy, cx, cy = np.divide((intrinsics.fx, intrinsics.fy, intrinsics.cx, intrinsics.cy), SUPPORT_GRID)
        coarse = Intrinsics(fx, fy, cx, cy)
        points = coarse.back_project(depth[::SUPPORT_GRID, ::SUPPORT_GRID])
        return cls(depth, color, intrinsics, find_support(points, up))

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

    def cropped(self, rows: slice, columns: slice) -> "Scan":
        color = None if self.color is None else self.color[rows, columns].copy()
        intrinsics = replace(self.intrinsics, cx=self.intrinsics.cx - columns.start, cy=self.intrinsics.cy - rows.start)
        return Scan(self.depth[rows, columns].copy(), color, intrinsics, self.camera_from_table)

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


def stride_for(size: tuple[int, ...]) -> int:
    """How many of the frame's pixels, each way, make one of the scene's."""
    return min(max(1, int(np.sqrt(size[0] * size[1] / WORKING_PIXELS) + 0.6)), min(size[:2]) // 16)


def reduce_frame(frame: Frame) -> Scan:
    stride = stride_for(frame.depth.shape)
    depth = _nearest_surface(frame.depth, stride)
    color = frame.color
    if color is not None:
        height, width = depth.shape
        color = cv2.resize(color[: height * stride, : width * stride], (width, height), interpolation=cv2.INTER_LINEAR)
    full, shift = frame.intrinsics, (stride - 1) / 2
    intrinsics = Intrinsics(full.fx / stride, full.fy / stride, (full.cx - shift) / stride, (full.cy - shift) / stride)
    up = None if frame.world_from_camera is None else frame.world_from_camera[2, :3]
    return Scan.on_support(depth, color, intrinsics, up)


def reduce_labels(labels: Array, frame: Frame) -> Array:
    """Labels of the frame's pixels, as labels of the scene's."""
    reduced: Array = _label_of_nearest(np.array(labels, np.int32, order="C"), frame.depth, stride_for(labels.shape))
    return reduced


def expand_labels(labels: Array, scan: Scan, frame: Frame) -> Array:
    """Labels of the scene's pixels, as labels of the frame's."""
    expanded: Array = _label_by_depth(labels, scan.depth, frame.depth, stride_for(frame.depth.shape))
    _bridge_holes(expanded, frame.depth, expanded.shape[1] // HOLES_PER_WIDTH)
    return expanded


@kernel
def _nearest_surface(depth: Array, stride: int) -> Array:
    """Each block keeps its nearest surface, so that a thin obstacle is neither lost nor blended with what is behind."""
    height, width = depth.shape[0] // stride, depth.shape[1] // stride
    reduced = np.zeros((height, width), np.float32)
    block = np.empty((stride * stride, width), np.float32)
    limit, count = np.empty(width, np.float32), np.empty(width, np.float32)
    for row in range(height):
        # With each of a block's pixels in a row of its own, the loops run along the image and vectorise.
        limit[:], count[:] = MAX_RANGE / (1 + SAME_SURFACE), 0
        for k in range(len(block)):
            line, values = depth[row * stride + k // stride, k % stride :], block[k]
            for column in range(width):
                values[column] = line[np.uint64(column * stride)]
            for column in range(width):
                values[column] = values[column] if values[column] > 0 else np.float32(np.inf)
                limit[column] = min(limit[column], values[column])
        total = reduced[row]
        for k in range(len(block)):
            for column in range(width):
                same = block[k, column] <= limit[column] * np.float32(1 + SAME_SURFACE)
                total[column] += block[k, column] if same else np.float32(0)
                count[column] += np.float32(same)
        for column in range(width):
            total[column] /= max(count[column], np.float32(1))
    return reduced


@kernel
def _label_of_nearest(labels: Array, depth: Array, stride: int) -> Array:
    height, width = depth.shape[0] // stride, depth.shape[1] // stride
    reduced, nearest = np.zeros((height, width), np.int32), np.full((height, width), MAX_RANGE, np.float32)
    for i in range(height * stride):
        for j in range(width * stride):
            if 0 < depth[i, j] < nearest[i // stride, j // stride]:
                nearest[i // stride, j // stride], reduced[i // stride, j // stride] = depth[i, j], labels[i, j]
    return reduced


@kernel
def _label_by_depth(labels: Array, reduced: Array, depth: Array, stride: int) -> Array:
    """A pixel that lies behind its block's surface takes the label of the neighbouring block closest in depth."""
    height, width = labels.shape
    expanded = np.zeros(depth.shape, np.int32)
    for i in range(depth.shape[0]):
        for j in range(depth.shape[1]):
            if not 0 < depth[i, j] <= MAX_RANGE:
                continue
            row, column = min(i // stride, height - 1), min(j // stride, width - 1)
            expanded[i, j], gap = labels[row, column], abs(depth[i, j] - reduced[row, column])
            if gap <= SAME_SURFACE * depth[i, j]:
                continue
            for r in range(max(row - 1, 0), min(row + 2, height)):
                for c in range(max(column - 1, 0), min(column + 2, width)):
                    if abs(depth[i, j] - reduced[r, c]) < gap:
                        expanded[i, j], gap = labels[r, c], abs(depth[i, j] - reduced[r, c])
    return expanded


@kernel
def _bridge_holes(labels: Array, depth: Array, longest: int) -> None:
    """Label each run of missing depth, across or down, that has the same object at both ends."""
    height, width = labels.shape
    above = np.full(width, -longest - 2)
    for row in range(height):
        before = -longest - 2
        for column in range(width):
            if depth[row, column] > 0:
                label = labels[row, column]
                if label and 1 < column - before <= longest and labels[row, before] == label:
                    labels[row, before:column] = label
                if label and 1 < row - above[column] <= longest and labels[above[column], column] == label:
                    labels[above[column] : row, column] = label
                before, above[column] = column, row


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
