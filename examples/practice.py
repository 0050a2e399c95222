"""A simulated camera and arm to follow docs/first-pick.md with, given to the commands just as your own would be.

The world is the arm's base, which stands on the table. The camera is where `graspd calibrate --source sim` has it,
and like a driver it gives frames with no pose.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from graspd import Camera, Grasp
from graspd.geometry import make_pose, shifted
from graspd_sim.cell import BASE, Cell
from graspd_sim.physics.world import World
from graspd_sim.sensors.board_views import TRUE_POSES

BLOCK_SIDE, BLOCK_PLACE = 0.04, (0.62, -0.15)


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
    def pick(self, grasp: Grasp) -> bool:
        """The simulator's own origin is not at the base."""
        return _shared_cell().robot.pick(replace(grasp, pose=shifted(grasp.pose, BASE)))


def _new_cell() -> Cell:
    return Cell(World(), "packed", objects=3, seed=0, world_from_camera=shifted(TRUE_POSES["fixed"], BASE))


_shared_cell = cache(_new_cell)
