"""Carrying out actions at 10 Hz, toward goals that come from a script or from the goal service."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from graspd.geometry import Array, make_pose
from graspd.values.actions import HOME, Action
from graspd.values.grippers import FRANKA_HAND
from graspd_sim.stacking.cell import CLOSED, OPEN, StackingCell

TRAVEL_HEIGHT = 0.19  # Of the TCP: a held block clears a stack of two.
STRIDE, CAREFUL_STRIDE, TURN = 0.03, 0.015, np.radians(12)  # In one frame.
LINED_UP, ARRIVED = 0.015, 0.004
MAX_FRAMES, GRIPPER_FRAMES = 60, 4


def perform(
    cell: StackingCell, actions: Sequence[Action], goal_of: Callable[[Action], Array]
) -> Iterator[tuple[Action, float]]:
    """After each frame, yields the action that it is part of and the gripper's signal."""
    signal = OPEN
    yield actions[0], signal
    for action, following in zip(actions, [*actions[1:], HOME], strict=True):
        for _ in range(MAX_FRAMES):
            setpoint, arrived = _toward(cell.setpoint, goal_of(action), action)
            cell.advance(setpoint)
            yield action, signal
            if arrived:
                break
        if action != HOME:
            signal = OPEN if action.onto else CLOSED
            cell.hand.drive_fingers(FRANKA_HAND.max_opening if action.onto else 0)
            for _ in range(GRIPPER_FRAMES):
                cell.advance(cell.setpoint)
                yield following, signal


def _toward(pose: Array, goal: Array, action: Action) -> tuple[Array, bool]:
    """Up, across, and down: along the approach to grab, and straight to place."""
    here, there = pose[:3, 3], goal[:3, 3]
    turn = Rotation.from_matrix(goal[:3, :3] @ pose[:3, :3].T).as_rotvec()
    down = goal[:3, 2] / min(goal[2, 2], -0.5) if action.block and not action.onto else np.array([0, 0, 1.0])
    off_line = np.linalg.norm((there + down * (here[2] - there[2]) - here)[:2])
    if off_line < LINED_UP and np.linalg.norm(turn) < TURN:
        aim, stride = there, CAREFUL_STRIDE
    elif here[2] < TRAVEL_HEIGHT - 0.02 and off_line > 2 * LINED_UP:
        aim, stride, turn = np.array([*here[:2], TRAVEL_HEIGHT]), STRIDE, 0 * turn
    else:
        aim, stride = there + down * max(min(here[2], TRAVEL_HEIGHT) - there[2], 0), STRIDE
    distance, angle = float(np.linalg.norm(aim - here)), float(np.linalg.norm(turn))
    rotation = Rotation.from_rotvec(turn * min(1, TURN / max(angle, 1e-9))).as_matrix() @ pose[:3, :3]
    arrived = aim is there and distance < ARRIVED
    return make_pose(rotation, here + (aim - here) * min(1, stride / max(distance, 1e-9))), bool(arrived)
