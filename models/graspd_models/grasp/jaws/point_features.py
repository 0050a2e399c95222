"""How a point is written for the critic, and how the few that it reads are picked from many."""

import numpy as np

from graspd.geometry import Array
from graspd_kernels import inlined, kernel
from graspd_models.collision.points import Metres, f32

POINT_VALUES = 6
NEAR = f32(0.015)  # Further than this from the hand, nothing is described.


@inlined
def soft(length: Metres, scale: Metres) -> Metres:
    """From −2 to 2, and steepest near zero, where a millimetre decides."""
    return f32(2) * length / (abs(length) + scale)


@inlined
def write_point(out: Array, x: Metres, y: Metres, z: Metres, gap: Metres, own: bool, trust: Metres) -> None:
    """`trust` is 1 for a measured point, and falls with a predicted one's doubt."""
    out[0], out[1], out[2] = f32(2) * soft(x, f32(0.06)), f32(2) * soft(y, f32(0.06)), f32(2) * soft(z, f32(0.06))
    out[3], out[4], out[5] = soft(gap, f32(0.008)), 1 if own else -1, trust


@kernel
def marked(marks: Array, size: int, picked: Array) -> int:
    """Write to `picked` the indices of the first `size` marks that are not zero, skipping eight zeros at a time."""
    for i in range(size, (size + 7) // 8 * 8):
        marks[i] = 0
    words, count = marks.view(np.uint64), 0
    for word in range((size + 7) // 8):
        if words[word]:
            for offset in range(8):
                index = np.uint32(8 * word + offset)
                picked[np.uint32(count)] = index
                count += marks[index] != 0
    return count
