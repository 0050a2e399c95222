"""Fitting the hand to an object: how deep, where centred, how far open; and whether it gets there untouched."""

from typing import NamedTuple

import numpy as np

from graspd.geometry import Array
from graspd.kernels import fast_kernel, greatest, inlined, kernel, least
from graspd_models.grasp.hand import (
    Hand,
    Metres,
    f32,
    finger_height,
    palm_distance,
    palm_height,
    thickness_at,
    to_grasp_frame,
)
from graspd_models.grasp.obstacles import Nearby, Obstacles, find_nearby, scratch_for
from graspd_models.grasp.visibility import Sight, probe

# Hard floors, about a near sensor's noise. The critic rewards any more room than this.
CLEARANCE = f32(0.002)
PAD_CLEARANCE = f32(0.001)  # Between a pad and the object, where every millimetre decides what fits.
PALM_CLEARANCE = f32(0.003)
TABLE_CLEARANCE = f32(0.003)
ROOMY = f32(0.015)  # The fingers open no further than this from the object.
FRINGE = f32(0.003)  # Points this close outside the predicted sides go between the fingers.
MIN_CONTACT_POINTS = 4
MIN_MEASURED_POINTS = 6  # A predicted shape alone is a guess, and can be thin air.
MAX_FOREIGN_SHARE = 0.15
MAX_BLIND_PROBES = 2
MAX_UPWARD = 0.1

FITS, MISSES, TOO_WIDE, HITS_TABLE, OUT_OF_BOUNDS, COLLIDES, PINCHES_TWO, UNSEEN, BLIND = range(9)
REJECTIONS = {
    MISSES: "missed the object",
    TOO_WIDE: "were too wide for the gripper",
    HITS_TABLE: "hit the table",
    OUT_OF_BOUNDS: "were outside the workspace",
    COLLIDES: "collided",
    PINCHES_TWO: "closed on two things",
    UNSEEN: "closed on no measured surface",
    BLIND: "entered space hidden behind an obstacle",
}


class Bounds(NamedTuple):
    """A box that the TCP must be in."""

    from_table: Array
    corners: Array


@fast_kernel
def fit_hand(
    poses: Array,
    objects: Array,
    standoffs: Array,
    wanted: int,
    clouds: Array,
    labels: Array,
    obstacles: Obstacles,
    sight: Sight,
    hand: Hand,
    bounds: Bounds,
) -> tuple[Array, Array]:
    """Adjust `poses` in place until `wanted` of them fit. Returns a verdict and an opening for each one tried.

    Args:
        objects: For each pose, an index into `clouds` (M×3×K) and `labels`.
        standoffs: How far from the object to put the palm; negative keeps the pose's depth if it is free.
    """
    verdicts, openings = np.empty(len(poses), np.int64), np.zeros(len(poses), f32)
    local, nearby = np.empty(clouds.shape[1:], f32), scratch_for(obstacles)
    for i in range(len(poses)):
        pose = poses[i]
        verdict, half_width = _seat(pose, clouds[objects[i]], standoffs[i], hand, local)
        if verdict == FITS and not _within(pose, bounds):
            verdict = OUT_OF_BOUNDS
        if verdict == FITS:
            count = find_nearby(obstacles, hand, pose, PALM_CLEARANCE, nearby)
            verdict, half_opening = _open(nearby, count, labels[objects[i]], half_width, hand, pose)
            openings[i] = 2 * half_opening
            if verdict == FITS and probe(sight, hand, half_opening, pose)[3] > MAX_BLIND_PROBES:
                verdict = BLIND
        verdicts[i] = verdict
        wanted -= verdict == FITS
        if wanted == 0:
            return verdicts[: i + 1], openings[: i + 1]
    return verdicts, openings


@fast_kernel
def _seat(pose: Array, cloud: Array, standoff: Metres, hand: Hand, local: Array) -> tuple[int, Metres]:
    """Slide the pose along its approach and closing axes onto the object. Returns a verdict and half the width held."""
    if pose[2, 2] > MAX_UPWARD:
        return HITS_TABLE, f32(0)
    to_grasp_frame(pose, cloud, 0, cloud.shape[1], local, 0)
    first = _first_under_palm(local[0], local[1], local[2], hand)
    deepest = first - hand.face - PALM_CLEARANCE - f32(0.001)
    advance = deepest - standoff if standoff >= 0 else min(deepest, f32(0))
    _slide(pose, 2, advance)
    centre, half_width = f32(0), hand.half_opening
    for pass_number in range(3):
        height = min(
            finger_height(hand, min(half_width + ROOMY / f32(2), hand.half_opening), pose), palm_height(hand, pose)
        )
        if height < TABLE_CLEARANCE + f32(0.001) and pose[2, 2] < -0.3:
            retreat = (TABLE_CLEARANCE + f32(0.001) - height) / pose[2, 2]
            _slide(pose, 2, retreat)
            advance += retreat
        low, high, count = _held(local[0], local[1], local[2], hand, centre, hand.tip + advance)
        if count < MIN_CONTACT_POINTS:
            return MISSES, f32(0)
        half_width, shift = (high - low) / f32(2), (high + low) / f32(2) - centre
        if half_width > hand.half_opening - PAD_CLEARANCE:
            return TOO_WIDE, half_width
        _slide(pose, 1, shift)
        centre += shift
        if abs(shift) < 1e-4 and pass_number > 0:
            break
    lowest = min(finger_height(hand, half_width + CLEARANCE, pose), palm_height(hand, pose))
    return FITS if lowest >= TABLE_CLEARANCE else HITS_TABLE, half_width


