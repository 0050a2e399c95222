"""How far a hand that does not fit is from fitting. Unlike a verdict, a search can follow it downhill."""

import numpy as np

from graspd.geometry import Array
from graspd_kernels import fast_kernel, greatest, least
from graspd_models.collision.obstacles import Nearby, Obstacles
from graspd_models.collision.points import Metres, f32
from graspd_models.grasp.checks.check import BODY_CLEARANCE, CLEARANCE, SHAPE_MARGIN
from graspd_models.grasp.jaws.fitting import FRINGE, PAD_CLEARANCE
from graspd_models.grasp.jaws.hand import Hand, finger_distance, palm_distance
from graspd_models.grasp.jaws.nearby import find_nearby

SNUG = FRINGE + PAD_CLEARANCE  # From an object's predicted side to the pad.
LEAST_BITE = f32(0.012)  # Or the way downhill is to back off until the pads hold nothing.


@fast_kernel
def shortfalls(
    poses: Array, labels: Array, half_openings: Array, hand: Hand, obstacles: Obstacles, nearby: Nearby
) -> Array:
    """Metres, for seated poses: how deep the palm and the fingers are into anything, and what the bite lacks."""
    metres = np.empty(len(poses), f32)
    for i in range(len(poses)):
        count = find_nearby(obstacles, hand, poses[i], BODY_CLEARANCE + SHAPE_MARGIN, nearby)
        metres[i] = _shortfall(nearby, count, labels[i], half_openings[i], hand)
    return metres


@fast_kernel
def _shortfall(nearby: Nearby, count: int, label: int, half_opening: Metres, hand: Hand) -> Metres:
    xs, ys, zs = nearby.points[0, :count], nearby.points[1, :count], nearby.points[2, :count]
    owners, predicted = nearby.owners[:count], np.int32(-label)
    palm, fingers, first_held = f32(0), f32(0), hand.tip
    for i in range(count):
        x, y, z = xs[i], abs(ys[i]), zs[i]
        margin = SHAPE_MARGIN if (owners[i] < 0) & (owners[i] != predicted) else f32(0)
        palm = greatest(palm, BODY_CLEARANCE + margin - palm_distance(hand, x, y, z))
        is_between = y < half_opening - PAD_CLEARANCE
        into_finger = CLEARANCE + margin - finger_distance(hand, half_opening, x, y, z)
        fingers = greatest(fingers, f32(0) if is_between else into_finger)
        is_held = is_between & (abs(x) < hand.finger_x) & (owners[i] == label)
        first_held = least(first_held, z if is_held else f32(1))
    return palm + fingers + max(LEAST_BITE - (hand.tip - first_held), f32(0))
