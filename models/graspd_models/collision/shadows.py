"""The sheets that bound the unseen space behind fixed things. A board seen edge on, or a cable, hides a space too thin
for probes to find; but nothing gets into it, or through it, without crossing a sheet."""

import numpy as np

from graspd.geometry import Array
from graspd_kernels import fast_kernel
from graspd_models.collision.points import f32
from graspd_models.collision.visibility import BEHIND, FRINGE_PIXELS
from graspd_models.scene.scan import Labelled

SPACING = 0.007  # Metres between a sheet's points: less than a finger is thick.
STEP = 0.02  # The least jump in depth that makes an outline.
LOWEST = 0.01  # Nothing is hidden under what lies this near the table.
MAX_POINTS = 150_000  # A picture that is all outlines gets a coarser lattice.


def shadow_edges(view: Labelled, bounds: Array) -> tuple[Array, Array]:
    """N×3 points in the table frame, within 2×3 bounds; and the flat index of the pixel that each is behind."""
    (scan, labels), spacing = view, SPACING
    eye, points = scan.table_from_camera[:3, 3].astype(f32), np.empty((MAX_POINTS, 4), f32)
    while (count := _extrude(scan.points, scan.depth, labels, eye, scan.pinhole[0], f32(spacing), bounds, points)) < 0:
        spacing *= 1.3
    return points[:count, :3], points[:count, 3].astype(int)


@fast_kernel
def _extrude(
    points: Array, depth: Array, labels: Array, eye: Array, focal: f32, spacing: f32, bounds: Array, out: Array
) -> int:
    """Returns how many points it wrote, or −1 if there are too many."""
    (height, width), count = depth.shape, 0
    for row in range(height):
        for column in range(width):
            z = depth[row, column]
            if z == 0 or points[row, column, 2] < LOWEST or labels[row, column] != 0:
                continue
            beyond, every = f32(0), max(int(spacing * focal / max(z, f32(0.5))), 1)
            for r, c in ((row, column - 1), (row, column + 1), (row - 1, column), (row + 1, column)):
                if 0 <= r < height and 0 <= c < width and (row if r == row else column) % every == 0:
                    beyond = max(beyond, depth[r, c] or f32(9))
            if beyond < z + STEP or _is_fringe(depth, labels, row, column):
                continue
            # In shares of the way from the eye to the pixel.
            first, last = f32(1) + f32(BEHIND) / z, beyond / z
            for axis in range(3):
                along = points[row, column, axis] - eye[axis]
                low = max(bounds[0, axis], f32(0)) if axis == 2 else bounds[0, axis]
                one, other = (
                    (low - eye[axis]) / (along + f32(1e-9)),
                    (bounds[1, axis] - eye[axis]) / (along + f32(1e-9)),
                )
                first, last = max(first, min(one, other)), min(last, max(one, other))
            while first < last:
                if count == len(out):
                    return -1
                for axis in range(3):
                    out[count, axis] = eye[axis] + first * (points[row, column, axis] - eye[axis])
                out[count, 3] = row * width + column
                first, count = first + spacing / z, count + 1
    return count


@fast_kernel
def _is_fringe(depth: Array, labels: Array, row: int, column: int) -> bool:
    """Beside an object, and no nearer than it: the object's own edge, or a flying pixel."""
    for r in range(max(row - FRINGE_PIXELS, 0), min(row + FRINGE_PIXELS + 1, depth.shape[0])):
        for c in range(max(column - FRINGE_PIXELS, 0), min(column + FRINGE_PIXELS + 1, depth.shape[1])):
            if labels[r, c] != 0 and depth[r, c] < depth[row, column] + STEP:
                return True
    return False
