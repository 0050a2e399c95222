"""A depth rasteriser quick enough to give training a fresh view for every sample."""

import numpy as np

from graspd.geometry import Array
from graspd.values.frame import Intrinsics
from graspd_kernels import kernel


def rasterise(triangles: Array, intrinsics: Intrinsics, size: tuple[int, int]) -> tuple[Array, Array]:
    """Depth (0 for nothing) and triangle index (−1 for nothing) of N×3×3 outward triangles in the optical frame."""
    inverse_depth, index = np.zeros(size, np.float32), np.full(size, -1, np.int32)
    _draw(triangles, intrinsics.fx, intrinsics.fy, intrinsics.cx, intrinsics.cy, inverse_depth, index)
    return np.divide(1, inverse_depth, out=inverse_depth, where=index >= 0), index


@kernel
def _draw(triangles: Array, fx: float, fy: float, cx: float, cy: float, inverse_depth: Array, index: Array) -> None:
    # A ray hits where it is inside the three planes through the eye and an edge, so nothing needs clipping.
    height, width = index.shape
    edges = np.empty((3, 3))
    for t in range(len(triangles)):
        top, bottom, behind = np.inf, -np.inf, 0
        for i in range(3):
            x, y, z = np.float64(triangles[t, i, 0]), np.float64(triangles[t, i, 1]), np.float64(triangles[t, i, 2])
            nx, ny, nz = triangles[t, (i + 1) % 3]
            edges[i, 0], edges[i, 1], edges[i, 2] = ny * z - nz * y, nz * x - nx * z, nx * y - ny * x
            if z < 1e-3:
                behind += 1
                top, bottom = -np.inf, np.inf
            else:
                top, bottom = min(top, y / z * fy + cy), max(bottom, y / z * fy + cy)
        volume = edges[0, 0] * x + edges[0, 1] * y + edges[0, 2] * z
        if volume <= 1e-15 or behind == 3:
            continue
        slope = edges[:, 0].sum() / volume / fx
        for row in range(int(np.ceil(min(max(top, 0), height))), int(np.floor(max(min(bottom, height - 1), -1))) + 1):
            left, right, base = 0.0, width - 1.0, 0.0
            for i in range(3):
                offset = edges[i, 1] * (row - cy) / fy + edges[i, 2]
                base += offset / volume
                if edges[i, 0] > 0:
                    left = max(left, cx - offset / edges[i, 0] * fx - 1e-6)
                elif edges[i, 0] < 0:
                    right = min(right, cx - offset / edges[i, 0] * fx + 1e-6)
                elif offset < 0:
                    right = -1.0
            if left > right:
                continue
            for column in range(int(np.ceil(left)), int(right) + 1):
                nearness = base + slope * (column - cx)
                if nearness > inverse_depth[row, column]:
                    inverse_depth[row, column], index[row, column] = nearness, t
