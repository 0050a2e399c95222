"""Making the critic's scores true probabilities, for the detection and shape models that it will run with.

Its training labels are harsh on purpose, so that it prefers margin. Scores are fitted to whole carries instead.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.random import Generator
from scipy.optimize import minimize
from scipy.special import expit, logit

from graspd import Frame, GraspPlanner, Plan
from graspd.geometry import Array
from graspd.values.cups import CUPS
from graspd.values.options import PlanArguments
from graspd_models.detection.detector import Detector
from graspd_models.grasp.free_search import SERVING
from graspd_models.grasp.planner import Planner
from graspd_models.naming.namer import Namer
from graspd_models.pipeline import Pipeline
from graspd_models.runtime.folder import TRAINABLE, WEIGHTS, Manifest, Model, read_checked
from graspd_models.shape.completer import Completer
from graspd_models.training.run import Run
from graspd_models.training.shards import cached_shards
from graspd_sim.benchmark.cartons import PackedCartons
from graspd_sim.benchmark.clearing import Clearing
from graspd_sim.benchmark.places import PLACES
from graspd_sim.physics.items import Item
from graspd_sim.physics.objects import HELD_OUT_OBJECTS
from graspd_sim.scenes.assortments import draw_product
from graspd_sim.scenes.layouts import Placed
from graspd_sim.trials.conditions import Conditions

SHARDS = 6
FITTING, SCORING = 0, 1  # Added to seeds that are multiples of ten, so that the two never share a scene.
BINS = 10
BEST_SHARE = 0.9
HOPELESS = 0.4  # One line cannot fit the scores below this too, and no robot acts on them.
PRIOR = 1.0  # The pull toward the scores as they are, in attempts. It keeps a fit to a handful sane.


@dataclass(frozen=True)
class AnyGrasp:
    """Offers mostly the best grasp, as a robot would take, and otherwise any that is not hopeless. It is off by the
    default pose error, as an arm would be."""

    planner: GraspPlanner

    def plan(self, frame: Frame, **options: Unpack[PlanArguments]) -> Plan:
        options["min_score"] = HOPELESS
        plan = self.planner.plan(frame, **options)
        rng = np.random.default_rng([int(1e9 * grasp.score) for grasp in plan.grasps])
        order = np.arange(len(plan.grasps)) if rng.random() < BEST_SHARE else rng.permutation(len(plan.grasps))
        grasps = (plan.grasps[index] for index in order[:1])
        return replace(plan, grasps=[replace(each, pose=Conditions().reached(each.pose, rng)) for each in grasps])


class Assorted(Clearing):
    """Held-out things of every kind that the critic learns on, up to as wide as the hand opens. Easier ones would
    hardly show how far a long search overrates its best."""

    def draw(self, rng: Generator) -> Item:
        return Placed(*draw_product(HELD_OUT_OBJECTS, rng), np.eye(4)).item


_CUP = (CUPS["cup_30"],)
TRIALS: dict[str, list[tuple[Clearing, int]]] = {
    "grasp": [(Assorted(PLACES["table"]), 8), (Assorted(PLACES["tote"]), 10)],
    "cup": [
        (Assorted(PLACES["table"], grippers=(CUPS["cup_50"],)), 2),
        (Assorted(PLACES["tote"], grippers=(CUPS["cup_20"],)), 2),
        (Assorted(PLACES["tote"], grippers=_CUP), 3),
        (PackedCartons(grippers=_CUP), 1),
    ],
}
"""For each critic: where it is tried, and for how many rounds a shard."""


def outcomes(trial: Clearing, make_planner: Callable[[], GraspPlanner], rounds: int, jobs: int = 1) -> Array:
    """One row an attempt: its score, and whether the carry was steady."""
    played = trial.run(lambda: AnyGrasp(make_planner()), rounds, jobs)
    return np.reshape([(a.score, a.outcome == "steady") for each in played for a in each.attempts], (-1, 2))


def binned(scores: Array, succeeded: Array) -> tuple[Array, Array, Array]:
    """In each tenth of the range of scores: the attempts, the successes promised, and those made."""
    bins = np.minimum(scores * BINS, BINS - 1).astype(int)
    return np.bincount(bins, None, BINS), np.bincount(bins, scores, BINS), np.bincount(bins, succeeded, BINS)


def calibration_error(scores: Array, succeeded: Array) -> float:
    _, promised, made = binned(scores, succeeded)
    return float(np.abs(promised - made).sum() / max(len(scores), 1))


def scores_of(scores: Array, succeeded: Array) -> dict[str, float]:
    """How well a critic's scores foretold these attempts. No attempts give no error, not a perfect one."""
    if not len(scores):
        return {"attempts": 0}
    return {
        "attempts": len(scores),
        "log_loss": _surprise(scores, succeeded) / len(scores),
        "calibration_error": calibration_error(scores, succeeded),
    }


