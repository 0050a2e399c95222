"""A cheap stand-in for a full attempt, for labelling many grasps on one scene."""

import numpy as np

from graspd.geometry import Array
from graspd_sim.hand import PREGRASP_DISTANCE, FloatingHand, retreat_direction, shifted

CLOSING_STEPS, LIFT_STRIDES, STEPS_PER_STRIDE = 26, 16, 4
LIFT = 0.04
MAX_SLIP = 0.006  # An object that lags the hand by more is on its way out.
TOUCH = 0.0008  # PyBullet reports a contact this far off, and that stops a full attempt.
NEIGHBOURHOOD = 0.02


class QuickAttempts:
    def __init__(self, hand: FloatingHand) -> None:
        self.hand, self.world = hand, hand.world
        self.fixed = [
            body for body in map(self._body, range(self.world.call("getNumBodies"))) if body not in self.world.objects
        ]
        self.resting = {body: self.world.call("getBasePositionAndOrientation", body) for body in self.world.objects}
        self.neighbours = {body: self._near(body, self.world.objects, NEIGHBOURHOOD) for body in self.world.objects}
        hand.appear(shifted(np.eye(4), np.array([0, 0, 2.0])), 0)

    def run(self, pose: Array, opening: float) -> tuple[bool, bool]:
        """Whether the hand arrives untouched, and whether exactly one object then rises with it."""
        hand, world = self.hand, self.world
        for body, resting in self.resting.items():
            world.call("resetBasePositionAndOrientation", body, *resting)
        for back in (PREGRASP_DISTANCE, 0.025, 0.01, 0):
            hand.teleport(shifted(pose, -back * pose[:3, 2]), opening)
            if self._near(hand.body, world.objects + self.fixed, TOUCH):
                return False, False
        near = self._near(hand.body, world.objects, NEIGHBOURHOOD)
        involved = set(near).union(*(self.neighbours[body] for body in near))
        for body in self.resting.keys() - involved:  # In free fall, far away, they cost nothing.
            world.call("resetBasePositionAndOrientation", body, (10 + body, 0, 5), (0, 0, 0, 1))
        hand.drive_fingers(0)
        world.step(CLOSING_STEPS)
        direction = retreat_direction(pose)
        before = {body: self._at_tcp(body, pose) for body in near}
        for stride in range(1, LIFT_STRIDES + 1):
            hand.pull_to(pose[:3, 3] + direction * LIFT * min(stride / (LIFT_STRIDES - 2), 1))
            world.step(STEPS_PER_STRIDE)
        held = set(hand.touching()) & before.keys()
        rose = [
            body for body in held if (world.pose(body) @ before[body] - pose[:, 3])[:3] @ direction > LIFT - MAX_SLIP
        ]
        return True, len(rose) == 1

    def _at_tcp(self, body: int, pose: Array) -> Array:
        """The TCP in the body's own frame. Following this point ignores the swing of an object held by one end."""
        point: Array = np.linalg.solve(self.world.pose(body), pose[:, 3])
        return point

    def _body(self, index: int) -> int:
        return int(self.world.call("getBodyUniqueId", index))

    def _near(self, body: int, others: list[int], distance: float) -> list[int]:
        return [
            other for other in others if other != body and self.world.call("getClosestPoints", body, other, distance)
        ]
