"""What the cameras say about the space that a tool would fill."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array
from graspd_kernels import fast_kernel
from graspd_models.collision.points import Metres, f32
from graspd_models.scene.scan import Labelled

MAX_LAYER_PIXELS = 1 << 20
BEHIND = 0.008  # Metres past a measured surface at which a point counts as hidden.
FRINGE_PIXELS = 2  # Unlabelled pixels this near an object's edge are its own, or flying.

# Behind an object, its predicted shape says what is solid. Behind a wall or a bin's side nothing does: that is BLIND.
# Of several views, the one with the lowest of these decides.
FREE, BLIND, HIDDEN, UNKNOWN = range(4)


class Sight(NamedTuple):
    """One layer for each view."""

    depth: Array
    """Negative where a pixel is as good as outside the picture."""
    labels: Array
    projections: Array
    """From the table frame to homogeneous pixels."""
    sizes: Array
    """The columns and rows of each view's own picture."""
    eyes: Array

    @classmethod
    def of(cls, views: Sequence[Labelled]) -> Sight:
        size = len(views), *np.max([labels.shape for _, labels in views], axis=0)
        if size[1] * size[2] > MAX_LAYER_PIXELS:
            raise InvalidInput("views: some images are very wide and others very tall; send ones of like shape")
        sizes = np.array([labels.shape[::-1] for _, labels in views], f32)
        eyes = np.array([scan.table_from_camera[:3, 3] for scan, _ in views], f32)
        sight = cls(np.zeros(size, f32), np.zeros(size, np.int32), np.empty((len(views), 3, 4), f32), sizes, eyes)
        for index, (scan, labels) in enumerate(views):
            (height, width), (fx, fy, cx, cy) = labels.shape, scan.pinhole
            sight.depth[index, :height, :width], sight.labels[index, :height, :width] = scan.depth, labels
            if scan.unsensed.any():
                sight.depth[index, :height, :width][scan.unsensed & (scan.depth == 0)] = -1
            sight.projections[index] = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]) @ scan.camera_from_table[:3]
        return sight


def has_walls(view: Labelled) -> bool:
    """Whether anything but objects and their fringes stands on the table. If not, no space is blind."""
    scan, labels = view
    standing = (scan.points[..., 2] > BEHIND / 2) & (labels == 0) & (scan.depth > 0)
    across = np.zeros((2 * FRINGE_PIXELS + 1,) * 2, np.uint8)
    across[::FRINGE_PIXELS, FRINGE_PIXELS] = across[FRINGE_PIXELS, ::FRINGE_PIXELS] = 1
    return bool(cv2.erode(standing.view(np.uint8), across).any())


@fast_kernel
def look(sight: Sight, pose: Array, probes: Array, half_opening: Metres, states: Array) -> None:
    """Fill `states` for the first probes, which are in `pose`'s frame."""
    height, width = sight.depth.shape[1:]
    states[:] = UNKNOWN
    m = np.zeros((3, 4), f32)
    for view in range(len(sight.depth)):
        depth, labels = sight.depth[view], sight.labels[view]
        for i in range(3):
            for j in range(4):
                m[i, j] = 0
                for k in range(4):
                    m[i, j] += sight.projections[view, i, k] * pose[k, j]
        for n in range(len(states)):
            x, y, z = probes[0, n], probes[1, n] + probes[3, n] * half_opening, probes[2, n]
            distance = max(m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3], f32(1e-3))
            across = (m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3]) / distance + f32(0.5)
            down = (m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3]) / distance + f32(0.5)
            if not (0 <= down < height and 0 <= across < width):
                continue
            row, column, surface = int(down), int(across), distance - f32(BEHIND)
            if depth[row, column] <= 0:
                continue
            state = FREE if depth[row, column] >= surface else BLIND
            if state == BLIND:
                for r, c in (
                    (row, column),
                    (max(row - FRINGE_PIXELS, 0), column),
                    (min(row + FRINGE_PIXELS, height - 1), column),
                    (row, max(column - FRINGE_PIXELS, 0)),
                    (row, min(column + FRINGE_PIXELS, width - 1)),
                ):
                    if labels[r, c] != 0 or depth[r, c] >= surface:
                        state = HIDDEN
                        break
            states[n] = min(states[n], state)


@fast_kernel
def count_of(states: Array, first: int, last: int) -> int:
    """How many states are from `first` to `last`."""
    count = 0
    for state in states:
        count += (state >= first) & (state <= last)
    return count
