"""Fitting the hand to an object: how deep, where centred, and how far open to get there untouched."""

import numpy as np

from graspd.geometry import Array
from graspd.values.reasons import Reason
from graspd_kernels import fast_kernel, greatest, inlined, least
from graspd_models.collision.obstacles import Nearby, Obstacles
from graspd_models.collision.points import Metres, f32, to_grasp_frame
from graspd_models.grasp.checks.check import BODY_CLEARANCE, CLEARANCE, MAX_UPWARD, SHAPE_MARGIN, TABLE_CLEARANCE
from graspd_models.grasp.jaws.hand import Hand, finger_height, palm_distance, palm_height, thickness_at, tip_at
from graspd_models.grasp.jaws.nearby import find_nearby

FRINGE = f32(0.003)  # Points this close outside an object's predicted sides are its own.
OWN_FRINGE = f32(0.01)  # Likewise for its own readings, which a real camera swells. The fingers open past them.
PAD_CLEARANCE = f32(0.001)  # Between a pad and the object, where every millimetre decides what fits.
ROOMY = f32(0.015)  # The fingers open no further than this from the object.
MIN_CONTACT_POINTS = 4
MIN_MEASURED_POINTS = 6  # A predicted shape alone is a guess, and can be thin air.
MAX_FOREIGN_SHARE = 0.15
SURFACE_BAND = 0.07  # Of the width: how far a predicted surface's points scatter.


@fast_kernel
def seat_hands(
    poses: Array, objects: Array, standoffs: Array, offsets: Array, clouds: Array, hand: Hand
) -> tuple[Array, Array, Array]:
    """Centre each pose on its object, in place, and then offset it. Returns reasons, widths and the offsets taken.

    A tight fit is safer off centre, with more room on the side that was not seen.
    """
    reasons, widths, taken = np.empty(len(poses), np.uint8), np.zeros(len(poses), f32), np.zeros(len(poses), f32)
    local = np.empty(clouds.shape[1:], f32)
    for i in range(len(poses)):
        reason, half_width = _seat(poses[i], clouds[objects[i]], standoffs[i], hand, local)
        reasons[i] = reason.value
        if reason == Reason.NONE:
            slack = hand.half_opening - PAD_CLEARANCE - half_width - f32(1e-5)
            taken[i], widths[i] = max(min(offsets[i], slack), -slack), 2 * half_width
            _slide(poses[i], 1, taken[i])
    return reasons, widths, taken


@fast_kernel
def open_fingers(
    poses: Array, labels: Array, widths: Array, offsets: Array, hand: Hand, obstacles: Obstacles, nearby: Nearby
) -> tuple[Array, Array]:
    """Reasons and openings, for seated poses."""
    reasons, openings = np.empty(len(poses), np.uint8), np.empty(len(poses), f32)
    for i in range(len(poses)):
        count = find_nearby(obstacles, hand, poses[i], BODY_CLEARANCE + SHAPE_MARGIN, nearby)
        reason, half_opening = _open(nearby, count, labels[i], widths[i] / f32(2), offsets[i], hand, poses[i])
        reasons[i], openings[i] = reason.value, 2 * half_opening
    return reasons, openings


@fast_kernel
def contact_widths(poses: Array, openings: Array, objects: Array, clouds: Array, hand: Hand) -> Array:
    """The likeliest widths. Fitting goes by the outermost predicted points, which lie outside the true surface."""
    widths, local = np.zeros(len(poses), f32), np.empty(clouds.shape[1:], f32)
    for n in range(len(poses)):
        to_grasp_frame(poses[n], clouds[objects[n]], 0, clouds.shape[2], local, 0)
        held = (np.abs(local[0]) < hand.finger_x + CLEARANCE) & (local[2] < hand.tip)
        ys = local[1][held & (np.abs(local[1]) < openings[n] / 2)]
        if len(ys):
            low, high = ys.min(), ys.max()
            band = SURFACE_BAND * (high - low)
            widths[n] = ys[ys >= high - band].mean() - ys[ys <= low + band].mean()
    return widths


