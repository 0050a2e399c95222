"""The paper's stages, scaled to a budget: many designs briefly, the best few for longer, and the best to the end.

Each stage is an Optuna study, so that a search resumes and any number of workers can share it.
"""

import base64
import os
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import optuna
import torch
from optuna.exceptions import ExperimentalWarning
from optuna.trial import FrozenTrial, TrialState

from graspd.errors import InvalidInput
from graspd_models.runtime.folder import hash_of
from graspd_models.search import designs, hypertree, renas
from graspd_models.search.network import Design
from graspd_models.search.storage import open_storage
from graspd_models.search.task import Task

Method = Literal["hypertree", "renas"]
SHARES = (0.24, 0.12, 0.08, 0.52)  # Of the budget, for each stage. The rest goes on exporting and scoring.
RANDOM_SHARE, VALIDATED = 0.4, 1000
CONTROLLERS, KEPT = 2, (6, 2, 1)
# Brief trials get equal steps, as in the paper: given equal time, the smallest would win. Their number and their length
# both grow with the root of the budget.
STEPS_PER_ROOT, SECONDS_PER_ROOT = 2.2, 0.2
MOST_TO_FIND_ONE = 40  # Trials. A small budget is overrun sooner than ending with no design inside the latency limit.
_UNDONE = {TrialState.FAIL, TrialState.PRUNED}
Found = tuple[float, Design, float]
"""A design's validation error, the design, and its latency."""


