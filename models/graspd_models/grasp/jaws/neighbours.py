"""What the critic reads of all that is near the hand and is not its object."""

import numpy as np

from graspd.geometry import Array
from graspd_kernels import fast_kernel, least
from graspd_models.collision.obstacles import Nearby
from graspd_models.collision.points import Metres, f32
from graspd_models.grasp.jaws.hand import Hand, finger_distance, palm_distance
from graspd_models.grasp.jaws.point_features import NEAR, marked, write_point

FOREIGN = 24  # Regions around the hand.


@fast_kernel
def describe_neighbours(
    nearby: Nearby,
    found: int,
    label: int,
    hand: Hand,
    half_opening: Metres,
    marks: Array,
    picked: Array,
    scratch: Array,
    points: Array,
) -> tuple[Metres, Metres, Metres, int]:
    """Fill in the closest foreign point in each region around the hand.

    Returns each finger's clearance, the palm's, and the count of foreign points between the fingers.
    """
    xs, ys, zs, owners = nearby.points[0], nearby.points[1], nearby.points[2], nearby.owners
    gaps, sideways = scratch[0], scratch[1]
    left, right, palm, pinched = NEAR, NEAR, NEAR, f32(0)
    for i in range(found):
        x, y, z, foreign = xs[i], ys[i], zs[i], abs(owners[i]) != label
        to_finger, to_palm = finger_distance(hand, half_opening, x, y, z), palm_distance(hand, x, y, z)
        to_jaws = max(max(abs(x) - hand.finger_x, abs(y) - half_opening), z - hand.tip)
        palm, sideways[i] = least(palm, to_palm), to_finger
        pinched += f32(foreign & (to_jaws < 0))
        gaps[i] = min(min(to_finger, to_palm), to_jaws) if foreign else NEAR
    for i in range(found):
        on_right = f32(ys[i] >= 0)
        left, right = least(left, sideways[i] + on_right), least(right, sideways[i] + (f32(1) - on_right))
    for i in range(found):
        marks[i] = gaps[i] < NEAR
    closest, nearest = np.full(FOREIGN, NEAR, f32), np.zeros(FOREIGN, np.uint32)
    for k in range(marked(marks, found, picked)):
        i = picked[k]
        x, y, z = xs[i], ys[i], zs[i]
        region = (x > 0) + 2 * (y > 0) + 4 * (abs(y) > half_opening) + 8 * ((z > hand.face + NEAR) + (z > hand.tip))
        if gaps[i] < closest[region]:
            closest[region], nearest[region] = gaps[i], i
    for region in range(FOREIGN):
        if closest[region] < NEAR:
            i = nearest[region]
            write_point(points[region], xs[i], ys[i], zs[i], gaps[i], False, f32(owners[i] >= 0))
    return left, right, palm, int(pinched)
