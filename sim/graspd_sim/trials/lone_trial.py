"""One grasp on one item, with no others there. It costs a tenth of a whole trial, and measures the grip's reserve too.

The hand stays still. The item is gripped while it is weightless, and then gravity plays the part of the carry.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import cos, hypot
from typing import Literal, NamedTuple

import mujoco
import numpy as np

from graspd.geometry import Array
from graspd.values.grippers import Gripper
from graspd.values.plan import Grasp
from graspd_sim.physics.carry import STEADY_TURN
from graspd_sim.physics.items import Item
from graspd_sim.physics.jaws import STALLED_SPEED, Jaws
from graspd_sim.physics.rigid_world import FIXED, FRICTION, RigidWorld
from graspd_sim.trials.conditions import Conditions, Heft
from graspd_sim.trials.mujoco_bench import TIME_STEP
from graspd_sim.trials.trial import CRASH_OVERLAP

LoneVerdict = Literal["steady", "swung", "dropped", "crashed"]

# What the item feels at the carry's worst moments, in m/s²: rising, setting off sideways, and stopping.
PULLS = np.array([(0, 0, -14.5), (-4.7, 0, -9.8), (4.7, 0, -9.8)])
PULL_TIME, LEAP = 0.6, 0.002  # Seconds that each lasts, and metres.
EVEN = 0.03  # Creep's speed changes by less than this share in a stride.
LOADS = 1.6 ** np.arange(8)  # Multiples of its weight.
STRIDE = 3  # Steps between looks.
LONGEST_PULL, LONGEST_CLOSING = 30, 60  # Strides.
SLIPPING, LEVER = 0.008, 0.02  # Metres a second, this far from its origin.
SHUT = 0.0006  # Metres between the pads.
FALLEN = 0.05
FURTHEST = 0.02  # The fingers skip up to this much of their way to the item.
USUAL_DENSITY = 500


class LoneTrial(NamedTuple):
    verdict: LoneVerdict
    reserve: float = 0.0
    """For a steady one: how many times its weight it bore without slipping."""


class LoneBench:
    def __init__(self, item: Item, pose: Array, gripper: Gripper, walls: Sequence[tuple[Array, Array]] = ()) -> None:
        self._mass, self._jaws = item.mass(USUAL_DENSITY), Jaws.of(gripper)
        self._world = world = RigidWorld([item], [self._mass], self._jaws, walls)
        world.model.opt.timestep = TIME_STEP
        world.model.opt.enableflags = 0  # A sleeping item would not feel gravity change.
        world.model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ISLAND
        world.place(0, pose)
        world.reweigh(0, np.zeros(3), FRICTION)
        self._centre, joint = world.model.body("item0").ipos, world.data.joint("item0")
        self._place, self._velocity, self._finger = joint.qpos, joint.qvel, world.data.joint("left")
        self._middle, self._resting = self._centre.copy(), self._place.copy()
        self._fixed = np.flatnonzero(world.model.geom_contype == FIXED)

    def try_grasp(self, grasp: Grasp, heft: Heft, met: Conditions) -> LoneTrial:
        """Of `met`, only the pads' frictions count."""
        self._centre[:], self._place[:] = self._middle + heft.off_centre, self._resting
        self._jaws.set_pads(self._world, met.pad_friction, met.twisting_friction)
        if not self._grip(grasp):
            return LoneTrial("crashed")
        # More gravity is the same as more mass, and needs no new model.
        pulls, gripped = PULLS * heft.mass / self._mass, self._place.copy()
        for pull in pulls:
            if (verdict := self._bear(pull, gripped)) != "steady":
                return LoneTrial(verdict)
        return LoneTrial("steady", self._reserve(pulls[-1]))

    def _grip(self, grasp: Grasp) -> bool:
        """False if the hand is inside the item. The table and walls are there only while the fingers close."""
        world, is_solid = self._world, self._world.model.geom_contype
        world.data.qvel[:] = is_solid[self._fixed] = 0
        gap = world.clearance_at(grasp.pose, grasp.opening, FURTHEST)
        if gap < -CRASH_OVERLAP:
            return False
        is_solid[self._fixed] = FIXED
        self._jaws.open(world, grasp.opening - 2 * max(gap, 0))
        self._jaws.close(world)
        for _ in range(LONGEST_CLOSING):
            self._stride(np.zeros(3))
            if abs(self._finger.qvel[0]) < STALLED_SPEED:
                break
        is_solid[self._fixed] = 0
        return True

    def _bear(self, pull: Array, gripped: Array) -> LoneVerdict:
        """A wedge creeps out of a grip too slowly to be worth watching, so creep is skipped through in leaps."""
        world, remaining, speed = self._world, PULL_TIME, SLIPPING
        for _ in range(LONGEST_PULL):
            self._stride(pull)
            if self._finger.qpos[0] < SHUT / 2 or gripped[2] - self._place[2] > FALLEN:
                return "dropped"
            if abs(self._place[3:] @ gripped[3:]) < cos(STEADY_TURN / 2):
                return "swung"
            before, speed = speed, self._speed()
            if speed * remaining < LEAP / 4 and speed < SLIPPING:
                break
            if speed < SLIPPING and abs(speed - before) < EVEN * speed:
                seconds = min(LEAP / speed, remaining)
                mujoco.mj_integratePos(world.model, world.data.qpos, world.data.qvel, seconds)
                remaining, speed = remaining - seconds, SLIPPING
        return "steady"

    def _reserve(self, pull: Array) -> float:
        for borne, load in pairwise(LOADS):
            self._stride(load * pull)
            if self._speed() > SLIPPING:
                return float(borne)
        return float(LOADS[-1])

    def _stride(self, gravity: Array) -> None:
        self._world.model.opt.gravity[:] = gravity
        mujoco.mj_step(self._world.model, self._world.data, STRIDE)

    def _speed(self) -> float:
        velocity = self._velocity.tolist()
        return hypot(*velocity[:3]) + LEVER * hypot(*velocity[3:])
