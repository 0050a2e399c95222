"""The scripted robot, which knows where the blocks are."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array, make_pose, shifted
from graspd.values.actions import COLORS, Action, stacking
from graspd_sim.physics.world import World
from graspd_sim.stacking.cell import BIN_HALF, BLOCK, HOME_POSE, WALL_GAP, StackingCell, State, Toy, yawed
from graspd_sim.stacking.motion import perform

MAX_TILT, TILT_NOISE = np.radians(20), np.radians(2)
GRIP_HEIGHT, DROP = 0.006, 0.003  # Over the block's middle; and over the stack.
WANDER = 0.02  # At first it aims this far off, as a learned controller does, so that its path gives less away.
NEAR_STACK = 0.2


class Run(NamedTuple):
    bin: Array
    toys: list[Toy]
    states: State
    actions: list[Action]
    gripper: Array
    succeeded: bool


def scripted_run(world: World, rng: Generator, toys: bool, held_out: bool = True) -> Run:
    cell, colors = StackingCell(world, rng, toys, held_out), random_stack(rng)
    goals: dict[Action, tuple[Array, Array]] = {}

    def goal_of(action: Action) -> Array:
        if action not in goals:
            goals[action] = _goal(cell, action, rng), rng.normal(0, WANDER, 3) * (1, 1, 0)
        goal, wander = goals[action]
        return shifted(goal, wander * np.clip((np.linalg.norm(cell.setpoint[:3, 3] - goal[:3, 3]) - 0.06) / 0.25, 0, 1))

    frames = [(cell.state(), *step) for step in perform(cell, stacking(colors), goal_of)]
    states, actions, gripper = zip(*frames, strict=True)
    stacked = State(*(np.array(values, np.float32) for values in zip(*states, strict=True)))
    return Run(cell.bin, cell.toys, stacked, list(actions), np.array(gripper), cell.is_stacked(colors))


def random_stack(rng: Generator) -> tuple[str, ...]:
    return tuple(COLORS[index] for index in rng.permutation(len(COLORS))[:3])


def _goal(cell: StackingCell, action: Action, rng: Generator) -> Array:
    if action.block is None:
        return HOME_POSE
    hand, block = cell.hand.pose(), cell.block(action.block)
    if action.onto:
        top = cell.block(action.onto[0])
        turn = yawed((_yaw(top) - _yaw(block) + np.pi / 4) % (np.pi / 2) - np.pi / 4)[:3, :3]
        return make_pose(turn @ hand[:3, :3], top[:3, 3] + (0, 0, BLOCK + DROP) + turn @ (hand - block)[:3, 3])
    # The palm is long, so it lies across the way to a stack. Otherwise the hand turns as little as it can.
    places = np.array([cell.block(color)[:3, 3] for color in COLORS]) - block[:3, 3]
    stacks = places[(places[:, 2] > BLOCK / 2) & (np.linalg.norm(places, axis=1) < NEAR_STACK)]
    wanted = np.cross(stacks[0], (0, 0, 1)) if len(stacks) else hand[:3, 1]
    closing = max(yawed(_yaw(block))[:3, :2].T, key=lambda axis: abs(axis @ wanted))
    closing = closing * np.copysign(1, closing @ hand[:3, 1])
    across = np.cross(closing, (0, 0, -1))
    # It leans away from the nearest wall.
    tilt = MAX_TILT * across @ (block - cell.bin)[:3, 3] / (BIN_HALF - WALL_GAP) + rng.normal(0, TILT_NOISE)
    tilt = np.clip(tilt, -MAX_TILT, MAX_TILT)
    approach = np.sin(tilt) * across + (0, 0, -np.cos(tilt))
    return make_pose(
        np.column_stack([np.cross(closing, approach), closing, approach]), block[:3, 3] - GRIP_HEIGHT * approach
    )


def _yaw(block: Array) -> float:
    """Of whichever axis is most level."""
    x, y, _ = block[:3, np.abs(block[2, :3]).argmin()]
    return float(np.arctan2(y, x))
