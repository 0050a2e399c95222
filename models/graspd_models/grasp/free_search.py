"""The search over all six degrees of freedom: draw, score, and refine the best, until one is good enough."""

from numpy.random import Generator

from graspd.geometry import Array
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.cem import Schedule, refine, stepped
from graspd_models.grasp.cone import aim
from graspd_models.grasp.gaps import find_gaps
from graspd_models.grasp.ranking import LOYALTY
from graspd_models.grasp.space import Space

FIRST_CANDIDATES, CANDIDATES_PER_OBJECT, MAX_CANDIDATES = 110, 10, 320
SEEDS = 4
CRAMPED = 0.5  # With under this share of the candidates wanted, drawing again finds less than seeking gaps does.
# Some steps are short, or none would stay inside a tight fit.
SCHEDULE = Schedule(rounds=2, samples=24, elites=5, spread=(0.008, 0.0015, 0.005, 0.16, 0.2, 0.14), scales=(1, 1, 0.3))
BEYOND_BETTERING = 0.987  # The critic gives at most 0.99, so another round could add little.
GOOD_ENOUGH = (0.985, 0.96, 0.9, 0)  # The best score that ends the search, after each pass. Hard scenes get more.


def search_freely(space: Space, rng: Generator, kept: Candidates | None, refines: bool) -> Candidates:
    """Every candidate that was scored. With a sure grasp `kept` from the last frame, one draw is enough."""
    search = space.search
    wanted = min(FIRST_CANDIDATES + CANDIDATES_PER_OBJECT * len(space.targets), MAX_CANDIDATES)
    seen = space.score(space.draw(wanted, rng))
    is_cramped = len(seen) < CRAMPED * wanted
    if kept and kept.scores[0] >= GOOD_ENOUGH[0] - LOYALTY and not search.avoid:
        return seen
    for number, enough in enumerate(GOOD_ENOUGH):
        if number:
            if search.deadline.is_near():
                break
            seen += space.score(find_gaps(space, rng) if is_cramped else space.draw(wanted, rng))
        if len(seen):
            seen = _climb(space, seen, rng) if refines else seen
            if _best_score(space, seen) >= max(enough, search.options.min_score):
                break
    return seen


def _best_score(space: Space, candidates: Candidates) -> float:
    return float(candidates.scores[space.priority(candidates).argmax()]) if len(candidates) else 0


def _climb(space: Space, seen: Candidates, rng: Generator) -> Candidates:
    seeds = seen.distinct(space.priority(seen), SEEDS)
    found = [seen]

    def value_of(steps: Array) -> Array:
        poses = stepped(seeds.poses, steps)
        aim(poses, space.cone)
        # Fitting centres the hand, so a step along y is taken again as an offset.
        scored, values = space.evaluate(poses, seeds.objects, seeds.offsets[:, None] + steps[..., 1])
        found.append(scored)
        return values

    rounds = refine(space.priority(seeds), value_of, SCHEDULE, rng)
    for _ in range(SCHEDULE.rounds):
        if space.search.deadline.is_near():
            break
        next(rounds)
        if _best_score(space, found[-1]) >= max(BEYOND_BETTERING, space.search.options.min_score):
            break
    return Candidates.joined(found)
