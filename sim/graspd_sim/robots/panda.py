"""PyBullet's Franka Panda, behind the few commands that a real arm's driver has."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from graspd.geometry import Array, make_pose, pose_from
from graspd.values.arm import ArmModel
from graspd_sim.physics.hand import FINGER_FORCE, GEAR_FORCE
from graspd_sim.physics.world import TIME_STEP, World, pb, to_bullet

_JOINTS, _FLANGE, _FINGERS = list(range(7)), 7, [9, 10]
_READY = (0, -0.785, 0, -2.356, 0, 1.571, 0.785)
_TORQUES = (87, 87, 87, 87, 12, 12, 12)
SPEED, TURNING_SPEED, STEPS_PER_WAYPOINT = 0.3, 1.2, 6
ARRIVED = 0.003  # Metres, and about three times that in radians.


def _urdf() -> Path:
    import pybullet_data  # It comes with PyBullet, which may be absent.

    return Path(pybullet_data.getDataPath(), "franka_panda/panda.urdf")


@cache
def _model() -> ArmModel:
    return ArmModel.read(_urdf(), flange="panda_link8")


class Panda:
    """Poses are of the flange, link 8, in the world."""

    def __init__(self, world: World, base: Array) -> None:
        self.world, call = world, world.call
        self.model = replace(_model(), world_from_base=make_pose(np.eye(3), base))
        self.body = call("loadURDF", str(_urdf()), base, useFixedBase=True)
        low, high = np.array([call("getJointInfo", self.body, joint)[8:10] for joint in _JOINTS + _FINGERS]).T
        self._limits = {"lowerLimits": list(low), "upperLimits": list(high), "jointRanges": list(high - low)}
        for joint, angle in zip(_JOINTS, _READY, strict=True):
            call("resetJointState", self.body, joint, angle)
        left, right = _FINGERS
        gear = call("createConstraint", self.body, left, self.body, right, pb.JOINT_GEAR, *np.eye(3)[[0, 0, 0]])
        call("changeConstraint", gear, gearRatio=-1, erp=0.1, maxForce=GEAR_FORCE)
        self._drive(list(_READY))

    def world_from_flange(self) -> Array:
        position, quat_xyzw = self.world.call("getLinkState", self.body, _FLANGE, computeForwardKinematics=True)[4:6]
        return pose_from(position, quat_xyzw, "flange")

    def move_straight(self, goal: Array, speed: float = SPEED) -> bool:
        """Returns whether the flange arrived."""
        start = self.world_from_flange()
        ends, offset = Rotation.from_matrix([start[:3, :3], goal[:3, :3]]), goal[:3, 3] - start[:3, 3]
        seconds = max(np.linalg.norm(offset) / speed, (ends[0].inv() * ends[1]).magnitude() / TURNING_SPEED)
        shares = _eased(seconds)
        for share, rotation in zip(shares, Slerp((0, 1), ends)(shares).as_matrix(), strict=True):
            self._drive(self._solve(make_pose(rotation, start[:3, 3] + share * offset)))
            self.world.step(STEPS_PER_WAYPOINT)
        error = np.abs(self.world_from_flange() - goal)
        return bool(error[:3, 3].max() < ARRIVED and error.max() < 10 * ARRIVED)

    def joints(self) -> Array:
        return np.array([state[0] for state in self.world.call("getJointStates", self.body, _JOINTS)])

    def follow(self, rows: Array, speed: float = TURNING_SPEED) -> None:
        """From where it is through each row of joints, in straight lines, at up to `speed` radians a second."""
        rows = np.vstack([self.joints(), rows])
        marks = np.append(0, np.cumsum(np.abs(np.diff(rows, axis=0)).max(1)))
        for mark in marks[-1] * _eased(marks[-1] / speed):
            self._drive([float(np.interp(mark, marks, column)) for column in rows.T])
            self.world.step(STEPS_PER_WAYPOINT)

    def set_fingers(self, opening: float) -> None:
        for finger in _FINGERS:
            self.world.call(
                "setJointMotorControl2",
                self.body,
                finger,
                pb.POSITION_CONTROL,
                opening / 2,
                force=FINGER_FORCE,
                maxVelocity=0.1,
            )
        self.world.step(round(0.6 / TIME_STEP))

    def opening(self) -> float:
        return float(sum(state[0] for state in self.world.call("getJointStates", self.body, _FINGERS)))

    def _solve(self, pose: Array) -> list[float]:
        now = self.joints()
        angles = self.world.call(
            "calculateInverseKinematics",
            self.body,
            _FLANGE,
            *to_bullet(pose),
            restPoses=[*(now + 0.01 * (_READY - now)), 0, 0],
            maxNumIterations=40,
            residualThreshold=1e-6,
            **self._limits,
        )
        return list(angles[:7])

    def _drive(self, angles: list[float]) -> None:
        self.world.call(
            "setJointMotorControlArray",
            self.body,
            _JOINTS,
            pb.POSITION_CONTROL,
            angles,
            forces=_TORQUES,
            positionGains=[0.3] * 7,
        )


def _eased(seconds: float) -> Array:
    """The share of a move that is done at each waypoint. It eases in and out, then settles."""
    times = np.linspace(0, 1, 2 + int(1.5 * seconds / (TIME_STEP * STEPS_PER_WAYPOINT)))
    return np.append(times * times * (3 - 2 * times), np.ones(6))
