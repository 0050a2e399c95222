"""The cross-entropy method over poses, with one Gaussian around each seed so that distinct grasps stay distinct."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array

MIN_SPREAD = 0.3  # Of the first round's.
HINT_SPREAD = 0.25
_SKEWS = np.cross(np.eye(3), np.eye(3)[:, None]).reshape(3, 9)


class Schedule(NamedTuple):
    rounds: int
    samples: int
    elites: int
    spread: tuple[float, ...]
    """Of the first round's steps, in the grasp frame: x, y and z in metres, then radians about them."""
    scales: tuple[float, ...] = (1,)
    """Samples take these in turn."""


def refine(
    seed_values: Array,
    value_of: Callable[[Array], Array],
    schedule: Schedule,
    rng: Generator,
    hints: Array | None = None,
) -> Iterator[None]:
    """Climb from each of M seeds, pausing after each round. `value_of` maps M×S×6 steps from the seeds to M×S values,
    −inf for an impossible pose, and keeps whatever it wants of what it is shown. The first round's
    first H samples are about M×H×6 `hints`, and not about the seeds."""
    steps, values = np.zeros((len(seed_values), 1, 6)), seed_values[:, None]
    first, scales = np.array(schedule.spread), np.resize(schedule.scales, (schedule.samples, 1))
    mean, spread = steps, first
    for number in range(schedule.rounds):
        drawn = mean + spread * scales * rng.standard_normal((len(steps), schedule.samples, 6))
        if hints is not None and number == 0:
            drawn[:, : hints.shape[1]] = hints + HINT_SPREAD * drawn[:, : hints.shape[1]]
        steps, values = np.concatenate([steps, drawn], axis=1), np.concatenate([values, value_of(drawn)], axis=1)
        yield
        best = np.arange(len(steps))[:, None], np.argsort(-values, axis=1, kind="stable")[:, : schedule.elites]
        possible = np.isfinite(values[best])[..., None]
        count = possible.sum(1, keepdims=True)
        mean = (steps[best] * possible).sum(1, keepdims=True) / np.maximum(count, 1)
        variance = (np.square(steps[best] - mean) * possible).sum(1, keepdims=True) / np.maximum(count, 1)
        spread = np.where(count > 0, np.maximum(np.sqrt(variance), MIN_SPREAD * first), first)


def stepped(seeds: Array, steps: Array) -> Array:
    """M·S×4×4 float32 poses, from M seeds and M×S×6 steps in their own frames."""
    poses: Array = (seeds[:, None] @ small_motions(steps)).astype(np.float32)
    return poses.reshape(-1, 4, 4)


def small_motions(steps: Array) -> Array:
    """(..., 4, 4) poses from (..., 6) translations and rotation vectors, by the Cayley map."""
    half = steps[..., 3:] / 2
    skew = (half @ _SKEWS).reshape(*half.shape, 3)
    motions = np.zeros((*steps.shape[:-1], 4, 4))
    motions[..., :3, :3] = 2 * (skew + skew @ skew) / (1 + np.square(half).sum(-1))[..., None, None]
    motions[..., :3, 3] = steps[..., :3]
    return motions + np.eye(4)
