"""Compiling the arm's kernels before a request has one."""

import numpy as np

from graspd.values.arm import ArmModel, Joint
from graspd.values.grippers import FRANKA_HAND
from graspd.values.options import PlanOptions
from graspd_models.arm.in_picture import pixels_of_arm
from graspd_models.arm.moves import MOST_ROWS, can_stand, find_path, steer
from graspd_models.arm.rigging import rig_of
from graspd_models.arm.ways import Ways
from graspd_models.collision.surroundings import Surroundings
from graspd_models.scene.scan import Detected, Labelled

TURNTABLE = ArmModel(
    [Joint("turn", np.eye(4), -1, 1)], np.eye(4), [np.full((1, 4), 0.1)] * 2, np.zeros((2, 2)), np.eye(4)
)
OPTIONS = PlanOptions(arm=TURNTABLE, joints=np.zeros(1))


def compile_masking(view: Labelled) -> None:
    pixels_of_arm(Detected(*view, np.zeros(3)), OPTIONS, np.eye(4))


def compile_moves(around: Surroundings) -> None:
    tool, poses = FRANKA_HAND.solid.envelope, np.diag([1, -1, -1, 1]).astype(np.float32)[None]
    rig = rig_of(TURNTABLE, OPTIONS, FRANKA_HAND, around, np.ones(3), np.array([0, 0, -1.0]))
    ways, way = Ways(around, rig.solids, steep=-0.5), np.diag([0, 0, 1.0])
    list(ways.of(poses[0], tool.astype(np.float32), 0))
    ways.has_room(poses[0], tool.astype(np.float32), 0, way, is_loaded=True)
    find_path(rig, poses[0], way, way, np.empty((2 * MOST_ROWS, 1)))
    can_stand(rig, poses, True)
    steer(rig, poses)
