"""`graspd train grasp`: rounds of collecting attempts and learning from all of them so far."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from scipy.optimize import minimize
from torch import Tensor
from torch.nn import functional

from graspd.geometry import Array
from graspd_models.folder import Manifest, Model
from graspd_models.grasp.space import INPUTS
from graspd_models.grasp.training.attempts import Collector
from graspd_models.grasp.training.network import Calibrated, CriticNetwork, mirror
from graspd_models.training.loop import DEVICE, fit, low_precision
from graspd_models.training.run import Run, to_onnx
from graspd_models.training.shards import cached_shards
from graspd_sim.layouts import Layout

Attempts = dict[str, Array]

ROUNDS = ((6, 1000), (20, 3000), (22, 10_000))  # Shards to collect, then steps to train.
ROUNDS_ON_TRUE_MASKS = 2  # Later ones see the detector's mistakes.
HELD_OUT_SHARDS = 4
LAYOUTS_PER_SHARD, BATCH = 100, 256
LIMITS = (
    "Rigid objects of 0.1 to 0.8 kg with friction 0.7 to 1, and a 20 N grip; mostly the Franka Hand. "
    "Scores are calibrated in simulation only."
)


def train(run: Run) -> Manifest:
    layouts, shards, critic = run.layouts(), [], None
    for number, (shard_count, steps) in enumerate(ROUNDS):
        shards += _collect(run, layouts, critic, number, shard_count)
        network = _learn(_joined(shards), run.scaled(steps), run.checkpoint(f"-round{number}"), run.seed)
        if number < len(ROUNDS) - 1:
            critic = run.checkpoint(f"-round{number}").with_suffix("")
            replace(run, out=critic).publish(_export(Calibrated(network, 1, 0), shards[0]), lambda _: {}, LIMITS)
    held_out = _collect(run, run.layouts(held_out=True), critic, len(ROUNDS), HELD_OUT_SHARDS)
    calibration, test = _joined(held_out[::2]), _joined(held_out[1::2] or held_out)
    partners = {name: Model(name, run.partners).manifest.sha256 for name in ("detection", "shape")}
    return run.publish(_export(_calibrate(network, calibration), test), partial(evaluate, test), LIMITS, partners)


def _collect(run: Run, layouts: list[Layout], critic: Path | None, number: int, count: int) -> list[Attempts]:
    collector = Collector(run.partners, critic, number < ROUNDS_ON_TRUE_MASKS, (run.seed, number))
    folder = run.checkpoint(f"-attempts{number}").with_suffix("")
    picks = np.random.default_rng([run.seed, number]).integers(0, len(layouts), (run.scaled(count), LAYOUTS_PER_SHARD))
    return cached_shards(
        folder,
        [partial(collector.collect, [layouts[i] for i in row], index) for index, row in enumerate(picks)],
        run.jobs,
    )


def _joined(shards: list[Attempts]) -> Attempts:
    return {name: np.concatenate([shard[name] for shard in shards]) for name in shards[0]}


def _inputs(attempts: Attempts, rows: Array | slice) -> list[Tensor]:
    return [torch.from_numpy(attempts[name][rows]).to(DEVICE).float() for name in INPUTS]


def _learn(attempts: Attempts, steps: int, checkpoint: Path, seed: int) -> CriticNetwork:
    torch.manual_seed(seed)
    network, weights = CriticNetwork(), torch.tensor([1.5, 0.75, 0.75], device=DEVICE)

    def loss_of(_: int, rng: Generator) -> Tensor:
        rows = rng.integers(0, len(attempts["outcomes"]), BATCH)
        with low_precision():
            logits = network(*mirror(_inputs(attempts, rows), *(rng.random(2) < 0.5).tolist()))
        outcomes = torch.from_numpy(attempts["outcomes"][rows]).to(DEVICE).float()
        return functional.binary_cross_entropy_with_logits(logits.float(), outcomes, weights)

    fit(network, loss_of, steps, 2e-3, checkpoint, seed)
    return network


def _calibrate(network: CriticNetwork, attempts: Attempts) -> Calibrated:
    with torch.no_grad():
        logits = network(*_inputs(attempts, slice(None)))[:, 0].double().cpu().numpy()
    signs = np.where(attempts["outcomes"][:, 0], -1, 1)
    slope, offset = minimize(lambda line: np.logaddexp(0, signs * (line[0] * logits + line[1])).mean(), (1, 0)).x
    return Calibrated(network, float(slope), float(offset))


def _export(critic: Calibrated, attempts: Attempts) -> bytes:
    return to_onnx(critic, dict(zip(INPUTS, _inputs(attempts, slice(8)), strict=True)), free_axes=(0,))


def evaluate(attempts: Attempts, models: Path) -> dict[str, float]:
    scores = Model("grasp", models)(**{name: attempts[name].astype(np.float32) for name in INPUTS})[0]
    succeeded = attempts["outcomes"][:, 0]
    error_by_decile = np.bincount((scores * 10).astype(int), scores - succeeded)
    return {
        "log_loss": float(-np.log(np.where(succeeded, scores, 1 - scores).clip(1e-6)).mean()),
        "calibration_error": float(np.abs(error_by_decile).sum() / len(scores)),
        "success_rate_of_attempts": float(succeeded.mean()),
    }
