"""From a frame's pixels to a scan's, and back."""

from typing import NamedTuple

import cv2
import numpy as np

from graspd.geometry import Array
from graspd.values.frame import Frame, Intrinsics
from graspd_kernels import kernel
from graspd_models.scene.scan import MAX_RANGE, WORKING_PIXELS, Scan

SAME_SURFACE = 0.015  # Depths in one block within this share of the nearest are averaged.


class Window(NamedTuple):
    """The part of a frame that a scan is of. Its sides are whole strides."""

    top: int
    left: int
    height: int
    width: int
    stride: int
    """How many of the frame's pixels, each way, make one of the scan's."""

    @classmethod
    def whole(cls, frame: Frame) -> Window:
        height, width = frame.depth.shape
        return cls(0, 0, height, width, stride_for(frame.depth.shape))

    def of(self, image: Array) -> Array:
        return image[self.top : self.top + self.height, self.left : self.left + self.width]


def stride_for(size: tuple[int, ...]) -> int:
    return min(max(1, int(np.sqrt(size[0] * size[1] / WORKING_PIXELS) + 0.6)), min(size[:2]) // 16)


def reduce_frame(frame: Frame, window: Window | None = None) -> Scan:
    window = window or Window.whole(frame)
    stride, color = window.stride, None
    depth = nearest_surface(_depth_in(window, frame), stride)
    if frame.color is not None:
        height, width = depth.shape
        blocks = window.of(frame.color)[: height * stride, : width * stride]
        color = cv2.resize(blocks, (width, height), interpolation=cv2.INTER_LINEAR)
    full, shift = frame.intrinsics, (stride - 1) / 2
    cx, cy = full.cx - window.left - shift, full.cy - window.top - shift
    intrinsics = Intrinsics(full.fx / stride, full.fy / stride, cx / stride, cy / stride)
    return Scan.on_support(depth, color, intrinsics, up_in(frame))


def up_in(frame: Frame) -> Array | None:
    """The world's vertical in the optical frame, where it is known."""
    return None if frame.world_from_camera is None else frame.world_from_camera[2, :3]


def reduce_labels(labels: Array, frame: Frame, window: Window | None = None) -> Array:
    """Labels of the frame's pixels, as labels of the scan's."""
    window = window or Window.whole(frame)
    within = np.array(window.of(labels), np.int32, order="C")
    reduced: Array = label_of_nearest(within, _depth_in(window, frame), window.stride)
    return reduced


def expand_labels(labels: Array, scan: Scan, frame: Frame, window: Window | None = None) -> Array:
    """Labels of the scan's pixels, as labels of the window's. The scan's depth is as measured."""
    window = window or Window.whole(frame)
    expanded: Array = _label_by_depth(labels, scan.depth, _depth_in(window, frame), window.stride)
    return expanded


def _depth_in(window: Window, frame: Frame) -> Array:
    """Read-only and contiguous, as a frame's is, so that one compiled kernel serves both."""
    depth = np.ascontiguousarray(window.of(frame.depth))
    depth.flags.writeable = False
    return depth


@kernel
def nearest_surface(depth: Array, stride: int) -> Array:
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
def label_of_nearest(labels: Array, depth: Array, stride: int) -> Array:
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
            row, column = min(i // stride, height - 1), min(j // stride, width - 1)
            expanded[i, j], gap = labels[row, column], abs(depth[i, j] - reduced[row, column])
            if gap <= SAME_SURFACE * depth[i, j] or depth[i, j] == 0:
                continue
            for r in range(max(row - 1, 0), min(row + 2, height)):
                for c in range(max(column - 1, 0), min(column + 2, width)):
                    if abs(depth[i, j] - reduced[r, c]) < gap:
                        expanded[i, j], gap = labels[r, c], abs(depth[i, j] - reduced[r, c])
    return expanded
