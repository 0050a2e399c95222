"""Which of a view's candidates are worth a label."""

import numpy as np
from numpy.random import Generator

from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.free_search import Effort
from graspd_models.grasp.planner import Planner
from graspd_models.grasp.space import Space

FAVOURITES, PICKS = 5, 90  # Each of two searches has its favourites.
LEAST_INTEREST = 0.08


def brief(effort: Effort) -> Effort:
    """Under hard conditions no score is high, and the search would go on."""
    return Effort(first_candidates=50, seeds=3, schedule=effort.schedule, beyond_bettering=0.995, good_enough=(0.5, 0))


def picks(planner: Planner, space: Space, rng: Generator) -> Candidates:
    """The searches' favourites, where the critic's mistakes matter most; then others, the likelier the more often."""
    on_any = planner.explore(space, rng)
    space.targets = rng.choice(space.targets, 1)  # The last object on a table is seldom the easiest one.
    on_one = planner.explore(space, rng)
    favourites = on_any.spread(on_any.scores, FAVOURITES) + on_one.distinct(on_one.scores, FAVOURITES)
    seen = on_any + on_one
    others = np.argsort(rng.exponential(size=len(seen)) / (seen.scores + LEAST_INTEREST))
    return (favourites[rng.permutation(len(favourites))] + seen[others])[:PICKS]
