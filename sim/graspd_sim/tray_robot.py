"""A whole `Robot`, to copy: put your own arm's driver in the place of `Panda`. Plan with `arm=`."""

from dataclasses import dataclass

from graspd import Grasp, InvalidInput
from graspd.geometry import Array
from graspd.values.effectors import find_fingers
from graspd_sim.robots.panda import Panda

NEAR_OBJECTS = 0.5  # Radians a second.
EMPTY = 0.002  # Fingers that close further than this hold nothing.


@dataclass(frozen=True)
class TrayRobot:
    """Its own two postures are high enough for it to move straight between them and any path's ends."""

    arm: Panda
    home: Array
    """The joints at which it waits while the camera looks."""
    over_tray: Array

    def joints(self) -> Array:
        return self.arm.joints()

    def pick(self, grasp: Grasp) -> bool:
        if grasp.joints is None:
            raise InvalidInput("grasp: it has no joints; plan with arm")
        find_fingers(grasp.gripper)  # A cup's grasp is refused before the arm moves.
        self.arm.set_fingers(grasp.opening)
        self.arm.follow(grasp.joints[:1])
        self.arm.follow(grasp.joints[: grasp.closes_at + 1], NEAR_OBJECTS)
        self.arm.set_fingers(0)
        self.arm.follow(grasp.joints[grasp.closes_at :], NEAR_OBJECTS)
        return self.deliver(grasp)

    def deliver(self, grasp: Grasp) -> bool:
        """Drop whatever is held into the tray, and go home."""
        hand = find_fingers(grasp.gripper)
        if self.arm.opening() > EMPTY:
            self.arm.follow(self.over_tray[None])
        delivered = self.arm.opening() > EMPTY
        self.arm.set_fingers(hand.max_opening)
        self.arm.follow(self.home[None])
        return delivered
