"""The paper's search, over position and yaw: a few objects at a time, the highest first, until one will do."""

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.cem import Schedule, refine, stepped
from graspd_models.grasp.space import Space

SCHEDULE = Schedule(rounds=3, samples=100, elites=10, spread=(0.02, 0.02, 0.02, 0, 0, 1.2))  # The paper's counts.
GOOD_ENOUGH, OBJECTS_AT_ONCE = 0.9, 4


def search_from_above(space: Space, rng: Generator) -> Candidates:
    """Every candidate that was scored."""
    heights = space.around.clouds[space.targets, 2].max(1)
    order = space.targets[np.lexsort((-heights, np.isin(space.targets, space.failed_objects)))]
    found = []
    for first in range(0, len(order), OBJECTS_AT_ONCE):
        found.append(_onto(order[first : first + OBJECTS_AT_ONCE], space, rng))
        if _is_done(found[-1], space):
            break
    return Candidates.joined(found)


def _onto(objects: Array, space: Space, rng: Generator) -> Candidates:
    seeds = np.tile(np.diag([1.0, -1, -1, 1]), (len(objects), 1, 1))
    seeds[:, :3, 3] = space.around.clouds[objects].mean(2)
    found = []

    def value_of(steps: Array) -> Array:
        scored, values = space.evaluate(stepped(seeds, steps), objects, np.zeros(steps.shape[:2]))
        found.append(scored)
        return values

    for _ in refine(np.full(len(objects), -np.inf), value_of, SCHEDULE, rng):
        if _is_done(found[-1], space):
            break
    return Candidates.joined(found)


def _is_done(found: Candidates, space: Space) -> bool:
    enough = max(GOOD_ENOUGH, space.search.options.min_score)
    return bool((found.scores >= enough).any()) or space.search.deadline.is_near()
