"""The cross-entropy method over poses, with one Gaussian around each seed so that distinct grasps stay distinct."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array

ROUNDS, SAMPLES, ELITES = 2, 28, 5
FIRST_SPREAD = np.array([0.008, 0.002, 0.005, 0.16, 0.2, 0.14])  # x, y, z in metres, then radians about them.
SCALES = np.resize([1, 1, 0.3], (SAMPLES, 1))  # Some steps are short, or none would stay inside a tight fit.
MIN_SPREAD = 0.3 * FIRST_SPREAD


def refine(seeds: Array, seed_values: Array, value_of: Callable[[Array, Array], Array], rng: Generator) -> None:
    """Climb from each of M×4×4 `seeds`. `value_of(poses, seed_indices)` gives −inf for an impossible pose, and keeps
    whatever it wants of the poses that it is shown."""
    count = len(seeds)
    steps, values = np.zeros((count, 1, 6)), seed_values[:, None]
    mean, spread = steps, FIRST_SPREAD
    for _ in range(ROUNDS):
        drawn = mean + spread * SCALES * rng.standard_normal((count, SAMPLES, 6))
        poses = (seeds[:, None] @ small_motions(drawn)).astype(np.float32).reshape(-1, 4, 4)
        steps = np.concatenate([steps, drawn], axis=1)
        values = np.concatenate(
            [values, value_of(poses, np.repeat(np.arange(count), SAMPLES)).reshape(count, SAMPLES)], axis=1
        )
        best = np.argsort(-values, axis=1, kind="stable")[:, :ELITES]
        elites = np.take_along_axis(steps, best[..., None], axis=1)
        possible = np.isfinite(np.take_along_axis(values, best, axis=1))[..., None]
        mean = elites.mean(1, keepdims=True, where=possible)
        spread = np.maximum(elites.std(1, keepdims=True, where=possible), MIN_SPREAD)


def small_motions(steps: Array) -> Array:
    """(..., 4, 4) poses from (..., 6) translations and rotation vectors, by the Cayley map."""
    half = steps[..., 3:] / 2
    skew = np.cross(np.eye(3), half[..., None, :])
    motions = np.zeros((*steps.shape[:-1], 4, 4))
    motions[..., :3, :3] = 2 * (skew + skew @ skew) / (1 + np.square(half).sum(-1))[..., None, None]
    motions[..., :3, 3] = steps[..., :3]
    return motions + np.eye(4)
