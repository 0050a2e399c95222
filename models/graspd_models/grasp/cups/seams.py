"""Thin, straight lines in a picture. Between flush cartons, one is often all that shows where each ends."""

import cv2
import numpy as np

from graspd.geometry import Array
from graspd_kernels import fast_kernel

DIRECTIONS, REACH = 20, 10  # Lines are read this many pixels each way.
TAPS = 2 * REACH + 1
STRONGEST = 24  # Grey levels that any one pixel may count for, so that a line must be long and not merely sharp.
_ANGLES = np.arange(DIRECTIONS) * np.pi / DIRECTIONS
_STEPS = np.column_stack([np.sin(_ANGLES), np.cos(_ANGLES)])
_OFFSETS = REACH + np.rint(_STEPS[:, None] * np.arange(-REACH, REACH + 1)[:, None]).astype(int)


def lines_in(color: Array, labels: Array) -> Array:
    """H×W×2 bytes: how strongly a dark line, and a light one, runs within a pixel of each. Only near objects."""
    lines = np.zeros((*labels.shape, 2), np.uint8)
    left, top, width, height = cv2.boundingRect((labels != 0).view(np.uint8))
    if width:
        grey = cv2.cvtColor(np.ascontiguousarray(color), cv2.COLOR_RGB2GRAY)
        grooves = cv2.Laplacian(grey, cv2.CV_16S).clip(-STRONGEST, STRONGEST)
        around = np.pad(grooves, REACH)[top : top + height + 2 * REACH, left : left + width + 2 * REACH]
        strongest = _strongest_lines(around.copy(), _OFFSETS)
        lines[top : top + height, left : left + width] = cv2.dilate(strongest, np.ones((3, 3), np.uint8))
    return lines


@fast_kernel
def _strongest_lines(grooves: Array, offsets: Array) -> Array:
    height, width = grooves.shape[0] - 2 * REACH, grooves.shape[1] - 2 * REACH
    lines = np.empty((height, width, 2), np.uint8)
    total, darkest, lightest = np.empty(width, np.int16), np.empty(width, np.int16), np.empty(width, np.int16)
    for row in range(height):
        darkest[:] = lightest[:] = 0
        for direction in range(DIRECTIONS):
            total[:] = 0
            for tap in range(TAPS):
                source = grooves[row + offsets[direction, tap, 0], offsets[direction, tap, 1] :]
                for column in range(width):
                    total[column] += source[column]
            for column in range(width):
                darkest[column] = max(darkest[column], total[column])
                lightest[column] = min(lightest[column], total[column])
        for column in range(width):
            lines[row, column, 0], lines[row, column, 1] = darkest[column] // 2, -lightest[column] // 2
    return lines
