"""A gripper as the kernels see it, and distances to the volume that it sweeps on the way in."""

from typing import NamedTuple

import numpy as np

from graspd.geometry import Array
from graspd.values.grippers import Gripper
from graspd.values.plan import APPROACH_DISTANCE
from graspd_kernels import fast_kernel, inlined

f32 = np.float32
Metres = np.float32


class Hand(NamedTuple):
    """Half sizes and z positions in the grasp frame, in float32 so that loops over points vectorise."""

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
    def of(cls, gripper: Gripper) -> "Hand":
        return cls(
            half_opening=f32(gripper.max_opening / 2),
            finger_x=f32(gripper.finger_width / 2),
            tip=f32(gripper.tip_reach + gripper.tip_advance),
            advance=f32(gripper.tip_advance),
            tip_thickness=f32(gripper.tip_thickness),
            base_thickness=f32(gripper.base_thickness),
            taper=f32((gripper.base_thickness - gripper.tip_thickness) / gripper.taper_length),
            palm_x=f32(gripper.palm_width / 2),
            palm_y=f32(gripper.palm_span / 2),
            face=f32(gripper.solid.palm_face),
            back=f32(gripper.solid.palm_face - gripper.palm_height - APPROACH_DISTANCE),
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
    lowest = min(
        up_z * hand.tip - up_y * (half_opening + hand.tip_thickness),
        min(up_z * knuckle, up_z * hand.face) - up_y * (half_opening + hand.base_thickness),
    )
    return f32(pose[2, 3] + lowest - up_x * hand.finger_x - APPROACH_DISTANCE * max(up_z, 0))


@fast_kernel
def palm_height(hand: Hand, pose: Array) -> Metres:
    along = min(pose[2, 2] * hand.face, pose[2, 2] * hand.back)
    return f32(pose[2, 3] + along - abs(pose[2, 0]) * hand.palm_x - abs(pose[2, 1]) * hand.palm_y)


@fast_kernel
def to_grasp_frame(pose: Array, points: Array, start: int, stop: int, out: Array, at: int) -> None:
    """Columns `start` to `stop` of 3×N points, written to `out` from column `at`."""
    xs, ys, zs = points[0, start:stop], points[1, start:stop], points[2, start:stop]
    for axis in range(3):
        a, b, c = pose[0, axis], pose[1, axis], pose[2, axis]
        offset = a * pose[0, 3] + b * pose[1, 3] + c * pose[2, 3]
        row = out[axis, at:]
        for i in range(len(xs)):
            row[i] = a * xs[i] + b * ys[i] + c * zs[i] - offset
