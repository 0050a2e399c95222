"""A whole `Robot`, to copy: put your own arm's driver in the place of `Panda`."""

from dataclasses import dataclass

from graspd import Grasp
from graspd.exports import flange_pose, twin
from graspd.geometry import Array, shifted
from graspd_sim.robots.panda import Panda

NEAR_OBJECTS = 0.12  # Metres a second.
EMPTY = 0.002  # Fingers that close further than this hold nothing.


@dataclass(frozen=True)
class TrayRobot:
    """Poses are the flange's."""

    arm: Panda
    home: Array
    """Where it waits while the camera looks. It travels at this height, over everything on the table."""
    over_tray: Array

    def pick(self, grasp: Grasp) -> bool:
        # Of the grasp and its half turn, take the one that twists the wrist less.
        grasp = max(grasp, twin(grasp), key=lambda each: flange_pose(each)[:3, 0] @ self.home[:3, 0])
        pregrasp, retreat = flange_pose(grasp, "pregrasp"), flange_pose(grasp, "retreat")
        self.arm.set_fingers(grasp.opening)
        if self.arm.move_straight(self._above(pregrasp)) and self.arm.move_straight(pregrasp):
            self.arm.move_straight(flange_pose(grasp), NEAR_OBJECTS)
            self.arm.set_fingers(0)
            self.arm.move_straight(retreat, NEAR_OBJECTS)
        else:
            self.arm.set_fingers(0)
        self.arm.move_straight(self._above(self.arm.world_from_flange()))
        if self.arm.opening() > EMPTY:
            self.arm.move_straight(self.over_tray)
        delivered = self.arm.opening() > EMPTY
        self.arm.set_fingers(grasp.gripper.max_opening)
        self.arm.move_straight(self.home)
        return delivered

    def _above(self, pose: Array) -> Array:
        return shifted(pose, (0, 0, max(self.home[2, 3] - pose[2, 3], 0)))
