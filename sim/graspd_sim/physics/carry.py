"""The carry: come in, grip, retreat, rise and move sideways, and say what became of the load."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.spatial.transform import Rotation

from graspd.geometry import Array, shifted
from graspd.values.plan import APPROACH_DISTANCE, Grasp
from graspd_sim.physics.rigid_world import TIME_STEP, RigidWorld

Outcome = Literal["steady", "swung", "dropped", "two", "crashed"]

CRASH_FORCE = 15.0  # Newtons.
STEADY_TURN = np.radians(30)
HEIGHT, SIDEWAYS = 0.45, np.array([0.4, 0, 0])
APPROACH_TIME, RETREAT_TIME, RISE_TIME, SIDEWAYS_TIME, HOLD_TIME = 0.6, 0.4, 0.6, 0.7, 0.1  # Seconds.
STEPS_PER_READING = 5  # Of the force on the way in.
OVERLAP_STRIDE = 0.004


@dataclass(frozen=True)
class Carried:
    outcome: Outcome
    arrived: tuple[int, ...] = ()
    """The items that the tool bears at the end."""
    turn: float = 0.0
    """Radians that a lone arrival turned in the tool, from when it was gripped."""
    crash: tuple[str, str] | None = None
    """Which part of the tool crashed, and into what."""


def carry(world: RigidWorld, grasp: Grasp) -> Carried:
    """Try a world-frame grasp. The tool stays where it ends, with its load."""
    if _crashes_coming_in(world, grasp):
        return Carried("crashed", crash=world.deepest_contact())
    world.tool.grip(world)
    _keep_gripped(world)
    gripped_poses = {index: world.pose(index) for index in world.present}
    for leg in legs_of(grasp):
        world.follow(*straight_path(*leg, TIME_STEP))
    world.step(HOLD_TIME)
    arrived = tuple(sorted(world.borne()))
    if len(arrived) != 1:
        return Carried("two" if arrived else "dropped", arrived)
    # The tool never turns, so a turn in the world is a turn in the tool.
    turn = float(angle_between(gripped_poses[arrived[0]], world.pose(arrived[0])))
    return Carried("steady" if turn < STEADY_TURN else "swung", arrived, turn)


def legs_of(grasp: Grasp) -> list[tuple[Array, Array, float]]:
    """The start, end and seconds of each straight move after the grip: the retreat, the rise and the move sideways."""
    retreat = grasp.retreat[:3, 3]
    above = np.array([*retreat[:2], max(retreat[2], HEIGHT)])
    return [
        (grasp.pose[:3, 3], retreat, RETREAT_TIME),
        (retreat, above, RISE_TIME),
        (above, above + SIDEWAYS, SIDEWAYS_TIME),
    ]


def overlaps_coming_in(world: RigidWorld, grasp: Grasp, limit: float) -> bool:
    """Whether the open tool would go over `limit` into an item, if nothing moved. If so, it is left there."""
    for distance in np.linspace(APPROACH_DISTANCE, 0, round(APPROACH_DISTANCE / OVERLAP_STRIDE) + 1):
        world.appear(shifted(grasp.pose, -distance * grasp.pose[:3, 2]), grasp.opening)
        if world.overlap_of_tool() > limit:
            return True
    return False


def _crashes_coming_in(world: RigidWorld, grasp: Grasp) -> bool:
    world.appear(grasp.pregrasp, grasp.opening)
    positions, velocities = straight_path(grasp.pregrasp[:3, 3], grasp.pose[:3, 3], APPROACH_TIME, TIME_STEP)
    for first in range(0, len(positions), STEPS_PER_READING):
        if world.force_on_tool() >= CRASH_FORCE:
            return True
        steps = slice(first, first + STEPS_PER_READING)
        world.follow(positions[steps], velocities[steps])
    return world.force_on_tool() >= CRASH_FORCE


def _keep_gripped(world: RigidWorld) -> None:
    """Floating items that are gripped get their weight. The rest go, or a nudged one might ride along."""
    world.let_fall(world.touched())
    for index in sorted(world.floating):
        world.remove(index)


def straight_path(start: Array, end: Array, seconds: float, time_step: float) -> tuple[Array, Array]:
    """The position and velocity at each step of a straight move with the least jerk."""
    time = np.linspace(0, 1, round(seconds / time_step) + 1)[1:, None]
    share = time**3 * (10 - 15 * time + 6 * time**2)
    rate = 30 * time**2 * (1 - time) ** 2 / seconds
    return start + share * (end - start), rate * (end - start)


def angle_between(first: Array, second: Array) -> Array:
    """Radians, for two poses or for N pairs of them."""
    return np.asarray(Rotation.from_matrix(first[..., :3, :3].swapaxes(-1, -2) @ second[..., :3, :3]).magnitude())