@fast_kernel
def _seat(pose: Array, cloud: Array, standoff: Metres, hand: Hand, local: Array) -> tuple[Reason, Metres]:
    """Slide the pose along its approach and closing axes onto the object. Returns a reason and half the width held."""
    if pose[2, 2] > MAX_UPWARD:
        return Reason.FROM_BELOW, f32(0)
    to_grasp_frame(pose, cloud, 0, cloud.shape[1], local, 0)
    first = _first_under_palm(local[0], local[1], local[2], hand)
    deepest = first - hand.face - BODY_CLEARANCE - f32(0.001)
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
            return Reason.MISSES, f32(0)
        half_width, shift = (high - low) / f32(2), (high + low) / f32(2) - centre
        if half_width > hand.half_opening - PAD_CLEARANCE:
            return Reason.TOO_WIDE, half_width
        _slide(pose, 1, shift)
        centre += shift
        if abs(shift) < 1e-4 and pass_number > 0:
            break
    lowest = min(finger_height(hand, half_width + CLEARANCE, pose), palm_height(hand, pose))
    return Reason.NONE if lowest >= TABLE_CLEARANCE else Reason.HITS_TABLE, half_width


@fast_kernel
def _first_under_palm(xs: Array, ys: Array, zs: Array, hand: Hand) -> Metres:
    first = f32(1)
    for i in range(len(xs)):
        x, y, z = xs[i], ys[i], zs[i]
        first = least(first, z if (abs(x) < hand.palm_x + BODY_CLEARANCE) & (abs(y) < hand.palm_y) else f32(1))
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
def _open(
    nearby: Nearby, count: int, label: int, half_width: Metres, offset: Metres, hand: Hand, pose: Array
) -> tuple[Reason, Metres]:
    """Put the fingers midway in the free gap beside the object. Returns a reason and half the opening."""
    xs, ys, zs, owners = (
        nearby.points[0, :count],
        nearby.points[1, :count],
        nearby.points[2, :count],
        nearby.owners[:count],
    )
    palm, inner, outer, own, foreign = f32(1), half_width + abs(offset), f32(1), f32(0), f32(0)
    predicted, measured, contact = np.int32(-label), f32(0), tip_at(hand, half_width)
    for i in range(count):
        x, y, z = xs[i], abs(ys[i]), zs[i]
        is_own = (owners[i] == label) | (owners[i] == predicted)
        margin = SHAPE_MARGIN if (owners[i] < 0) & ~is_own else f32(0)
        palm = least(palm, palm_distance(hand, x, y, z) - margin)
        in_path = (abs(x) < hand.finger_x + CLEARANCE + margin) & (z < hand.tip + CLEARANCE + margin) & (z > hand.back)
        between = abs(ys[i] + offset) <= half_width + (OWN_FRINGE if owners[i] == label else FRINGE)
        inner = greatest(inner, y if in_path & between else f32(0))
        outer = least(outer, y - margin - thickness_at(hand, z - CLEARANCE) if in_path & ~between else f32(1))
        own += f32(in_path & between & is_own)
        measured += f32(between & (abs(x) < hand.finger_x) & (z < contact) & (z > hand.face) & (owners[i] == label))
        foreign += f32(in_path & between & ~is_own & (z < hand.tip))
    half_opening = min(min(hand.half_opening, inner + ROOMY), (inner + outer) / f32(2))
    # Tilted fingers dip as they open.
    dip = TABLE_CLEARANCE - finger_height(hand, half_opening, pose)
    if dip > 0:
        half_opening -= dip / max(abs(pose[2, 1]), f32(1e-3))
    if palm < BODY_CLEARANCE or half_opening - inner < PAD_CLEARANCE or outer - half_opening < CLEARANCE:
        return Reason.COLLIDES, half_opening
    if measured < MIN_MEASURED_POINTS:
        return Reason.UNSEEN, half_opening
    return Reason.PINCHES_TWO if foreign > MAX_FOREIGN_SHARE * own else Reason.NONE, half_opening


@inlined
def _slide(pose: Array, axis: int, distance: Metres) -> None:
    for row in range(3):
        pose[row, 3] += distance * pose[row, axis]
