"""Making the critic's scores true probabilities, for the detection and shape models that it will run with.

Its training labels are harsh on purpose, so that it prefers margin. Scores are fitted to whole attempts instead.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from graspd import Frame, GraspPlanner, Plan
from graspd.geometry import Array
from graspd.values.plan import PlanArguments
from graspd_models.grasp.planner import CEILING, Planner
from graspd_models.local import load_pipeline
from graspd_models.runtime.folder import WEIGHTS, Manifest, Model, write_folder
from graspd_models.training.run import Run
from graspd_models.training.shards import cached_shards
from graspd_sim.benchmark.rounds import Benchmark
from graspd_sim.benchmark.table import SceneKind

ROUNDS, ROUNDS_PER_SHARD = 60, 10  # Of each of four kinds.
BINS = 10
_SCENES: tuple[SceneKind, ...] = ("packed", "pile")
PRIOR = 1.0  # The pull toward the scores as they are, in attempts. It keeps a fit to a handful sane.


@dataclass(frozen=True)
class AnyGrasp:
    """Offers a grasp however low its score: half the time the best, as a robot would take, and otherwise any."""

    planner: GraspPlanner

    def plan(self, frame: Frame, **options: Unpack[PlanArguments]) -> Plan:
        options["min_score"] = 0
        plan = self.planner.plan(frame, **options)
        rng = np.random.default_rng([int(1e9 * grasp.score) for grasp in plan.grasps])
        order = rng.permutation(len(plan.grasps))
        return plan if rng.random() < 0.5 else replace(plan, grasps=[plan.grasps[index] for index in order])


def trials(objects: Path | None, seed: int) -> list[Benchmark]:
    """Standing and heaped objects, through a fine sensor and through noisy ones. Generated ones are made to fit
    tightly: in easy scenes a low score is only the worst of many good grasps, and looks better than it is."""
    fine = [Benchmark(scene, "random", objects, seed=seed, tight=True) for scene in _SCENES]
    return fine + [replace(each, setting="noisy", seed=seed + 500) for each in fine]


def outcomes(trial: Benchmark, make_planner: Callable[[], GraspPlanner], rounds: int, jobs: int = 1) -> Array:
    """One row an attempt: its score, and whether it arrived untouched and lifted."""
    played = trial.run(lambda: AnyGrasp(make_planner()), rounds, jobs)
    return np.reshape([(a.score, not a.touched and not a.fault) for each in played for a in each.attempts], (-1, 2))


def binned(scores: Array, succeeded: Array) -> tuple[Array, Array, Array]:
    """In each tenth of the range of scores: the attempts, the successes promised, and those made."""
    bins = np.minimum(scores * BINS, BINS - 1).astype(int)
    return np.bincount(bins, None, BINS), np.bincount(bins, scores, BINS), np.bincount(bins, succeeded, BINS)


def calibration_error(scores: Array, succeeded: Array) -> float:
    _, promised, made = binned(scores, succeeded)
    return float(np.abs(promised - made).sum() / max(len(scores), 1))


def recalibrate(run: Run, critic: Path | None = None) -> Manifest:
    """Copy the critic under `critic`, or the shipped one, to `run.out`, calibrated on held-out objects."""
    model, partners, rounds = Model("grasp", critic), run.partner_hashes("detection", "shape"), run.scaled(ROUNDS)
    own = run.depending_on(model.manifest.sha256, str(model.manifest.calibration), *partners.values())
    planner = partial(_pipeline, run.partners, critic)
    makers = [
        partial(outcomes, trial, planner, min(ROUNDS_PER_SHARD, rounds - first))
        for first in range(0, rounds, ROUNDS_PER_SHARD)
        for trial in trials(None, 1000 * (run.seed + 1) + first)
    ]
    scores, succeeded = np.concatenate(cached_shards(own.scratch("-calibration"), makers, run.jobs)).T
    logits = logit((scores / CEILING).clip(1e-4, 1 - 1e-6))

    def chances(line: Array) -> Array:
        predicted: Array = CEILING * expit(line[0] * logits + line[1])
        return predicted

    def loss_of(line: Array) -> float:
        return -float(np.log(np.where(succeeded, chances(line), 1 - chances(line))).sum())

    fitted = minimize(lambda line: loss_of(line) + PRIOR * np.square(line - (1, 0)).sum(), (1, 0)).x
    (slope, offset), (old_slope, old_offset) = fitted.tolist(), model.manifest.calibration
    figures = {
        "attempts": len(scores),
        "log_loss": loss_of(fitted) / max(len(scores), 1),
        "calibration_error": calibration_error(chances(fitted), succeeded),
    }
    manifest = model.manifest.model_copy(
        update={
            "calibration": (slope * old_slope, slope * old_offset + offset),
            "calibrated_with": partners,
            "scores": {name: round(figure, 4) for name, figure in figures.items()},
        }
    )
    write_folder(run.out / "grasp", manifest, (model.folder / WEIGHTS).read_bytes())
    return manifest


def _pipeline(models: Path | None, critic: Path | None) -> GraspPlanner:
    return replace(load_pipeline(models), grasp=Planner(critic))
