"""The part of a scan that is more than plain, bare table. The network's time goes with the area that it reads."""

from dataclasses import replace

import numpy as np

from graspd.geometry import Array
from graspd.values.kinds import Kind
from graspd_kernels import inlined, kernel
from graspd_models.detection.features import BLOCK
from graspd_models.scene.scan import NO_COLOR, Detected, Scan

RAISED = 0.003
FAINTEST = 7  # Summed over red, green and blue. Glass shows by more than this, and so does most wood.
MARGIN = 40  # Pixels of table around the rest, by which the network tells objects from walls.
Window = tuple[slice, slice]


def busy_window(scan: Scan) -> Window | None:
    """Rows and columns, in whole blocks. None for all of it, as where nothing stands out: the plane may be of lids."""
    top, bottom, left, right = _bounds(scan.points, scan.depth, NO_COLOR if scan.color is None else scan.color)
    rows, columns = (
        slice(max(low - MARGIN, 0) // BLOCK * BLOCK, -(-(high + MARGIN) // BLOCK) * BLOCK)
        for low, high in ((top, bottom), (left, right))
    )
    return None if top > bottom or scan.depth[rows, columns].size == scan.depth.size else (rows, columns)


def cropped(scan: Scan, window: Window) -> Scan:
    rows, columns = window
    color = None if scan.color is None else scan.color[window].copy()
    intrinsics = replace(scan.intrinsics, cx=scan.intrinsics.cx - columns.start, cy=scan.intrinsics.cy - rows.start)
    return Scan(scan.depth[window].copy(), color, intrinsics, scan.camera_from_table)


def put_back(part: Detected, scan: Scan, window: Window) -> Detected:
    """The rest of the plane is what most of the window's part of it is."""
    on_plane = (np.abs(scan.points[window][::4, ::4, 2]) < RAISED) & (scan.depth[window][::4, ::4] > 0)
    is_support = 2 * np.count_nonzero(part.scan.kinds[::4, ::4][on_plane] == Kind.SUPPORT.value) > on_plane.sum()
    kinds = np.where(is_support & (scan.depth > 0), np.uint8(Kind.SUPPORT), np.uint8(Kind.FIXED))
    depth, unsensed, labels = scan.depth.copy(), np.zeros(kinds.shape, bool), np.zeros(kinds.shape, np.int32)
    depth[window], kinds[window], unsensed[window] = part.scan.depth, part.scan.kinds, part.scan.unsensed
    labels[window] = part.labels
    return Detected(replace(scan, depth=depth, kinds=kinds, unsensed=unsensed), labels, part.up)


@kernel
def _bounds(points: Array, depth: Array, color: Array) -> tuple[int, int, int, int]:
    """Of readings that are off the plane, three in a line; of marks on it; and of holes with readings either side."""
    height, width = depth.shape
    top, bottom, left, right = height, -1, width, -1
    above = np.full(width, -1)
    for row in range(0, height, 2):
        run, before = 0, -1
        for column in range(width):
            if depth[row, column] == 0:
                run = 0
                continue
            run = run + 1 if abs(points[row, column, 2]) > RAISED else 0
            first_row = above[column] if 0 <= above[column] < row - 2 else row
            first_column = before if 0 <= before < column - 1 else column
            is_mark = len(color) > 0 and _is_mark(color, row, column) and _is_well_inside(depth, row, column)
            if run >= 3 or first_row < row or first_column < column or is_mark:
                top, bottom, left, right = min(top, first_row), row, min(left, first_column), max(right, column)
            above[column], before = row, column
    return top, bottom, left, right


@inlined
def _is_mark(color: Array, row: int, column: int) -> bool:
    down = across = 0
    for channel in range(3):
        here = np.int32(color[row, column, channel])
        down += int(abs(here - np.int32(color[max(row - 2, 0), column, channel])))
        across += int(abs(here - np.int32(color[row, max(column - 2, 0), channel])))
    return max(down, across) > FAINTEST


@inlined
def _is_well_inside(depth: Array, row: int, column: int) -> bool:
    """At the edge of the readings, a pixel's colour is partly the background's."""
    top, bottom = max(row - 4, 0), min(row + 2, depth.shape[0] - 1)
    left, right = max(column - 4, 0), min(column + 2, depth.shape[1] - 1)
    return bool(min(min(depth[top, left], depth[top, right]), min(depth[bottom, left], depth[bottom, right])) > 0)
