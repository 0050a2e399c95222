"""What happened in rounds, and the rates that sum it up."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypedDict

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


class Rate(TypedDict):
    """A percentage, and its 95% interval."""

    percent: float
    low: float
    high: float
    of: int


def rate(parts: Sequence[float], wholes: Sequence[int]) -> Rate:
    """From each round's counts. Whole rounds are resampled, since attempts in one round are not independent."""
    counts = np.column_stack([parts, wholes])
    weights = np.random.default_rng(0).multinomial(len(counts), np.full(len(counts), 1 / len(counts)), RESAMPLES)
    totals = np.vstack([counts.sum(0), weights @ counts])
    rates = 100 * totals[:, 0] / np.maximum(totals[:, 1], 1)
    low, high = np.percentile(rates[1:], (2.5, 97.5))
    return {"percent": float(rates[0]), "low": float(low), "high": float(high), "of": int(totals[0, 1])}


def score(rounds: Sequence[Round]) -> dict[str, Rate]:
    attempts = [len(each.attempts) for each in rounds]
    successes = [sum(not attempt.fault for attempt in each.attempts) for each in rounds]
    touches = [sum(attempt.touched for attempt in each.attempts) for each in rounds]
    return {
        "gsr": rate(successes, attempts),
        "dr": rate(successes, [each.objects for each in rounds]),
        "touched": rate(touches, attempts),
    }


def count_faults(rounds: Sequence[Round]) -> dict[str, int]:
    """The commonest first."""
    faults = Counter(attempt.fault for each in rounds for attempt in each.attempts if attempt.fault)
    return dict((faults + Counter({"nothing offered": sum(each.empty_plans for each in rounds)})).most_common())
