"""`graspd train goal`, on simulated attempts or on recorded ones."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch

from graspd.errors import InvalidInput
from graspd.files.attempts import Attempt
from graspd.values.actions import HOME
from graspd_models.goal.predictor import GoalPredictor
from graspd_models.goal.training.network import GoalNetwork, export, goal_loss
from graspd_models.goal.training.samples import recorded_samples, simulated_samples
from graspd_models.runtime.folder import Manifest, Model, hash_of
from graspd_models.training.export import load_trainable, to_trainable
from graspd_models.training.loop import fit
from graspd_models.training.replay import Replay
from graspd_models.training.run import Run
from graspd_models.training.shards import cached_shards
from graspd_sim.physics.world import World
from graspd_sim.stacking.errors import pose_errors, scripted_errors
from graspd_sim.stacking.script import Run as ScriptedRun
from graspd_sim.stacking.script import scripted_run

SHARDS, RUNS_PER_SHARD = 20, 20
STEPS, BATCH, LEARNING_RATE = 6000, 24, 3e-3
HELD_OUT_EVERY = 10
LIMITS = "Only the simulated cell: its camera, its base frame and its four 5.1 cm blocks."


def train(run: Run) -> Manifest:
    count = min(run.rooted(SHARDS * RUNS_PER_SHARD, least=3), RUNS_PER_SHARD)
    makers = [partial(_shard, run.seed, index, count) for index in range(run.rooted(SHARDS))]
    runs = [
        each
        for shard in cached_shards(run.work / f"stacking-seed{run.seed}-{count}", makers, run.jobs)
        for each in shard
    ]
    torch.manual_seed(run.seed)
    _learn(
        run,
        network := GoalNetwork(),
        Replay(partial(simulated_samples, runs), run.seed, run.rooted(BATCH, 2), run.jobs),
    )
    return run.publish(export(network), LIMITS, partial(_on_scripts, run.rooted(30)), to_trainable(network))


def train_on(run: Run, attempts: Sequence[Attempt]) -> Manifest:
    """From the shipped weights. Every tenth attempt is held out for the scores."""
    if len(attempts) < 2:
        raise InvalidInput("attempts: two or more are needed, since one is held out")
    shipped = Model("goal")
    # By content: attempts recorded anew under the old names must not resume from the old ones' checkpoint.
    contents = (f"{hash_of(each.poses.tobytes())} {each.path.stat().st_size}" for each in attempts)
    run = run.depending_on(shipped.manifest.sha256, *contents)
    training = [each for index, each in enumerate(attempts) if index % HELD_OUT_EVERY]
    load_trainable(network := GoalNetwork(), shipped)
    _learn(run, network, Replay(partial(recorded_samples, training), run.seed, run.rooted(BATCH, 2), run.jobs))
    scoring, limits = (
        partial(_on_attempts, attempts[::HELD_OUT_EVERY]),
        "Only the cell that its attempts were recorded in.",
    )
    return run.publish(export(network), limits, scoring, to_trainable(network), started_from=shipped.manifest.sha256)


def _learn(run: Run, network: GoalNetwork, replay: Replay) -> None:
    fit(
        network,
        lambda step, rng: goal_loss(network, replay.draw(step, rng)),
        run.rooted(STEPS),
        LEARNING_RATE,
        run.checkpoint(""),
        run.seed,
    )


def _shard(seed: int, index: int, count: int) -> list[ScriptedRun]:
    rng = np.random.default_rng([seed, index, 0])
    with World() as world:
        runs = [scripted_run(world, rng, toys=number % 2 == 1, held_out=False) for number in range(count)]
    return [run for run in runs if run.succeeded]


def _on_scripts(count: int, models: Path) -> dict[str, float]:
    predictor = GoalPredictor(models)
    with World() as world:
        rows = [
            scripted_errors(world, predictor.goal, number % 2 == 1, np.random.default_rng([0, number, 1]))
            for number in range(count)
        ]
    return _means([row[:2] for each in rows for row in each if not row.is_first])


def _on_attempts(attempts: Sequence[Attempt], models: Path) -> dict[str, float]:
    predictor, rows = GoalPredictor(models), []
    for attempt in attempts:
        frames = [frame for frame in range(0, len(attempt.goals), 5) if attempt.actions[frame] != HOME]
        first, *images = attempt.images([0, *frames])
        for frame, image in zip(frames, images, strict=True):
            goal = predictor.goal(first, image, attempt.poses[frame], attempt.actions[frame].name)
            rows.append(pose_errors(goal, attempt.poses[attempt.goals[frame]]))
    return _means(rows)


def _means(rows: Sequence[Sequence[float]]) -> dict[str, float]:
    return dict(zip(("mean_metres", "mean_radians"), np.mean(rows, axis=0), strict=True))
