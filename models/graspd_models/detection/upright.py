"""A camera on a wrist is often upside down. The network has mostly seen upright pictures, and reads those better."""

from dataclasses import replace

import numpy as np

from graspd.geometry import Array
from graspd.values.plan import HALF_TURN
from graspd_models.scene.scan import Detected, Scan

INVERTED = 0.4  # The y of up, in the optical frame. Nearer overhead than this, a camera has no right way up.
DOUBTS_UPRIGHT = -0.1  # The same, as the network has it. It leans to upright, so this is evidence enough.


def is_upside_down(detected: Detected) -> bool:
    """The main plane alone does not tell: it may be a wall that the camera looks down at."""
    return bool(detected.scan.camera_from_table[1, 2] > INVERTED and detected.up[1] > DOUBTS_UPRIGHT)


def turned(scan: Scan) -> Scan:
    """As the camera would have seen it, had it been turned half round about its axis."""
    (height, width), lens = scan.depth.shape, scan.intrinsics
    lens = replace(lens, cx=width - 1 - lens.cx, cy=height - 1 - lens.cy)
    color = None if scan.color is None else _turned(scan.color)
    return Scan(_turned(scan.depth), color, lens, HALF_TURN @ scan.camera_from_table)


def turned_back(detected: Detected, scan: Scan) -> Detected:
    read = detected.scan
    scan = replace(scan, depth=_turned(read.depth), kinds=_turned(read.kinds), unsensed=_turned(read.unsensed))
    return Detected(scan, _turned(detected.labels), HALF_TURN[:3, :3] @ detected.up)


def _turned(image: Array) -> Array:
    return np.ascontiguousarray(image[::-1, ::-1])
