"""What happened in rounds, and the rates that sum it up."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

RESAMPLES = 4000


class Attempt(NamedTuple):
    score: float
    touched: bool
    fault: str
    """Empty for a success."""


@dataclass
class Round:
    objects: int
    attempts: list[Attempt] = field(default_factory=list)
    empty_plans: int = 0


def score(rounds: Sequence[Round]) -> dict[str, dict[str, float]]:
    """Percentages with 95% intervals. Whole rounds are resampled, since attempts in one round are not independent."""
    counts = np.array(
        [
            (sum(not a.fault for a in r.attempts), sum(a.touched for a in r.attempts), len(r.attempts), r.objects)
            for r in rounds
        ]
    )
    weights = np.random.default_rng(0).multinomial(len(rounds), np.full(len(rounds), 1 / len(rounds)), RESAMPLES)
    totals = np.vstack([counts.sum(0), weights @ counts])
    scores = {}
    for name, part, whole in (("gsr", 0, 2), ("dr", 0, 3), ("touched", 1, 2)):
        rates = 100 * totals[:, part] / np.maximum(totals[:, whole], 1)
        low, high = np.percentile(rates[1:], (2.5, 97.5))
        scores[name] = {"percent": float(rates[0]), "low": float(low), "high": float(high), "of": int(totals[0, whole])}
    return scores


def count_faults(rounds: Sequence[Round]) -> dict[str, int]:
    """The commonest first."""
    faults = Counter(attempt.fault for each in rounds for attempt in each.attempts if attempt.fault)
    return dict((faults + Counter({"nothing offered": sum(each.empty_plans for each in rounds)})).most_common())
