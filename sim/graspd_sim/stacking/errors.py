"""How far a goal pose is from the true one."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from graspd.files.attempts import goal_frames
from graspd.geometry import Array
from graspd.values.actions import HOME
from graspd_sim.physics.world import World
from graspd_sim.stacking.camera import StackingCamera
from graspd_sim.stacking.cell import State, yawed
from graspd_sim.stacking.closed_loop import Predict
from graspd_sim.stacking.script import scripted_run

TIMES_PER_ATTEMPT = 12
_QUARTER_TURNS = np.array([yawed(turns * np.pi / 2)[:3, :3] for turns in range(4)])
_TWINS = np.array([np.eye(3), np.diag([-1, -1, 1])])


def angle_between(predicted: Array, true: Array) -> Array:
    """Radians, for (..., 3, 3) rotations. Grasps of a cube that differ by quarter turns about the vertical, or by a
    half turn about the approach, are one."""
    same = _QUARTER_TURNS[:, None] @ true[..., None, None, :, :] @ _TWINS
    traces = (same * predicted[..., None, None, :, :]).sum((-1, -2)).max((-1, -2))
    angles: Array = np.arccos(((traces - 1) / 2).clip(-1, 1))
    return angles


class Miss(NamedTuple):
    metres: float
    radians: float
    is_first: bool
    """At an action's first frame, not a random one."""


def pose_errors(predicted: Array, true: Array) -> tuple[float, float]:
    return float(np.linalg.norm((predicted - true)[:3, 3])), float(angle_between(predicted[:3, :3], true[:3, :3]))


def scripted_errors(world: World, predict: Predict, toys: bool, rng: Generator) -> list[Miss]:
    """On one new, successful attempt of the script: at uniformly random times, and as each action begins."""
    while not (run := scripted_run(world, rng, toys)).succeeded:
        pass
    camera, goals = StackingCamera(run.bin, run.toys, rng), goal_frames(run.gripper)
    states = [State(*state) for state in zip(*run.states, strict=True)]
    frames = np.flatnonzero([run.actions[goal] != HOME for goal in goals])
    first, firsts, misses = camera.see(states[0])[0], np.unique(goals[frames], return_index=True)[1], []
    for index, frame in enumerate([*rng.choice(frames, TIMES_PER_ATTEMPT), *firsts]):
        goal = predict(first, camera.see(states[frame])[0], states[frame].hand, run.actions[goals[frame]].name)
        misses.append(Miss(*pose_errors(goal, states[goals[frame]].hand), index >= TIMES_PER_ATTEMPT))
    return misses
