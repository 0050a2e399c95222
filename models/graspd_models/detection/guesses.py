"""Three guesses at each pixel's true depth, for the network to choose among."""

from typing import NamedTuple

import cv2
import numpy as np

from graspd.geometry import Array
from graspd_kernels import fast_kernel

REACH = 2  # Pixels that an edge can be swollen or eaten by.
_WINDOW = np.ones((2 * REACH + 1,) * 2, np.uint8)
f32 = np.float32


class Guesses(NamedTuple):
    """Metres, and never 0."""

    plain: Array
    """The reading; in a hole, a smooth surface across it."""
    near: Array
    """The nearest reading close by; in a hole, the nearer end of the shortest way across."""
    far: Array


def guesses_of(depth: Array) -> Guesses:
    near, far = cv2.erode(np.where(depth > 0, depth, f32(99)), _WINDOW), cv2.dilate(depth, _WINDOW)
    guesses, readings = Guesses(depth.copy(), near, far), depth[::8, ::8][depth[::8, ::8] > 0]
    _span_holes(depth, f32(readings.mean() if len(readings) else 1), guesses)
    return guesses


@fast_kernel
def _span_holes(depth: Array, usual: f32, guesses: Guesses) -> None:
    """A pixel with no reading in its row or its column gets `usual`."""
    height, width = depth.shape
    plain, near, far = guesses
    above, below = np.full(width, -1), np.full(width, -1)
    for row in range(height):
        left, right = -1, -1
        for column in range(width):
            if depth[row, column] > 0:
                left, above[column] = column, row
                continue
            if right < column:
                right = column
                while right < width and depth[row, right] == 0:
                    right += 1
            if below[column] < row:
                below[column] = row
                while below[column] < height and depth[below[column], column] == 0:
                    below[column] += 1
            top, bottom = above[column], below[column]
            west = depth[row, left] if left >= 0 else f32(0)
            east = depth[row, right] if right < width else f32(0)
            north = depth[top, column] if top >= 0 else f32(0)
            south = depth[bottom, column] if bottom < height else f32(0)
            total, weight = f32(1e-6) / usual, f32(1e-6)
            for end, steps in (
                (west, column - left),
                (east, right - column),
                (north, row - top),
                (south, bottom - row),
            ):
                if end > 0:  # On a plane, inverse depth is linear along each line.
                    total, weight = total + f32(1) / (end * f32(steps)), weight + f32(1) / f32(steps)
            across = right - left + 1000 * ((west == 0) + (east == 0))
            down = bottom - top + 1000 * ((north == 0) + (south == 0))
            first, second = (west, east) if across <= down else (north, south)
            plain[row, column] = middle = weight / total
            first, second = first or middle, second or middle
            near[row, column], far[row, column] = min(first, second), max(first, second)
