"""A cheap stand-in for a full attempt, for labelling many grasps on one scene."""

from typing import NamedTuple

import numpy as np

from graspd.geometry import Array, shifted
from graspd_sim.physics.hand import PREGRASP_DISTANCE, FloatingHand, retreat_direction

CLOSING_STRIDES, LIFT_STRIDES, STEPS_PER_STRIDE = 7, 12, 4
CLOSED = 0.0004  # The fingers have stopped if they move less than this in a stride.
LIFT = 0.04
MAX_SLIP = 0.006  # An object that lags the hand by more is on its way out.
TOUCH = 0.0009  # PyBullet reports a contact this far off, and that stops a full attempt.
ROOMY = 0.006
NEIGHBOURHOOD = 0.02


class Lift(NamedTuple):
    lifted: int | None = None
    """The object that rose, if exactly one did."""
    slip: float = LIFT
    """How far it lagged the hand."""


class QuickAttempts:
    def __init__(self, hand: FloatingHand) -> None:
        self.hand, self.world = hand, hand.world
        self.fixed = [
            body for body in map(self._body, range(self.world.call("getNumBodies"))) if body not in self.world.objects
        ]
        self.resting = {body: self.world.call("getBasePositionAndOrientation", body) for body in self.world.objects}
        self.neighbours = {body: self._near(body, self.world.objects, NEIGHBOURHOOD) for body in self.world.objects}
        self._disturbed = False
        hand.appear(shifted(np.eye(4), np.array([0, 0, 2.0])), 0)

    def clearance(self, pose: Array, opening: float) -> float:
        """The least distance to anything on the way in, up to ROOMY. Under TOUCH, a full attempt would have stopped."""
        least = ROOMY
        self._restore()
        for back in (0, 0.02, PREGRASP_DISTANCE):
            self.hand.place(shifted(pose, -back * pose[:3, 2]), opening)
            for other in self.world.objects + self.fixed:
                least = min([least, *(p[8] for p in self.world.call("getClosestPoints", self.hand.body, other, least))])
            if least < 0:
                break
        return least

    def lift(self, pose: Array, opening: float) -> Lift:
        """Close on whatever is there, and draw back. It costs ten times as much as `clearance`."""
        hand, world = self.hand, self.world
        self._restore()
        self._disturbed = True
        hand.teleport(pose, opening)
        near = self._near(hand.body, world.objects, NEIGHBOURHOOD)
        involved = set(near).union(*(self.neighbours[body] for body in near))
        for body in self.resting.keys() - involved:  # In free fall, far away, they cost little.
            world.call("resetBasePositionAndOrientation", body, (10 + body, 0, 5), (0, 0, 0, 1))
        hand.drive_fingers(0)
        for _ in range(CLOSING_STRIDES):
            world.step(STEPS_PER_STRIDE)
            if opening - (opening := hand.opening()) < CLOSED:
                break
        direction = retreat_direction(pose)
        before = {body: self._at_tcp(body, pose) for body in near}
        for stride in range(1, LIFT_STRIDES + 1):
            hand.pull_to(pose[:3, 3] + direction * LIFT * min(stride / (LIFT_STRIDES - 2), 1))
            world.step(STEPS_PER_STRIDE)
        held = set(hand.touching()) & before.keys()
        slips = {body: LIFT - (world.pose(body) @ before[body] - pose[:, 3])[:3] @ direction for body in held}
        rose = [body for body, slip in slips.items() if slip < MAX_SLIP]
        return Lift(rose[0] if len(rose) == 1 else None, min([LIFT, *slips.values()]))

    def _restore(self) -> None:
        for body, resting in self.resting.items() if self._disturbed else ():
            self.world.call("resetBasePositionAndOrientation", body, *resting)
        self._disturbed = False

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
