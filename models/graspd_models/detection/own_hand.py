"""The rule of geometry behind the detector, for a wrist camera: what is down by the table is not its own gripper."""

import cv2
import numpy as np

from graspd.values.kinds import Kind
from graspd_models.detection.outputs import Reading
from graspd_models.scene.scan import Scan

STEP = 0.02  # Metres of depth between two bodies.
HALFWAY = 0.5  # Fingers come from the camera, and so show higher than this share of its height.
MIN_PIXELS = 100
IN_DOUBT, SURE = -2.5, 3.0  # Logits.


def disown_standing_things(reading: Reading, scan: Scan) -> None:
    """Make them loose, in place. From close by, an object can look like one more finger."""
    is_own = (reading.kinds == Kind.OWN_HAND.value) & (scan.depth > 0) & ~reading.unsensed
    if not is_own.any():
        return
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    is_smooth = cv2.morphologyEx(scan.depth, cv2.MORPH_GRADIENT, cross) < STEP
    _, bodies, stats, _ = cv2.connectedComponentsWithStats((is_own & is_smooth).view(np.uint8), connectivity=4)
    for body in 1 + np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= MIN_PIXELS):
        own = bodies == body
        is_low = 0 < scan.points[own, 2].max() < HALFWAY * scan.table_from_camera[2, 3]
        if is_low and reading.looseness[own].mean() > IN_DOUBT:
            reading.kinds[own], reading.looseness[own] = Kind.FIXED, np.maximum(reading.looseness[own], SURE)
