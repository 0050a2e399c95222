"""Trials in PyBullet."""

from collections.abc import Iterable, Sequence

import numpy as np

from graspd.geometry import Array, make_pose
from graspd.values.grippers import Gripper
from graspd_sim.physics.carry import straight_path
from graspd_sim.physics.hand import FloatingHand
from graspd_sim.physics.world import TIME_STEP, World
from graspd_sim.scenes.layouts import Layout, set_table
from graspd_sim.trials.conditions import Conditions, Heft
from graspd_sim.trials.trial import ROOMY

CLOSING_STRIDES, STEPS_PER_STRIDE = 30, 4
CLOSED = 0.0001  # Metres. The fingers have stopped if they move less than this in a stride.
MARGINS = 0.002  # It grows the hand and the item by a millimetre each.
_AWAY = np.array([0, 0, 20.0])


class BulletBench:
    """A `Bench`. With its own weights, the layout settles again: see `item_poses`."""

    def __init__(
        self, world: World, layout: Layout, hefts: Sequence[Heft], gripper: Gripper, conditions: Conditions
    ) -> None:
        self._world, origins = world, []
        set_table(world, layout.walls)
        self._fixed = [world.call("getBodyUniqueId", index) for index in range(world.call("getNumBodies"))]
        for placed, heft in zip(layout.objects, hefts, strict=True):
            urdf = world.object_urdf(placed.seed, heft.off_centre / placed.scale)
            body = world.add_object(urdf, placed.pose, placed.scale)
            # It multiplies the two sides' frictions.
            world.call("changeDynamics", body, -1, mass=heft.mass, lateralFriction=heft.friction)
            origins.append(make_pose(np.eye(3), -heft.off_centre))
        world.settle()
        self._at_rest = self.poses()
        self.item_poses = list(self._at_rest @ origins)
        self._conditions, self._frictions = conditions, [heft.friction for heft in hefts]
        self._hand = FloatingHand.generated(world, gripper)
        self._hand.finger_force = conditions.grip_force
        self._hand.appear(make_pose(np.eye(3), _AWAY), 0)

    def restore(self) -> None:
        for body, pose in zip(self._world.objects, self._at_rest, strict=True):
            self._world.place(body, pose)

    def poses(self) -> Array:
        return np.array([self._world.pose(body) for body in self._world.objects])

    def clearance(self, pose: Array, opening: float) -> float:
        self._hand.place(pose, opening)
        least = ROOMY - MARGINS
        for other in self._world.objects + self._fixed:
            points = self._world.call("getClosestPoints", self._hand.body, other, max(least, 0))
            least = min([least, *(point[8] for point in points)])
        return least + MARGINS

    def grip(self, pose: Array, opening: float) -> None:
        nearest = int(np.linalg.norm(self._at_rest[:, :3, 3] - pose[:3, 3], axis=1).argmin())
        self._set_pads(self._frictions[nearest])
        self._hand.teleport(pose, opening)
        self._hand.drive_fingers(0)
        for _ in range(CLOSING_STRIDES):
            self._world.step(STEPS_PER_STRIDE)
            if opening - (opening := self._hand.opening()) < CLOSED:
                break
        for index in self._touched()[:1]:
            self._set_pads(self._frictions[index])
        self._world.step(2 * STEPS_PER_STRIDE)

    def move(self, start: Array, end: Array, seconds: float) -> None:
        for position in straight_path(start, end, seconds, TIME_STEP)[0]:
            self._hand.pull_to(position)
            self._world.step()

    def set_aside(self, indices: Iterable[int]) -> None:
        for index in indices:  # In free fall, far away, they cost little.
            self._world.place(self._world.objects[index], make_pose(np.eye(3), (10 + index, 0, 5)))

    def _touched(self) -> list[int]:
        bodies = self._world.objects
        return [bodies.index(body) for body in self._hand.touching() if body in bodies]

    def _set_pads(self, items_friction: float) -> None:
        """So that its product with the item's is the pads' friction."""
        conditions = self._conditions
        self._hand.set_pads(conditions.pad_friction / items_friction, conditions.twisting_friction / items_friction)
