"""Glass, metal and black things give no depth. A hole that no shadow explains is filled with what could be there."""

import numpy as np

from graspd.geometry import Array, transform
from graspd_kernels import kernel
from graspd_models.scene.scan import Scan

SPACING = 0.008  # Metres between the points that fill a hole: less than a finger is wide.
MAX_POINTS = 200_000  # A frame that is mostly hole gets a coarser lattice.
SPECK = 3  # Pixels. Every sensor drops this many along an edge.
MAX_BASELINE = 0.1  # Metres from a depth camera to its projector, whose shadows lie along the image's rows.
SLENDERNESS, MAX_HEIGHT = 3.0, 0.3  # A thing in a hole is taken to be this many times as tall as it is wide.


def fill_holes(scan: Scan, labels: Array, distance: float) -> Array:
    """N×3 points in the table frame, on a lattice made for things at about `distance` from the camera."""
    stride = max(round(SPACING * scan.intrinsics.fx / max(distance, 0.25)), 2)
    while len(points := _fill(scan.depth, labels, scan.pinhole, stride)) > MAX_POINTS:
        stride += stride // 2
    points = transform(scan.table_from_camera, points)
    above: Array = points[points[:, 2] > 0]
    return above


@kernel
def _fill(depth: Array, labels: Array, pinhole: Array, stride: int) -> Array:
    fx, fy, cx, cy = pinhole
    height, width = depth.shape
    lefts, rights = _ends(depth[::stride])
    tops, bottoms = _ends(depth.T[::stride])
    rays = []
    for row in range(0, height, stride):
        for column in range(0, width, stride):
            if depth[row, column] > 0:
                continue
            left, right = lefts[row // stride, column], rights[row // stride, column]
            top, bottom = tops[column // stride, row], bottoms[column // stride, row]
            near, far, span, sides, on_objects, explained = np.inf, 0.0, np.inf, 0, True, False
            nearest_ground = np.inf
            for axis, (r, c, r2, c2) in enumerate(((row, left, row, right), (top, column, bottom, column))):
                if min(r, c, r2, c2) < 0:
                    continue  # It runs out of the picture, as whatever is beyond the sensor's range does.
                a, b, length = depth[r, c], depth[r2, c2], r2 - r + c2 - c - 1
                shadow = MAX_BASELINE * fx * abs(1 / a - 1 / b) if axis == 0 else 0
                explained |= length <= SPECK + shadow
                on_objects &= labels[r, c] != 0 and labels[r2, c2] != 0
                nearest_ground = min(nearest_ground, np.inf if labels[r, c] else a, np.inf if labels[r2, c2] else b)
                near, far, span, sides = min(near, a, b), max(far, a, b), min(span, length), sides + 1
            # Within one object's outline, its predicted shape fills the hole.
            if sides == 2 and on_objects:
                explained |= labels[row, left] == labels[row, right] == labels[top, column] == labels[bottom, column]
            # Between two objects and open at one end, it is the distant background, or a black table.
            if sides and not explained and not (on_objects and sides == 1):
                tall = min(SLENDERNESS * span * near / fx, MAX_HEIGHT)
                # It may carry on from an object beside it, or stand on the ground around it.
                start = max(min(near, min(nearest_ground, far) - tall), 0.1)
                rays.append(((column - cx) / fx, (row - cy) / fy, start, min(far, near + MAX_HEIGHT) + SPACING))
    points, count = np.empty((len(rays) * (int(2 * MAX_HEIGHT / SPACING) + 4), 3), np.float32), 0
    for x, y, start, stop in rays:
        for step in range(int((stop - start) / SPACING) + 1):
            z = start + step * SPACING
            points[count, 0], points[count, 1], points[count, 2] = x * z, y * z, z
            count += 1
    return points[:count]


@kernel
def _ends(lines: Array) -> tuple[Array, Array]:
    """For each place in each line, the nearest reading before it and after it; −1 where there is none."""
    before, after = np.empty(lines.shape, np.int64), np.empty(lines.shape, np.int64)
    for line in range(len(lines)):
        last, following, size = -1, -1, lines.shape[1]
        for i in range(size):
            last = i if lines[line, i] > 0 else last
            following = size - 1 - i if lines[line, size - 1 - i] > 0 else following
            before[line, i], after[line, size - 1 - i] = last, following
    return before, after
