"""The search over all six degrees of freedom: draw, score, and refine the best, until one is good enough."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array
from graspd.values.options import PlanOptions
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.cem import Schedule, refine, stepped
from graspd_models.grasp.cone import aim
from graspd_models.grasp.gaps import find_gaps
from graspd_models.grasp.ranking import LOYALTY
from graspd_models.grasp.space import Space

CANDIDATES_PER_OBJECT, MAX_CANDIDATES = 10, 170
CRAMPED = 0.5  # With under this share of the candidates wanted, drawing again finds less than seeking gaps does.
PATIENCE, HOPELESS = 5, 0.03  # After so many passes, a best score under this seldom grows into an acceptable one.
# Some steps are short, or none would stay inside a tight fit.
SCHEDULE = Schedule(rounds=4, samples=16, elites=3, spread=(0.008, 0.0015, 0.005, 0.16, 0.2, 0.14), scales=(1, 1, 0.3))
# The share of the way to the object's middle, and metres deeper.
HINTS = np.array([(1, 0), (1, 0.012), (0.6, 0), (0.6, 0.006), (1, 0.006), (0, 0.012)])


@dataclass(frozen=True)
class Effort:
    first_candidates: int = 40
    seeds: int = 3
    schedule: Schedule = SCHEDULE
    beyond_bettering: float = 0.98
    """With such a score, another round could add little."""
    good_enough: tuple[float, ...] = (0.9, 0.88, 0.75, 0.7, 0.6, 0, 0, 0, 0, 0)
    """The best score that ends the search, after each pass, if it is acceptable. Hard scenes get more."""


SERVING = Effort()
# A lip's room is measured in centimetres, and its first guesses are near the best already.
FOR_CUPS = Effort(
    first_candidates=30,
    schedule=Schedule(rounds=2, samples=16, elites=3, spread=(0.007, 0.007, 0, 0.07, 0.07, 0.2), scales=(1, 0.5)),
    good_enough=(0.85, 0.7, 0.6, 0, 0),
)


def search_freely(space: Space, rng: Generator, kept: Candidates | None, effort: Effort, rival: float) -> Candidates:
    """Every candidate that was scored. With a sure grasp `kept` from the last frame, one draw is enough. `rival` is
    the best score of another tool, which ends the search as one of its own would."""
    search = space.search
    wanted = min(effort.first_candidates + CANDIDATES_PER_OBJECT * len(space.targets), MAX_CANDIDATES)
    seen = space.score(space.draw(wanted, rng))
    is_cramped = len(seen) < CRAMPED * wanted

    def more(count: int) -> Candidates:
        return space.score(find_gaps(space, rng) if is_cramped else space.draw(count, rng))

    is_settled = kept and kept.scores[0] >= effort.good_enough[0] - LOYALTY and not search.avoid
    for number, enough in enumerate(() if is_settled else effort.good_enough):
        if number:
            if search.deadline.is_near() or (number >= PATIENCE and _best_score(space, seen) < HOPELESS):
                break
            seen += more(wanted)
        if len(seen):
            seen = _climb(space, seen, rng, effort)
        if max(_best_score(space, seen), rival) >= max(enough, search.options.min_score, 1e-9):
            break
    # The default asks for whatever is at hand. Each as many again is worth up to four more draws.
    for _ in range(4 * ((search.options.max_grasps - 1) // PlanOptions.max_grasps)):
        if search.deadline.is_near() or _has_enough(space, seen):
            break
        seen += more(MAX_CANDIDATES)
    return seen


def _best_score(space: Space, candidates: Candidates) -> float:
    return float(candidates.scores[space.priority(candidates).argmax()]) if len(candidates) else 0


def _has_enough(space: Space, seen: Candidates) -> bool:
    options = space.search.options
    good = seen.where(seen.scores >= options.min_score)
    return len(good.distinct(good.scores, options.max_grasps)) == options.max_grasps


def _towards_middles(space: Space, seeds: Candidates) -> Array:
    """M×H×6 steps along each object to its middle, and deeper. Random ones are too short to get there."""
    offsets = space.around.clouds[seeds.objects].mean(2) - seeds.poses[:, :3, 3]
    steps = np.zeros((len(seeds), len(HINTS), 6))
    steps[..., 0] = np.einsum("mi,mi->m", offsets, seeds.poses[:, :3, 0])[:, None] * HINTS[:, 0]
    steps[..., 2] = HINTS[:, 1]
    return steps


def _climb(space: Space, seen: Candidates, rng: Generator, effort: Effort) -> Candidates:
    seeds = seen.distinct(space.priority(seen), effort.seeds)
    found = [seen]

    def value_of(steps: Array) -> Array:
        poses = stepped(seeds.poses, steps)
        aim(poses, space.cone)
        # Fitting centres the hand, so a step along y is taken again as an offset.
        scored, values = space.evaluate(poses, seeds.objects, seeds.offsets[:, None] + steps[..., 1])
        found.append(scored)
        return values

    rounds = refine(space.priority(seeds), value_of, effort.schedule, rng, _towards_middles(space, seeds))
    for _ in range(effort.schedule.rounds):
        if space.search.deadline.is_near():
            break
        next(rounds)
        if _best_score(space, found[-1]) >= max(effort.beyond_bettering, space.search.options.min_score):
            break
    return Candidates.joined(found)
