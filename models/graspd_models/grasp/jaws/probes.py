"""Points on the hand and along its approach, for asking what the cameras saw there."""

from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from graspd.geometry import Array
from graspd.values.grippers import Gripper
from graspd_models.collision.points import f32
from graspd_models.grasp.jaws.hand import Hand
from graspd_models.grasp.tool import Probes, swept_lattice

FINGER_PROBES, PALM_PROBES = 8, 45  # The first probes: each finger's, then the palm's. The critic reads these.
COARSE_PROBES = 2 * FINGER_PROBES + PALM_PROBES


@lru_cache(maxsize=16)
def probes_of(gripper: Gripper) -> Probes:
    hand = Hand.of(gripper.solid)
    xs, middle = (-hand.finger_x, hand.finger_x), (hand.tip + hand.face) / 2
    fingers = product((-1, 1), xs, (f32(0), hand.tip_thickness), (hand.tip, middle))
    probes: list[tuple[Any, ...]] = [(x, side * y, z, side) for side, x, y, z in fingers]
    palm = product(np.linspace(-1, 1, 3) * hand.palm_x, np.linspace(-1, 1, 5) * hand.palm_y, (0, 0.05, 0.1))
    probes += [(x, y, hand.face - back, 0) for x, y, back in palm]
    probes += [(x, side * hand.base_thickness, hand.face + 0.01, side) for side, x in product((-1, 1), xs)]
    probes += [(*point, 0) for point in swept_lattice(gripper.solid.body)]
    return Probes(np.ascontiguousarray(np.array(probes, f32).T), COARSE_PROBES)


@lru_cache(maxsize=16)
def hull_of(gripper: Gripper) -> Array:
    """The corners of the body, and the tips of the open fingers."""
    solid = gripper.solid
    tips = [(0, side * (solid.max_opening / 2 + solid.profile[-1, 1]), solid.profile[-1, 0]) for side in (-1, 1)]
    return np.array([*(corner for box in solid.body for corner in product(*box.T)), *tips], f32)