@dataclass(frozen=True)
class Search:
    method: Method
    seconds: float
    """Of one core's time, over all workers."""
    storage: str
    work: Path
    max_latency: float = 0.01
    seed: int = 0
    random: bool = False
    """The baseline: stage one draws designs at random throughout."""
    pretrained: tuple[str, ...] = ()
    cores: int = 1
    """On this machine. The winner trains on them all, since the other workers are idle by then."""

    def studies(self, task: Task) -> list[optuna.Study]:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        storage = open_storage(self.storage)
        return [
            optuna.create_study(storage=storage, study_name=f"{self._name(task)}-{stage}", load_if_exists=True)
            for stage in range(1, len(SHARES) + 1)
        ]

    def run(self, task: Task) -> None:
        """As one worker, until the search is done."""
        studies, queue = self.studies(task), list[Design]()
        for stage, study in enumerate(studies):
            if stage:
                queue = self._best(studies[stage - 1])[: KEPT[stage - 1]]
            elif self.method == "renas" and not self.random:
                queue = [{"slot": slot} for slot in range(CONTROLLERS)]
            budget = SHARES[stage] * self.seconds
            seconds = budget / len(queue) if queue else SECONDS_PER_ROOT * self.seconds**0.5
            self._work_off(
                study, queue, 0 if queue else budget, partial(self._timed, task, stage, seconds, bool(queue))
            )

    def _work_off(
        self, study: optuna.Study, queue: list[Design], budget: float, objective: Callable[[optuna.Trial], float]
    ) -> None:
        """What is queued, and new designs until `budget` is spent. What was interrupted is run again; a killed
        worker's trial once its heartbeat has stopped."""
        while True:
            with warnings.catch_warnings(action="ignore", category=ExperimentalWarning):
                optuna.storages.fail_stale_trials(study)
            trials = study.get_trials(deepcopy=False)
            if _enqueue_missing(study, trials, queue):
                continue
            states, spent = [trial.state for trial in trials], spent_on(study)
            wanting = budget and len(states) < MOST_TO_FIND_ONE and not found_in(study)
            if TrialState.WAITING in states or spent < budget or wanting:
                seed = hash((self.seed, len(states), os.getpid() * (TrialState.RUNNING in states))) % 2**32
                at_random = self.random or spent < RANDOM_SHARE * budget
                study.sampler = (optuna.samplers.RandomSampler if at_random else optuna.samplers.TPESampler)(seed=seed)
                study.optimize(objective, n_trials=1)
            elif TrialState.RUNNING in states:
                time.sleep(0.5)
            else:
                return

    def _timed(self, task: Task, stage: int, seconds: float, queued: bool, trial: optuna.Trial) -> float:
        earlier = [each for each in trial.study.get_trials(False)[: trial.number] if each.state not in _UNDONE]
        # Another worker took the last one first, or queued this one at the same moment.
        if queued and trial.user_attrs.get("rank") in (None, *(each.user_attrs.get("rank") for each in earlier)):
            raise optuna.TrialPruned
        start = time.process_time()
        found = (
            self._propose(task, seconds, trial)
            if "slot" in trial.user_attrs
            else self._try(task, stage, seconds, trial)
        )
        trial.set_user_attr("seconds", time.process_time() - start)
        trial.set_user_attr("found", [each for each in found if np.isfinite(each[0])])
        return found[0][0]

    def _propose(self, task: Task, seconds: float, trial: optuna.Trial) -> list[Found]:
        slot = trial.user_attrs["slot"]
        found = renas.propose(task, seconds, self.seed + slot, self.work / f"{self._name(task)}-{slot}.pt")
        return [(error, design, designs.export(designs.build(design, task), task).latency) for error, design in found]

    def _try(self, task: Task, stage: int, seconds: float, trial: optuna.Trial) -> list[Found]:
        design = trial.user_attrs.get("design") or self._suggest(trial, task)
        trial.set_user_attr("design", design)
        # Measured once: near the limit, noise would otherwise throw out a finalist.
        latency = trial.user_attrs.get("latency") or designs.export(designs.build(design, task), task).latency
        if latency > self.max_latency:
            return [(np.inf, design, latency)]
        steps = np.inf if stage else STEPS_PER_ROOT * self.seconds**0.5
        torch.set_num_threads(self.cores if stage == len(SHARES) - 1 else 1)
        trainer = designs.train(design, task, seconds, self.seed, stage > 1, steps)
        error = trainer.error(task.validation, None if stage else VALIDATED)
        if stage == len(SHARES) - 1:
            trial.set_user_attr("weights", base64.b64encode(designs.export(trainer.network, task).weights).decode())
        return [(error, design, latency)]

    def _suggest(self, trial: optuna.Trial, task: Task) -> Design:
        if self.method == "renas":
            return renas.random_design(np.random.default_rng([self.seed, trial.number]))
        return hypertree.suggest(trial, task, list(self.pretrained))

    def _best(self, study: optuna.Study) -> list[Design]:
        found = found_in(study)
        allowed = {
            repr(design): {"design": design, "latency": latency}
            for _, design, latency in found
            if latency <= self.max_latency
        }
        if not allowed:
            raise InvalidInput(
                f"max_latency: no design that trained runs within {1000 * self.max_latency:g} ms; allow more"
            )
        return list(allowed.values())

    def _name(self, task: Task) -> str:
        """Another data set or setting is another search."""
        data = b"".join(np.ascontiguousarray(each[:50]).tobytes() for each in task.train.inputs.values())
        settings = (self.seconds, self.max_latency, self.seed, self.random, self.pretrained)
        return (
            f"{self.method}-{task.name}-{hash_of(repr(settings).encode() + data + task.train.targets.tobytes())[:10]}"
        )


def _enqueue_missing(study: optuna.Study, trials: list[FrozenTrial], queue: list[Design]) -> bool:
    missing = False
    for rank, attributes in enumerate(queue):
        states = [trial.state for trial in trials if trial.user_attrs.get("rank") == rank]
        if set(states) <= _UNDONE:
            study.enqueue_trial({"rank": rank, "try": len(states)}, {**attributes, "rank": rank}, skip_if_exists=True)
            missing = True
    return missing


def spent_on(study: optuna.Study) -> float:
    return float(sum(trial.user_attrs["seconds"] for trial in study.get_trials(False, [TrialState.COMPLETE])))


def found_in(study: optuna.Study) -> list[Found]:
    """The best first."""
    trials = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
    return sorted((each for trial in trials for each in trial.user_attrs["found"]), key=lambda each: each[0])


def winner_of(studies: list[optuna.Study]) -> bytes:
    """Its ONNX is kept in the storage, which every machine can reach."""
    return base64.b64decode(studies[-1].best_trial.user_attrs["weights"])
