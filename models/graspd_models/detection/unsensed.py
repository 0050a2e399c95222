"""Where the network's word is taken that something stands in front of what the depth shows."""

import cv2
import numpy as np

from graspd.geometry import Array
from graspd_models.detection.guesses import Guesses
from graspd_models.detection.outputs import KIND_COUNT, KINDS, LOOSE, UNSENSED
from graspd_models.scene.scan import Scan

POSSIBLE, LIKELY, LIKELY_IN_COLOR = -0.8, 0.3, 0.9  # Logits. A possible patch is kept if enough of it is likely.
MIN_BLOCKS, SLENDERNESS = 10, 6  # In blocks of 2×2 pixels.
TALLEST = 3.0  # A black object is taken to be at most this many times as tall as it is wide.
MAX_BASELINE = 0.1  # Metres from a depth camera to its projector.
_BROAD = np.ones((4, 4), np.uint8)
AMONG_OBJECTS = 0.55  # Of a hole's surroundings.


def allowed_rises(outputs: Array, scan: Scan, guesses: Guesses) -> Array:
    """For each block, the most that its surface can be in front of the near guess, as a share of the depth; 0 where
    nothing is unsensed. Real depth has many small flaws that look like glass, so it takes a patch of some size."""
    holes = scan.depth[::2, ::2] == 0
    outputs = outputs[:, : holes.shape[0], : holes.shape[1]]
    logits, is_loose = outputs[UNSENSED], outputs[LOOSE] > 0
    # A black object that stands before another looks like part of it.
    is_black = cv2.morphologyEx((holes & is_loose).view(np.uint8), cv2.MORPH_OPEN, _BROAD).view(bool)
    if is_black.any():
        is_black &= ~_may_be_shadow(holes, guesses, scan.pinhole[0])
    if np.count_nonzero(is_black | (logits > LIKELY)) < MIN_BLOCKS:
        return np.zeros(holes.shape, np.float32)
    # Where there are readings, only colour can show glass, and glare and print mimic it.
    is_possible = (
        (is_black | (logits > POSSIBLE)) & (holes | (scan.color is not None)) & ~_among_objects(holes, is_loose)
    )
    is_likely = is_possible & (is_black | (logits > np.where(holes, LIKELY, LIKELY_IN_COLOR)))
    is_dark_support = holes & ~is_loose & (outputs[KINDS] >= outputs[KINDS : KINDS + KIND_COUNT].max(0))
    count, patches = cv2.connectedComponents(is_possible.view(np.uint8))
    sizes, likely, dark, black = (
        np.bincount(patches[mask], minlength=count)
        for mask in (is_possible, is_likely, is_possible & is_dark_support, is_possible & holes & is_loose)
    )
    radii = np.zeros(count, np.float32)
    np.maximum.at(
        radii, patches[is_possible], cv2.distanceTransform(is_possible.view(np.uint8), cv2.DIST_L2, 3)[is_possible]
    )
    rises = np.where(black > sizes / 2, TALLEST * 4 * radii.clip(0, len(holes)) / scan.pinhole[0], 1) * (
        likely >= MIN_BLOCKS
    )
    is_spill = ~holes & ~is_likely & (black > sizes / 2)[patches]
    return np.where(is_spill | (is_dark_support & (dark > sizes / 2)[patches]), 0, rises[patches]).astype(np.float32)


def outskirts_of(measured: Array) -> Array:
    """The pixels that lie between no two readings, in their row or their column. With no colour, a black thing there
    looks like the edge of a cropped cloud."""
    is_read, beyond = measured > 0, np.ones(measured.shape, bool)
    for lines, outside in ((is_read, beyond), (is_read.T, beyond.T)):
        first, last, places = lines.argmax(0), len(lines) - 1 - lines[::-1].argmax(0), np.arange(len(lines))[:, None]
        outside &= (places < first) | (places > last) | ~lines.any(0)
    return beyond


def _may_be_shadow(holes: Array, guesses: Guesses, focal: float) -> Array:
    """No wider than the shadow that a projector would cast across the step between the hole's two sides."""
    radii = cv2.dilate(cv2.distanceTransform(holes.view(np.uint8), cv2.DIST_L2, 3), np.ones((7, 7), np.uint8))
    shadows = MAX_BASELINE * focal * (1 / guesses.near[::2, ::2] - 1 / guesses.far[::2, ::2])
    may_be: Array = radii < shadows / 4 + 1
    return may_be


def _among_objects(holes: Array, is_loose: Array) -> Array:
    """A hole in or between objects is mostly their own glare or shadow. It is filled, and their shapes say the rest."""
    count, patches, stats, _ = cv2.connectedComponentsWithStats(holes.view(np.uint8))
    left, top, width, height, area = stats.T
    rings = cv2.dilate(patches.astype(np.float32), np.ones((5, 5), np.uint8)).astype(int)
    # A block out from the hole, since masks spill over an edge that has no depth.
    is_ring = (rings > 0) & (cv2.dilate(holes.view(np.uint8), np.ones((3, 3), np.uint8)) == 0)
    by_objects = np.bincount(rings[is_ring & is_loose], minlength=count)
    is_among = by_objects > AMONG_OBJECTS * np.bincount(rings[is_ring], minlength=count)
    is_inside = (left > 0) & (top > 0) & (left + width < holes.shape[1]) & (top + height < holes.shape[0])
    is_cable = np.hypot(width, height) > np.maximum(len(holes) / 2, np.sqrt(SLENDERNESS * area))
    among: Array = (is_among & is_inside & ~is_cable)[patches]
    return among
