"""The rule of geometry behind the detector, for dark cables: a long, thin hole across a bare surface is no shadow, and
nothing says how far in front of that surface its cause is."""

import cv2
import numpy as np

from graspd.geometry import Array
from graspd.values.kinds import Kind
from graspd_models.detection.guesses import Guesses
from graspd_models.detection.outputs import Reading

SAME_SURFACE = 0.05  # Of the depth, between a hole's two sides.
WIDEST, SHORTEST = 15, 40  # Pixels.
SLENDERNESS = 6
NEAREST = 0.3  # Of the way from the camera to the surface.


def mark_cables(reading: Reading, measured: Array, guesses: Guesses) -> None:
    """Make them unsensed, in place."""
    is_hole = measured == 0
    is_thin = _thin_holes(is_hole)
    if np.count_nonzero(is_thin) < SHORTEST:
        return
    is_broad = cv2.morphologyEx(is_hole.view(np.uint8), cv2.MORPH_OPEN, np.ones((WIDEST, WIDEST), np.uint8))
    is_gap = is_thin & (is_broad == 0) & (guesses.far < guesses.near * np.float32(1 + SAME_SURFACE))
    is_busy = ~is_hole & ((reading.looseness > 0) | (reading.kinds == Kind.CONTAINER.value))
    near_either = cv2.dilate(is_broad | is_busy, np.ones((5, 5), np.uint8), borderValue=1)
    is_gap &= near_either == 0
    if np.count_nonzero(is_gap) < SHORTEST:
        return
    _, patches, stats, _ = cv2.connectedComponentsWithStats(is_gap.view(np.uint8))
    lengths = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT])
    is_line = (lengths > SHORTEST) & (lengths**2 > SLENDERNESS * stats[:, cv2.CC_STAT_AREA])
    lines = 1 + np.flatnonzero(is_line[1:])
    if not len(lines):
        return
    # Where it passes objects it is still the same cable, so each line is followed through its hole.
    pieces = cv2.connectedComponents((is_hole & (is_broad == 0)).view(np.uint8))[1]
    for line in lines:
        rows, columns = np.nonzero(patches == line)
        dx, dy, x, y = cv2.fitLine(np.column_stack([columns, rows]).astype(np.float32), cv2.DIST_L2, 0, 0.01, 0.01)[
            :, 0
        ]
        half_width = 1 + 0.7 * len(rows) / lengths[line]
        down, across = np.nonzero(pieces == pieces[rows[0], columns[0]])
        in_line = np.abs((across - x) * dy - (down - y) * dx) < half_width
        cable = np.append(rows, down[in_line]), np.append(columns, across[in_line])
        reading.depth[cable], reading.unsensed[cable] = NEAREST * guesses.near[cable], True
        reading.kinds[cable], reading.looseness[cable] = Kind.FIXED, -1


def _thin_holes(is_hole: Array) -> Array:
    """A hole's pixels that have readings a little way off on both sides, as a picture's bare margin has not."""
    away, is_thin = WIDEST, np.zeros_like(is_hole)
    for lines, thin in ((is_hole, is_thin), (is_hole.T, is_thin.T)):
        thin[away:-away] |= lines[away:-away] & ~(lines[: -2 * away] | lines[2 * away :])
    return is_thin
