"""Where the network's word is taken that something stands in front of what the depth shows."""

import cv2
import numpy as np

from graspd.geometry import Array
from graspd_models.detection.outputs import LOOSE, UNSENSED

POSSIBLE, LIKELY, LIKELY_IN_COLOR = -0.8, 0.3, 0.9  # Logits. A possible patch is kept if enough of it is likely.
MIN_BLOCKS, SLENDERNESS = 10, 6  # In blocks of 2×2 pixels.
AMONG_OBJECTS = 0.55  # Of a hole's surroundings.


def unsensed_blocks(outputs: Array, measured: Array, has_color: bool) -> Array:
    """Real depth has many small flaws that look like glass, so it takes a patch of some size."""
    holes = measured[::2, ::2] == 0
    logits, looseness = (outputs[channel, : holes.shape[0], : holes.shape[1]] for channel in (UNSENSED, LOOSE))
    if np.count_nonzero(logits > LIKELY) < MIN_BLOCKS:
        return np.zeros(holes.shape, bool)
    # Where there are readings, only colour can show glass, and glare and print mimic it.
    is_possible = (logits > POSSIBLE) & (holes | has_color) & ~_among_objects(holes, looseness > 0)
    is_likely = logits > np.where(holes, LIKELY, LIKELY_IN_COLOR)
    count, patches = cv2.connectedComponents(is_possible.view(np.uint8))
    kept = np.bincount(patches[is_possible & is_likely], minlength=count) >= MIN_BLOCKS
    blocks: Array = kept[patches]
    return blocks


def _among_objects(holes: Array, is_loose: Array) -> Array:
    """A hole in or between objects is mostly their own glare or shadow. It is filled, and their shapes say the rest."""
    count, patches, stats, _ = cv2.connectedComponentsWithStats(holes.view(np.uint8))
    left, top, width, height, area = stats.T
    rings = cv2.dilate(patches.astype(np.float32), np.ones((3, 3), np.uint8)).astype(int)
    is_ring = (rings > 0) & ~holes
    by_objects = np.bincount(rings[is_ring & is_loose], minlength=count)
    is_among = by_objects > AMONG_OBJECTS * np.bincount(rings[is_ring], minlength=count)
    is_inside = (left > 0) & (top > 0) & (left + width < holes.shape[1]) & (top + height < holes.shape[0])
    is_cable = np.hypot(width, height) > np.maximum(len(holes) / 2, np.sqrt(SLENDERNESS * area))
    among: Array = (is_among & is_inside & ~is_cable)[patches]
    return among
