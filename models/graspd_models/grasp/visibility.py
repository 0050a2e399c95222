"""How much of the hand would be where the camera cannot see."""

from typing import NamedTuple

import numpy as np

from graspd.geometry import Array
from graspd.kernels import fast_kernel
from graspd_models.grasp.hand import Hand, Metres, f32
from graspd_models.scene import Scene

FINGER_PROBES, PALM_PROBES = 16, 45
BEHIND = 0.008  # Metres past a measured surface at which a point counts as hidden.


class Sight(NamedTuple):
    depth: Array
    labels: Array
    pinhole: Array
    camera_from_table: Array

    @classmethod
    def of(cls, scene: Scene, labels: Array) -> "Sight":
        return cls(scene.depth, labels, scene.pinhole, scene.camera_from_table.astype(f32))


@fast_kernel
def probe(sight: Sight, hand: Hand, half_opening: Metres, pose: Array) -> tuple[int, int, int, int]:
    """Counts of probe points: hidden on the fingers, hidden on the palm, with no reading, and hidden by a non-object.

    Behind an object its predicted shape says what is solid. Behind a wall or a bin's side nothing does.
    """
    fx, fy, cx, cy = sight.pinhole
    m = np.empty((3, 4), f32)
    for i in range(3):
        for j in range(4):
            m[i, j] = 0
            for k in range(4):
                m[i, j] += sight.camera_from_table[i, k] * pose[k, j]
    fingers = palm = unknown = blind = 0
    for n in range(FINGER_PROBES + PALM_PROBES):
        if n < FINGER_PROBES:
            x = hand.finger_x * (1 if n & 1 else -1)
            y = (half_opening + (hand.tip_thickness if n & 2 else 0)) * (1 if n & 4 else -1)
            z = hand.tip if n & 8 else (hand.tip + hand.face) / 2
        else:
            k = n - FINGER_PROBES
            x, y, z = hand.palm_x * (k % 3 - 1), hand.palm_y * (k // 3 % 5 - 2) / 2, hand.face - 0.05 * (k // 15)
        depth = max(m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3], 1e-3)
        column = round((m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3]) / depth * fx + cx)
        row = round((m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3]) / depth * fy + cy)
        if (
            not (0 <= row < sight.depth.shape[0] and 0 <= column < sight.depth.shape[1])
            or sight.depth[row, column] == 0
        ):
            unknown += 1
        elif depth > sight.depth[row, column] + BEHIND:
            fingers += n < FINGER_PROBES
            palm += n >= FINGER_PROBES
            blind += sight.labels[row, column] == 0
    return fingers, palm, unknown, blind
