"""Making the critic's scores true probabilities, for the detection and shape models that it will run with."""

from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from graspd.geometry import Array
from graspd_models.folder import WEIGHTS, Manifest, Model, write_folder
from graspd_models.grasp.space import INPUTS
from graspd_models.grasp.training.attempts import Collector, collect_attempts, joined
from graspd_models.training.run import Run
from graspd_sim.objects import HELD_OUT_OBJECTS

SHARDS = 4
BATCH = 256


def recalibrate(run: Run, critic: Path | None = None) -> Manifest:
    """Copy the critic under `critic`, or the shipped one, to `run.out`, calibrated on held-out objects."""
    model = Model("grasp", critic)
    partners = run.partner_hashes("detection", "shape")
    folder = run.depending_on(model.manifest.sha256, *partners.values()).scratch("-held-out")
    collector = Collector(run.partners, critic, search=True, seed=(run.seed, 99), tight_objects=HELD_OUT_OBJECTS)
    shards = collect_attempts(collector, run.layouts(held_out=True), run.scaled(SHARDS), folder, run.jobs)
    logits, succeeded = _predict(model, joined(shards[::2]))
    signs = np.where(succeeded, -1, 1)
    slope, offset = minimize(
        lambda line: np.logaddexp(0, signs * (line[0] * logits + line[1])).mean(), (1, 0)
    ).x.tolist()
    logits, succeeded = _predict(model, joined(shards[1::2] or shards))
    scores = _score(expit(slope * logits + offset), succeeded)
    manifest = model.manifest.model_copy(
        update={"calibration": (slope, offset), "calibrated_with": partners, "scores": scores}
    )
    write_folder(run.out / "grasp", manifest, (model.folder / WEIGHTS).read_bytes())
    return manifest


def _predict(model: Model, attempts: dict[str, Array]) -> tuple[Array, Array]:
    played = attempts["played"]
    logits = model.in_batches({name: attempts[name][played].astype(np.float32) for name in INPUTS}, BATCH)
    return logits[:, 0].astype(float), attempts["succeeded"][played]


def _score(probabilities: Array, succeeded: Array) -> dict[str, float]:
    error_by_decile = np.bincount((probabilities * 10).astype(int), probabilities - succeeded)
    scores = {
        "log_loss": -np.log(np.where(succeeded, probabilities, 1 - probabilities).clip(1e-6)).mean(),
        "calibration_error": np.abs(error_by_decile).sum() / len(succeeded),
        "success_rate_of_attempts": succeeded.mean(),
    }
    return {name: round(float(score), 4) for name, score in scores.items()}
