"""Which of a view's candidates are worth a label."""

import numpy as np
from numpy.random import Generator

from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.free_search import Effort
from graspd_models.grasp.planner import Planner
from graspd_models.grasp.space import Space

FAVOURITES, DOUBTFUL, OTHERS = 4, 6, 1  # Each of two searches has its favourites.
PLAYED = 2 * FAVOURITES + DOUBTFUL + OTHERS
MEASURED = 40  # With those for which only the cheap clearance is found.


def brief(effort: Effort) -> Effort:
    """Under hard conditions no score is high, and the search would go on."""
    return Effort(first_candidates=60, seeds=3, schedule=effort.schedule, beyond_bettering=0.995, good_enough=(0.7, 0))


def picks(planner: Planner, space: Space, rng: Generator) -> Candidates:
    """The search's favourites, where the critic's mistakes matter most; some that it is unsure of; and a few more."""
    on_any = planner.explore(space, rng)
    space.targets = rng.choice(space.targets, 1)  # The last object on a table is seldom the easiest one.
    on_one = planner.explore(space, rng)
    seen = on_any + on_one
    doubt = seen.scores**2 * (1 - seen.scores)
    doubtful = np.argsort(-doubt * rng.random(len(seen)) ** 4)
    rows = np.concatenate([doubtful[:DOUBTFUL], rng.permutation(len(seen))[:OTHERS], doubtful[DOUBTFUL:]])
    favourites = on_any.spread(on_any.scores, FAVOURITES) + on_one.distinct(on_one.scores, FAVOURITES)
    return (favourites + seen[rows])[:MEASURED]