def recalibrate(run: Run) -> Manifest:
    """The shipped critic, calibrated for the models in `run.out`."""
    shipped = Model(run.model).manifest
    note = "Only the calibration was fitted; the network is the shipped one."
    return calibrate(run, None, started_from=shipped.sha256, trained_with=shipped.trained_with, notes=[note])


def calibrate(run: Run, critic: Path | None, **fields: Any) -> Manifest:
    """Copy the critic under `critic`, or the shipped one, to `run.out`. Its calibration is fitted on some scenes, and
    it is then scored, as it will be served, on others. `fields` go in the manifest."""
    model = Model(run.model, critic)
    slope, offset = _fit_line(*_play(run, critic, FITTING))
    old_slope, old_offset = model.manifest.calibration
    return run.publish(
        read_checked(model.folder / WEIGHTS, model.manifest.sha256),
        model.manifest.limits,
        lambda calibrated: scores_of(*_play(run, calibrated, SCORING)),
        read_checked(model.folder / TRAINABLE, model.manifest.trainable_sha256),
        calibration=(slope * old_slope, slope * old_offset + offset),
        calibrated_with=run.partner_hashes("detection", "shape"),
        **fields,
    )


def _play(run: Run, critic: Path | None, purpose: int) -> Array:
    """Two rows: the scores of attempts on held-out objects, and whether each succeeded."""
    manifest, partners = Model(run.model, critic).manifest, run.partner_hashes("detection", "shape")
    own = run.depending_on(manifest.sha256, str(manifest.calibration), str(SERVING), *partners.values())
    planner, shards = partial(_pipeline, run.partners, critic), run.rooted(SHARDS)
    first = 1000 * (run.seed + 1) + purpose
    makers = [
        partial(outcomes, replace(trial, seed=seed), planner, run.rooted(rounds))
        for seed in range(first, first + 10 * shards, 10)
        for trial, rounds in TRIALS[run.model]
    ]
    return np.concatenate(cached_shards(own.scratch(f"-calibration{purpose}"), makers, run.jobs)).T


def _fit_line(scores: Array, succeeded: Array) -> list[float]:
    """Platt scaling: the slope and offset, on the scores' logits, that make the outcomes likeliest."""
    logits = logit(scores.clip(1e-4, 1 - 1e-6))

    def loss_of(line: Array) -> float:
        chances = expit(line[0] * logits + line[1])
        return _surprise(chances, succeeded) + PRIOR * float(np.square(line - (1, 0)).sum())

    fitted: list[float] = minimize(loss_of, (1, 0)).x.tolist()
    return fitted


def _surprise(chances: Array, succeeded: Array) -> float:
    """The negative log likelihood. A score may round to 0, and JSON has no infinity."""
    return -float(np.log(np.where(succeeded, chances, 1 - chances).clip(1e-12)).sum())


def _pipeline(models: Path | None, critic: Path | None) -> GraspPlanner:
    """No other critic is loaded, since one for other inputs would be refused."""
    return Pipeline(Detector(models), Completer(models), Planner(critic), Namer(models))
