"""From poses to candidates that may be executed: fit, then check."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from graspd.geometry import Array
from graspd.values.reasons import Reason
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.checks.check import Check
from graspd_models.grasp.tool import Tool

SPARE = 1.05  # More poses than seem needed go in each batch: a short batch more costs as much as a few poses too many.

NEAR_MISS = 0.012  # Metres. Only these are tried on their paths, and all that are not clear there count this much more.


class Sieve:
    def __init__(self, tool: Tool, pose_checks: Sequence[Check], path_checks: Sequence[Check]) -> None:
        self._tool, self._pose_checks, self._path_checks = tool, pose_checks, path_checks
        self.steerings: Sequence[Callable[[Array], None]] = ()
        """Each turns poses, in place, to ones that an arm of few joints can reach."""
        self.tally = np.zeros(len(Reason), int)
        """How many poses have met each reason so far. `NONE` counts those that passed."""

    def first(self, wanted: int, candidates: Candidates) -> Candidates:
        """The first `wanted` that pass. Those after them are not counted, and most are never tried."""
        passed, start = [], 0
        while wanted and start < len(candidates):
            share = (self.tally[Reason.NONE] + 1) / (self.tally.sum() + 1)
            stop = start + ceil(SPARE * wanted / share)
            survivors, reasons = self._sift(candidates[start:stop])
            if len(survivors) >= wanted:
                survivors, reasons = survivors[:wanted], reasons[: survivors.rows[wanted - 1] + 1]
            self._count(reasons)
            passed.append(survivors)
            wanted, start = wanted - len(survivors), stop
        return Candidates.joined(passed)

    def all(self, candidates: Candidates) -> Candidates:
        """Every one that passes. Their `rows` say which those are."""
        survivors, reasons = self._sift(candidates)
        self._count(reasons)
        return survivors

    def shortfalls(self, candidates: Candidates) -> tuple[Candidates, Array]:
        """Those that fit their objects, and how many metres each is from passing. Their `rows` say which they are."""
        candidates, verdicts = self._fit_to_object(replace(candidates, rows=np.arange(len(candidates))))
        candidates = candidates.where(verdicts == Reason.NONE.value)
        for check in self._pose_checks:
            candidates = candidates.where(check.passes(candidates))
        candidates, metres = self._tool.shortfalls(candidates)
        clear = np.flatnonzero(metres < NEAR_MISS)
        for check in self._path_checks:
            clear = clear[check.passes(candidates[clear])] if len(clear) else clear
        metres += NEAR_MISS
        metres[clear] -= NEAR_MISS
        return candidates, metres

    def reject(self, count: int, reason: Reason) -> None:
        """Count some that had passed as having failed after all."""
        self.tally[[Reason.NONE, reason]] += -count, count

    def take_on(self, checks: Sequence[Check], passed: Candidates) -> Candidates:
        """Apply more checks from now on, and to some that have passed without them."""
        self._path_checks = [*self._path_checks, *checks]
        for check in checks:
            passes = check.passes(passed)
            self.reject(int(np.count_nonzero(~passes)), check.reason)
            passed = passed.where(passes)
        return passed

    def _fit_to_object(self, candidates: Candidates) -> tuple[Candidates, Array]:
        """Fitting moves a pose, which changes the angles that the arm can have there. The moves soon die away."""
        candidates, verdicts = self._tool.fit_to_object(candidates)
        for steer in self.steerings:
            steer(candidates.poses)
            candidates, verdicts = self._tool.fit_to_object(candidates)
        return candidates, verdicts

    def _sift(self, candidates: Candidates) -> tuple[Candidates, Array]:
        """Those that pass, and a reason for each of those given."""
        reasons = np.zeros(len(candidates), np.uint8)

        def fitting(candidates: Candidates, verdicts: Array) -> Candidates:
            reasons[candidates.rows] = verdicts
            return candidates.where(verdicts == Reason.NONE.value)

        def passing(candidates: Candidates, checks: Sequence[Check]) -> Candidates:
            for check in checks:
                if not len(candidates):
                    break
                passes = check.passes(candidates)
                reasons[candidates.rows[~passes]] = check.reason
                candidates = candidates.where(passes)
            return candidates

        candidates = replace(candidates, rows=np.arange(len(candidates)))
        candidates = fitting(*self._fit_to_object(candidates))
        candidates = passing(candidates, self._pose_checks)
        candidates = fitting(*self._tool.fit_to_gap(candidates))
        return passing(candidates, self._path_checks), reasons

    def _count(self, reasons: Array) -> None:
        self.tally += np.bincount(reasons, minlength=len(Reason))
