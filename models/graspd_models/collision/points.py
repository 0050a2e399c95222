"""Points as kernels hold them: 3×N float32, so that loops over them vectorise."""

import numpy as np

from graspd.geometry import Array
from graspd_kernels import fast_kernel

f32 = np.float32
Metres = np.float32


@fast_kernel
def to_grasp_frame(pose: Array, points: Array, start: int, stop: int, out: Array, at: int) -> None:
    """Columns `start` to `stop` of 3×N points, written to `out` from column `at`."""
    xs, ys, zs = points[0, start:stop], points[1, start:stop], points[2, start:stop]
    for axis in range(3):
        a, b, c = pose[0, axis], pose[1, axis], pose[2, axis]
        offset = a * pose[0, 3] + b * pose[1, 3] + c * pose[2, 3]
        row = out[axis, at:]
        for i in range(len(xs)):
            row[i] = a * xs[i] + b * ys[i] + c * zs[i] - offset