@fast_kernel
def _first_under_palm(xs: Array, ys: Array, zs: Array, hand: Hand) -> Metres:
    first = f32(1)
    for i in range(len(xs)):
        x, y, z = xs[i], ys[i], zs[i]
        first = least(first, z if (abs(x) < hand.palm_x + PALM_CLEARANCE) & (abs(y) < hand.palm_y) else f32(1))
    return first


@fast_kernel
def _held(xs: Array, ys: Array, zs: Array, hand: Hand, centre: Metres, tip: Metres) -> tuple[Metres, Metres, Metres]:
    """The least y, the greatest y and the count of the points that open fingers at `centre` would meet."""
    low, high, count, window = f32(1), f32(-1), f32(0), hand.half_opening + f32(0.006)
    for i in range(len(xs)):
        x, y, z = xs[i], ys[i], zs[i]
        held = (abs(x) < hand.finger_x + CLEARANCE) & (abs(y - centre) < window) & (z < tip + CLEARANCE)
        away = f32(0) if held else f32(10)  # Selecting y itself would stop the loop vectorising.
        low, high = least(low, y + away), greatest(high, y - away)
        count += f32(held & (z < tip))
    return low, high, count


@fast_kernel
def _open(nearby: Nearby, count: int, label: int, half_width: Metres, hand: Hand, pose: Array) -> tuple[int, Metres]:
    """Put the fingers midway in the free gap beside the object. Returns a verdict and half the opening."""
    xs, ys, zs, owners = (
        nearby.points[0, :count],
        nearby.points[1, :count],
        nearby.points[2, :count],
        nearby.owners[:count],
    )
    palm, inner, outer, own, foreign = f32(1), half_width, f32(1), f32(0), f32(0)
    predicted, measured = np.int32(-label), f32(0)
    for i in range(count):
        x, y, z = xs[i], abs(ys[i]), zs[i]
        palm = least(palm, palm_distance(hand, x, y, z))
        in_path = (abs(x) < hand.finger_x + CLEARANCE) & (z < hand.tip + CLEARANCE) & (z > hand.back)
        between = y <= half_width + FRINGE
        inner = greatest(inner, y if in_path & between else f32(0))
        outer = least(outer, y - thickness_at(hand, z - CLEARANCE) if in_path & ~between else f32(1))
        is_own = (owners[i] == label) | (owners[i] == predicted)
        own += f32(in_path & between & is_own)
        measured += f32(between & (abs(x) < hand.finger_x) & (z < hand.tip) & (z > hand.face) & (owners[i] == label))
        foreign += f32(in_path & between & ~is_own & (z < hand.tip))
    half_opening = min(min(hand.half_opening, inner + ROOMY), (inner + outer) / f32(2))
    # Tilted fingers dip as they open.
    dip = TABLE_CLEARANCE - finger_height(hand, half_opening, pose)
    if dip > 0:
        half_opening -= dip / max(abs(pose[2, 1]), f32(1e-3))
    if palm < PALM_CLEARANCE or half_opening - inner < PAD_CLEARANCE or outer - half_opening < CLEARANCE:
        return COLLIDES, half_opening
    if measured < MIN_MEASURED_POINTS:
        return UNSEEN, half_opening
    return PINCHES_TWO if foreign > MAX_FOREIGN_SHARE * own else FITS, half_opening


@inlined
def _slide(pose: Array, axis: int, distance: Metres) -> None:
    for row in range(3):
        pose[row, 3] += distance * pose[row, axis]


@kernel
def _within(pose: Array, bounds: Bounds) -> bool:
    for axis in range(3):
        row = bounds.from_table[axis]
        position = row[0] * pose[0, 3] + row[1] * pose[1, 3] + row[2] * pose[2, 3] + row[3]
        if not bounds.corners[0, axis] <= position <= bounds.corners[1, axis]:
            return False
    return True
