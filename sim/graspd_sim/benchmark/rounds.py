"""Playing rounds, and scoring them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np

from graspd.errors import InvalidInput
from graspd.protocols import GraspPlanner
from graspd_sim.benchmark import settings
from graspd_sim.benchmark.table import TABLE_HEIGHT, WORKSPACE, SceneKind, Table
from graspd_sim.world import World

FAILURES_TO_END = 2
ROUNDS_PER_TASK = 5
RESAMPLES = 4000


@dataclass
class Round:
    objects: int
    attempts: int = 0
    successes: int = 0
    touches: int = 0
    empty_plans: int = 0


@dataclass(frozen=True)
class Benchmark:
    scene: SceneKind
    setting: settings.Setting
    assets: Path | None = None
    split: str = "test"
    seed: int = 0

    def run(self, make_planner: Callable[[], GraspPlanner], rounds: int, jobs: int = 1) -> Iterator[Round]:
        """Rounds in order. Each depends on the seed and its own number alone, however many jobs there are."""
        tasks = (range(first, min(first + ROUNDS_PER_TASK, rounds)) for first in range(0, rounds, ROUNDS_PER_TASK))
        for played in joblib.Parallel(jobs, return_as="generator")(
            joblib.delayed(self._play_all)(make_planner, task) for task in tasks
        ):
            yield from played

    def play(self, planner: GraspPlanner, table: Table, number: int) -> Round:
        rng = np.random.default_rng([self.seed, number])
        table.lay(rng, settings.MASS[self.setting])
        result, failures = Round(len(table.world.objects)), 0
        while (
            table.world.objects
            and failures < FAILURES_TO_END
            and result.empty_plans < settings.EMPTY_PLANS_TO_END[self.setting]
        ):
            frame, tolerance = (
                settings.observe(table.world, self.setting, rng),
                settings.DEPTH_SCALE_TOLERANCE[self.setting],
            )
            try:
                grasps = planner.plan(
                    frame, workspace=WORKSPACE, table_height=TABLE_HEIGHT, depth_scale_tolerance=tolerance
                ).grasps
            except InvalidInput:  # A refused frame is one with no grasp offered.
                grasps = []
            if not grasps:
                result.empty_plans += 1
                continue
            outcome = table.attempt(grasps[0])
            result.attempts += 1
            result.touches += outcome.touched
            result.successes += outcome.held is not None
            failures = 0 if outcome.held is not None else failures + 1
        return result

    def _play_all(self, make_planner: Callable[[], GraspPlanner], numbers: range) -> list[Round]:
        with ExitStack() as stack:
            planner = make_planner()
            if isinstance(planner, AbstractContextManager):
                stack.enter_context(planner)
            table = Table(stack.enter_context(World()), self.scene, self.assets, self.split)
            return [self.play(planner, table, number) for number in numbers]


def score(rounds: Sequence[Round]) -> dict[str, dict[str, float]]:
    """Percentages with 95% intervals. Whole rounds are resampled, since attempts in one round are not independent."""
    counts = np.array([(r.successes, r.touches, r.attempts, r.objects) for r in rounds])
    weights = np.random.default_rng(0).multinomial(len(rounds), np.full(len(rounds), 1 / len(rounds)), RESAMPLES)
    totals = np.vstack([counts.sum(0), weights @ counts])
    scores = {}
    for name, part, whole in (("gsr", 0, 2), ("dr", 0, 3), ("touched", 1, 2)):
        rates = 100 * totals[:, part] / np.maximum(totals[:, whole], 1)
        low, high = np.percentile(rates[1:], (2.5, 97.5))
        scores[name] = {"percent": float(rates[0]), "low": float(low), "high": float(high), "of": int(totals[0, whole])}
    return scores
