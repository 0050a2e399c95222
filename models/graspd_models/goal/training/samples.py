"""Frames of attempts as the goal network's batches: simulated ones under new light, or recorded ones."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from graspd.files.attempts import Attempt, goal_frames
from graspd.geometry import Array, invert
from graspd.values.actions import COLORS, Action
from graspd_models.goal.encodings import nearest_twin, shrink, tilt_of, vectors_of
from graspd_models.goal.training.network import SIZE
from graspd_models.training.replay import Sample
from graspd_sim.stacking.camera import StackingCamera
from graspd_sim.stacking.cell import HOME_POSE, State, random_bin, yawed
from graspd_sim.stacking.script import Run as ScriptedRun

FRAMES_PER_LOOK = 2


def simulated_samples(runs: Sequence[ScriptedRun], rng: Generator) -> list[Sample]:
    """The bin is moved and turned with all that happens in it, and the blocks change colours."""
    run, bin_pose, order = runs[int(rng.integers(len(runs)))], random_bin(rng), rng.permutation(len(COLORS))
    moved = bin_pose @ yawed(rng.integers(4) * np.pi / 2) @ invert(run.bin)
    renamed = {COLORS[old]: COLORS[new] for new, old in enumerate(order)}
    rows = [*order, *range(len(COLORS), run.states.things.shape[1])]
    camera, goals = StackingCamera(bin_pose, run.toys, rng), goal_frames(run.gripper)
    start = State(HOME_POSE, run.states.opening[0], moved @ run.states.things[0, rows])
    first, samples = camera.see(start)[0], []
    for frame in rng.integers(len(goals), size=FRAMES_PER_LOOK):
        block, onto = run.actions[goals[frame]]
        action = Action(block and renamed[block], tuple(map(renamed.__getitem__, onto)))
        state = State(moved @ run.states.hand[frame], run.states.opening[frame], moved @ run.states.things[frame, rows])
        goal = moved @ run.states.hand[goals[frame]] if block else HOME_POSE
        blocks = np.concatenate([start.things[: len(COLORS)], state.things[: len(COLORS)]])
        yaws = 4 * np.arctan2(blocks[:, 1, 0], blocks[:, 0, 0])
        truth = np.column_stack([blocks[:, :3, 3], np.cos(yaws), np.sin(yaws)]).astype(np.float32)
        samples.append(_sample(first, camera.see(state)[0], state.hand, action, goal) | {"blocks": truth})
    return samples


def recorded_samples(attempts: Sequence[Attempt], rng: Generator) -> list[Sample]:
    attempt = attempts[int(rng.integers(len(attempts)))]
    frames = rng.integers(len(attempt.goals), size=FRAMES_PER_LOOK).tolist()
    gain = rng.uniform(0.75, 1.2) * rng.uniform(0.93, 1.07, 3)
    first, *images = ((image * gain).clip(0, 255).astype(np.uint8) for image in attempt.images([0, *frames]))
    return [
        _sample(first, image, attempt.poses[frame], attempt.actions[frame], attempt.poses[attempt.goals[frame]])
        for frame, image in zip(frames, images, strict=True)
    ]


def _sample(first: Array, current: Array, hand: Array, action: Action, goal: Array) -> Sample:
    vectors, goal = vectors_of(hand, action), nearest_twin(goal, hand[:3, 1])
    return {
        "first": shrink(first, SIZE),
        "current": shrink(current, SIZE),
        "hand": vectors["hand"],
        "roles": vectors["roles"],
        "goal": np.array([*goal[:3, 3], np.arctan2(goal[1, 1], goal[0, 1]), tilt_of(goal), tilt_of(hand)], np.float32),
    }
