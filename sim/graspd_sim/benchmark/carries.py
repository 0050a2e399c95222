"""What happened in carries, and the rates that sum it up."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, get_args

from graspd.values.plan import Grasp
from graspd_sim.benchmark.scores import Rate, rate
from graspd_sim.benchmark.sights import Sight
from graspd_sim.physics.carry import Carried, Outcome
from graspd_sim.physics.rigid_world import RigidWorld


class Attempt(NamedTuple):
    score: float
    outcome: Outcome
    turn: float
    """Radians, for a lone arrival."""
    arrived: tuple[str, ...]
    """The objects' names."""
    crash: tuple[str, str] | None
    """Which part of the hand crashed, and into what."""
    gripper: str

    @classmethod
    def of(cls, grasp: Grasp, carried: Carried, world: RigidWorld) -> Attempt:
        names = tuple(world.items[index].name for index in carried.arrived)
        return cls(float(grasp.score), carried.outcome, carried.turn, names, carried.crash, grasp.gripper.name)


@dataclass
class Round:
    """One table, tote or twin."""

    name: str
    objects: int
    """Those laid out; in a twin, those that can be picked."""
    taken: int = 0
    """Of those, the ones that arrived; in a twin, steadily."""
    attempts: list[Attempt] = field(default_factory=list)
    empty_plans: int = 0
    failures: list[Sight] = field(default_factory=list, compare=False)
    """Kept only if pictures are wanted."""
    offered: int | None = None
    """In a twin, how many of those that can be picked were offered a grasp."""


def score(rounds: Sequence[Round], taken: str) -> dict[str, Rate]:
    """`taken` names the share of the objects that were taken."""
    attempts = [len(each.attempts) for each in rounds]
    steady = [sum(attempt.outcome == "steady" for attempt in each.attempts) for each in rounds]
    promised = [sum(attempt.score for attempt in each.attempts) for each in rounds]
    rates = {
        "steady": rate(steady, attempts),
        "mean_score": rate(promised, attempts),
        taken: rate([each.taken for each in rounds], [each.objects for each in rounds]),
    }
    if counted := [(each.offered, each.objects) for each in rounds if each.offered is not None]:
        rates["offered"] = rate(*zip(*counted, strict=True))
    return rates


def count_outcomes(rounds: Sequence[Round]) -> dict[str, int]:
    counts = Counter(attempt.outcome for each in rounds for attempt in each.attempts)
    return {outcome: counts[outcome] for outcome in get_args(Outcome)}
