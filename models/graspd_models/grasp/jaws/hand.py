"""A gripper as the kernels see it, and distances to the volume that it sweeps on the way in."""

from typing import NamedTuple

from graspd.geometry import Array
from graspd.values.plan import APPROACH_DISTANCE
from graspd.values.solid import JawSolid
from graspd_kernels import fast_kernel, inlined
from graspd_models.collision.points import Metres, f32


class Hand(NamedTuple):
    """A solid's half sizes and z positions, in float32 so that loops over points vectorise. The critic reads them."""

    half_opening: Metres
    finger_x: Metres
    tip: Metres
    """With the fingers closed, which is as far as they ever reach."""
    advance: Metres
    tip_thickness: Metres
    base_thickness: Metres
    taper: Metres
    """Thickness gained for each metre behind the tip."""
    palm_x: Metres
    palm_y: Metres
    face: Metres
    back: Metres
    """Where the back of the palm is when the approach begins."""

    @classmethod
    def of(cls, solid: JawSolid) -> Hand:
        (face, base_thickness), _, (tip, tip_thickness) = solid.profile
        (_, _, back), (palm_x, palm_y, _) = solid.palm
        return cls(
            half_opening=f32(solid.max_opening / 2),
            finger_x=f32(solid.finger_half_width),
            tip=f32(tip),
            advance=f32(solid.tip_advance),
            tip_thickness=f32(tip_thickness),
            base_thickness=f32(base_thickness),
            taper=f32(solid.taper),
            palm_x=f32(palm_x),
            palm_y=f32(palm_y),
            face=f32(face),
            back=f32(back - APPROACH_DISTANCE),
        )


@inlined
def thickness_at(hand: Hand, z: Metres) -> Metres:
    return min(hand.tip_thickness + hand.taper * max(hand.tip - z, f32(0)), hand.base_thickness)


@inlined
def tip_at(hand: Hand, half_width: Metres) -> Metres:
    """Where the fingertips are when they meet an object. A real linkage's arc takes them a little further."""
    return hand.tip - hand.advance * half_width / hand.half_opening


@inlined
def palm_distance(hand: Hand, x: Metres, y: Metres, z: Metres) -> Metres:
    """The largest gap along any one axis: never more than the true distance, and negative inside."""
    return max(max(abs(x) - hand.palm_x, abs(y) - hand.palm_y), max(z - hand.face, hand.back - z))


@inlined
def finger_distance(hand: Hand, half_opening: Metres, x: Metres, y: Metres, z: Metres) -> Metres:
    sideways = max(half_opening - abs(y), abs(y) - half_opening - thickness_at(hand, z))
    return max(max(abs(x) - hand.finger_x, sideways), max(z - hand.tip, hand.back - z))


@fast_kernel
def finger_height(hand: Hand, half_opening: Metres, pose: Array) -> Metres:
    """How far the fingers stay above the table, from the pre-grasp until they have closed."""
    up_x, up_y, up_z = abs(pose[2, 0]), abs(pose[2, 1]), pose[2, 2]
    knuckle = max(hand.tip - (hand.base_thickness - hand.tip_thickness) / max(hand.taper, f32(1e-6)), hand.face)
    # A linkage's arc draws open fingers back, so tilted ones are lowest part of the way closed.
    arc = max(-up_z, 0) * hand.advance / hand.half_opening**2
    half_gap = min(up_y / (2 * arc), half_opening) if arc > 0 else half_opening
    dip = up_y * half_gap - arc * half_gap**2
    lowest = min(
        min(up_z * hand.tip - up_y * hand.tip_thickness, up_z * knuckle - up_y * hand.base_thickness) - dip,
        up_z * hand.face - up_y * (half_opening + hand.base_thickness),
    )
    return f32(pose[2, 3] + lowest - up_x * hand.finger_x - APPROACH_DISTANCE * max(up_z, 0))


@fast_kernel
def palm_height(hand: Hand, pose: Array) -> Metres:
    along = min(pose[2, 2] * hand.face, pose[2, 2] * hand.back)
    return f32(pose[2, 3] + along - abs(pose[2, 0]) * hand.palm_x - abs(pose[2, 1]) * hand.palm_y)
