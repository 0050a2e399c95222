"""Trials in MuJoCo."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace

import mujoco
import numpy as np

from graspd.geometry import Array
from graspd.values.grippers import Gripper
from graspd_sim.physics.carry import straight_path
from graspd_sim.physics.jaws import Jaws
from graspd_sim.physics.rigid_world import RigidWorld
from graspd_sim.scenes.layouts import Layout
from graspd_sim.trials.conditions import Conditions, Heft
from graspd_sim.trials.trial import ROOMY

TIME_STEP = 0.0025  # The longest at which contacts are as stiff as in the carry.
SETTLINGS = 4


class MujocoBench:
    """A `Bench`. The layout came to rest in another engine, so it settles again: see `item_poses`."""

    def __init__(self, layout: Layout, hefts: Sequence[Heft], gripper: Gripper, conditions: Conditions) -> None:
        grip = replace(gripper, grip_force=conditions.grip_force)
        jaws = replace(
            Jaws.of(grip), pad_friction=conditions.pad_friction, twisting_friction=conditions.twisting_friction
        )
        items = [placed.item for placed in layout.objects]
        self._world = world = RigidWorld(items, [heft.mass for heft in hefts], jaws, layout.walls)
        world.model.opt.timestep = TIME_STEP
        for index, (placed, heft) in enumerate(zip(layout.objects, hefts, strict=True)):
            world.reweigh(index, heft.off_centre, heft.friction)
            world.place(index, placed.pose)
        for _ in range(SETTLINGS):
            world.settle(0.5)
            world.data.qvel[:] = 0  # Nothing else stops a round thing, which would be gone before the hand came.
        self._at_rest = copy(world.data)
        self.item_poses = [world.pose(index) for index in range(len(items))]

    def restore(self) -> None:
        for index in set(range(len(self.item_poses))) - self._world.present:
            self._world.place(index, self.item_poses[index])
        mujoco.mj_copyData(self._world.data, self._world.model, self._at_rest)

    def poses(self) -> Array:
        poses = np.array([self._world.pose(index) for index in range(len(self.item_poses))])
        poses[:, :3, 3] = [self._world.centre(index) for index in range(len(poses))]
        return poses

    def clearance(self, pose: Array, opening: float) -> float:
        return self._world.clearance_at(pose, opening, ROOMY)

    def grip(self, pose: Array, opening: float) -> None:
        self._world.appear(pose, opening)
        self._world.tool.grip(self._world)

    def move(self, start: Array, end: Array, seconds: float) -> None:
        self._world.follow(*straight_path(start, end, seconds, TIME_STEP))

    def set_aside(self, indices: Iterable[int]) -> None:
        for index in indices:
            self._world.remove(index)
