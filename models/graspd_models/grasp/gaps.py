"""Finding the one gap in a heap. Random poses almost never fit it, so those that nearly do are eased in."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.cem import Schedule, refine, stepped
from graspd_models.grasp.cone import aim
from graspd_models.grasp.space import Space

PROPOSALS, SEEDS, MOST_KEPT = 1200, 12, 100
SCHEDULE = Schedule(rounds=5, samples=20, elites=4, spread=(0.008, 0.002, 0.005, 0.15, 0.2, 0.15), scales=(1, 0.4))
SHALLOWER = 1.45  # A gap or a rim may take only the fingertips.
WORTH_TRYING = 0.004  # Metres short. The fingers may well fit at another opening.


def find_gaps(space: Space, rng: Generator) -> Candidates:
    """New candidates that pass every check, unscored."""
    proposals = space.propose(PROPOSALS, rng)
    drawn, metres = space.sieve.shortfalls(replace(proposals, standoffs=proposals.standoffs * SHALLOWER))
    if not len(drawn):
        return drawn
    seeds = replace(drawn, scores=-metres).distinct(-metres, SEEDS)
    close = [drawn.where(metres < WORTH_TRYING)]

    def value_of(steps: Array) -> Array:
        poses, offsets = stepped(seeds.poses, steps), seeds.offsets[:, None] + steps[..., 1]
        aim(poses, space.cone)
        tried = Candidates.at(poses, seeds.objects.repeat(SCHEDULE.samples), offsets.ravel())
        seated, metres = space.sieve.shortfalls(tried)
        close.append(seated.where(metres < WORTH_TRYING))
        values = np.full(len(poses), -np.inf)
        values[seated.rows] = -metres
        return values.reshape(offsets.shape)

    for _ in refine(seeds.scores, value_of, SCHEDULE, rng):
        if space.search.deadline.is_near():
            break
    best = Candidates.joined(close)
    best = best[rng.permutation(len(best))[: 2 * MOST_KEPT]]
    return space.sieve.all(Candidates.at(best.poses, best.objects, best.offsets))[:MOST_KEPT]
