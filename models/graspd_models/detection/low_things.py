"""A low thing of the table's own colour can escape the network, though on a smooth table its height is plain."""

import cv2
import numpy as np

from graspd.geometry import Array
from graspd.values.kinds import Kind
from graspd_models.detection.outputs import Reading
from graspd_models.scene.scan import Scan

RAISED, NOISES = 0.003, 6  # Metres, and medians of the plane's own roughness.
LOWEST_PEAK, HIGHEST_PEAK, LONGEST = 0.006, 0.05, 0.28  # Metres.
MIN_PIXELS, MAX_WALL_SHARE = 30, 0.1
NEAR = 0.7  # Metres. Beyond this, flaws in the depth grow with the square of the distance.
MOSTLY_READ = 0.7
RING, SHEER = 2, 0.6  # Pixels, and a share of its peak. A thing has sides; a ripple in the depth slopes gently.
SURE = 3.0  # A logit.


def favour_low_things(reading: Reading, scan: Scan, measured: Array) -> None:
    """Make loose, in place, each small patch that rises from the main plane and has nothing else around it."""
    heights, is_read = scan.points[..., 2], scan.depth > 0
    is_plane = (reading.kinds[::4, ::4] == Kind.SUPPORT.value) & is_read[::4, ::4] & (np.abs(heights[::4, ::4]) < 0.02)
    if not is_plane.any():
        return
    least = max(RAISED, NOISES * float(np.median(np.abs(heights[::4, ::4][is_plane]))))
    is_raised = (is_read & (heights > least)) | reading.unsensed
    count, patches, stats, _ = cv2.connectedComponentsWithStats(is_raised.view(np.uint8))
    doubted = np.bincount(patches[is_raised & (reading.looseness < SURE / 2)].astype(int), minlength=count)
    for patch in np.flatnonzero(
        (stats[:, cv2.CC_STAT_AREA] >= MIN_PIXELS) & (2 * doubted > stats[:, cv2.CC_STAT_AREA])
    ):
        left, top, width, height, _ = stats[patch]
        if not (RING < left < heights.shape[1] - width - RING and RING < top < heights.shape[0] - height - RING):
            continue
        box = np.s_[top - RING : top + height + RING, left - RING : left + width + RING]
        own = patches[box] == patch
        points = scan.points[box][own]
        peak = points[:, 2].max()
        lowest = LOWEST_PEAK * max(float(scan.depth[box][own].mean()) / NEAR, 1) ** 2
        is_low = max(lowest, 1.5 * least) < peak < HIGHEST_PEAK and (measured[box][own] > 0).mean() > MOSTLY_READ
        is_low = is_low and _stands_out(own, heights[box], is_read[box]) > SHEER * peak
        is_plain = np.mean(reading.kinds[box][own] == Kind.CONTAINER.value) < MAX_WALL_SHARE
        if is_low and is_plain and np.linalg.norm(np.ptp(points, axis=0)) < LONGEST and not reading.unsensed[box].any():
            reading.looseness[box][own] = np.maximum(reading.looseness[box][own], SURE)


def _stands_out(patch: Array, heights: Array, is_read: Array) -> float:
    """Its mean height over that of a ring around it."""
    ring = cv2.dilate(patch.view(np.uint8), np.ones((2 * RING + 1,) * 2, np.uint8)).view(bool) & ~patch & is_read
    return float(heights[patch].mean() - heights[ring].mean()) if ring.any() else 0
