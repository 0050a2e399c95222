"""The rule of geometry behind the detector, for a black container: its rim goes all the way round. Where a wall is
seen edge on, too little of it shows for the network."""

import cv2
import numpy as np

from graspd.geometry import Array
from graspd.values.kinds import Kind
from graspd_models.detection.outputs import Reading

MIN_WALL_PIXELS = 40
RIM_PIXELS = 7  # Across the line that is drawn, half of which falls outside the hole.


def close_rims(reading: Reading, measured: Array) -> None:
    """Make unsensed, in place, the outline of each hole that holds black walls and is wholly in the picture."""
    is_hole = measured == 0
    is_wall = is_hole & reading.unsensed & (reading.kinds == Kind.CONTAINER.value)
    if np.count_nonzero(is_wall) < MIN_WALL_PIXELS:
        return
    count, patches, stats, _ = cv2.connectedComponentsWithStats(is_hole.view(np.uint8))
    for patch in np.flatnonzero(np.bincount(patches[is_wall], minlength=count) >= MIN_WALL_PIXELS):
        left, top, width, height, _ = stats[patch]
        if 0 < left < measured.shape[1] - width and 0 < top < measured.shape[0] - height:
            own = patches == patch
            hull = cv2.convexHull(cv2.findNonZero(own.view(np.uint8)))
            outline = cv2.polylines(np.zeros(own.shape, np.uint8), [hull], True, (1,), RIM_PIXELS)
            rim = own & outline.view(bool) & ~reading.unsensed & (reading.looseness < 0)
            reading.depth[rim] = np.median(reading.depth[own & is_wall])
            reading.unsensed[rim], reading.kinds[rim] = True, Kind.CONTAINER
