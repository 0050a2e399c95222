"""A simulated camera and arm to follow docs/first-pick.md with, given to the commands just as your own would be.

The world is the arm's base, which stands on the table. The camera is where `graspd calibrate --source sim` has it,
and like a driver it gives frames with no pose.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from graspd import Camera, Grasp
from graspd.exports import flange_pose, twin
from graspd.geometry import Array, make_pose, shifted
from graspd_sim.cell import BASE, Cell
from graspd_sim.physics.world import World
from graspd_sim.sensors.board_views import TRUE_POSES

BLOCK_SIDE, BLOCK_PLACE = 0.04, (0.62, -0.15)
NEAR_OBJECTS = 0.12  # Metres a second.


def camera() -> Camera:
    """It sees three objects on the table."""
    return _shared_cell()


def block() -> Camera:
    """The same camera, with one block on the table in their place."""
    cell = _new_cell()
    for body in cell.world.objects.copy():
        cell.world.remove(body)
    middle = BASE + np.array([*BLOCK_PLACE, BLOCK_SIDE / 2])
    cell.world.add_block([BLOCK_SIDE] * 3, make_pose(np.eye(3), middle), (0.9, 0.3, 0.2))
    return cell


class Arm:
    """It is sent poses, and works out its own joints. sim/graspd_sim/tray_robot.py follows graspd's instead."""

    def pick(self, grasp: Grasp) -> bool:
        robot = _shared_cell().robot
        arm, home = robot.arm, robot.arm.world_from_flange()
        grasp = replace(grasp, pose=shifted(grasp.pose, BASE))  # The simulator's own origin is not at the base.
        # Of the grasp and its half turn, take the one that twists the wrist less.
        grasp = max(grasp, twin(grasp), key=lambda each: flange_pose(each)[:3, 0] @ home[:3, 0])
        pregrasp, retreat = flange_pose(grasp, "pregrasp"), flange_pose(grasp, "retreat")
        arm.set_fingers(grasp.opening)
        if arm.move_straight(_level_with(home, pregrasp)) and arm.move_straight(pregrasp):
            arm.move_straight(flange_pose(grasp), NEAR_OBJECTS)
        arm.set_fingers(0)
        arm.move_straight(retreat, NEAR_OBJECTS)
        arm.move_straight(_level_with(home, retreat))
        return robot.deliver(grasp)


def _level_with(home: Array, pose: Array) -> Array:
    return shifted(pose, (0, 0, max(home[2, 3] - pose[2, 3], 0)))


def _new_cell() -> Cell:
    return Cell(World(), "packed", objects=3, seed=0, world_from_camera=shifted(TRUE_POSES["fixed"], BASE))


_shared_cell = cache(_new_cell)
