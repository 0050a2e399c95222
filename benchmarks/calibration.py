"""Scores against the outcomes of whole carries, through gRPC, at any of the grasps offered and not only the best.

python benchmarks/calibration.py [--objects DIR] [--plot FILE] [--seed N] [--jobs N]

Calibrations are fitted on multiples of ten from 1000 up, so any other seed gives held-out scenes.
"""

from functools import partial
from pathlib import Path

import numpy as np
import typer
from matplotlib.figure import Figure
from rich.progress import track

from graspd import Client
from graspd.geometry import Array
from graspd_models.grasp.training.calibration import binned, outcomes, scores_of
from graspd_services.process import running_server
from graspd_sim.benchmark.clearing import Clearing, scanned_objects
from graspd_sim.benchmark.places import PLACES


def main(
    objects: Path | None = None,
    plot: Path = Path("out/calibration.png"),
    rounds: int = 150,
    seed: int = 0,
    jobs: int = -1,
) -> None:
    urdfs = scanned_objects(objects, "test") if objects else []
    with running_server() as server:
        connect = partial(Client, server.address)
        rows = [
            outcomes(Clearing(PLACES[place], urdfs, seed), connect, count, jobs)
            for place, count in track({"table": rounds, "tote": rounds // 3}.items())
        ]
    scores, succeeded = np.concatenate(rows).T
    figures = scores_of(scores, succeeded)
    for name, figure in figures.items():
        print(name, round(figure, 4))
    print(f"promised {scores.mean():.1%}, succeeded {succeeded.mean():.1%}")
    counts, promised, made = binned(scores, succeeded)
    used = counts > 0
    _draw(promised[used] / counts[used], made[used] / counts[used], counts[used], figures["calibration_error"], plot)


def _draw(scores: Array, rates: Array, counts: Array, error: float, path: Path) -> None:
    figure = Figure((5, 4.6), layout="constrained")
    axes = figure.add_subplot(xlabel="Score", ylabel="Share carried steadily", xlim=(0, 1.02))
    axes.set_title(f"{counts.sum():,} simulated attempts; calibration error {error:.3f}", size=11)
    axes.plot((0, 1), (0, 1), color="0.7", linewidth=1)
    axes.errorbar(scores, rates, 1.96 * np.sqrt(scores * (1 - scores) / counts), fmt="o", capsize=2)
    for place, rate, count in zip(scores, rates, counts, strict=True):
        axes.annotate(str(count), (place, rate), (-6, 4), textcoords="offset points", ha="right", size=8)
    axes.set_ylim(-0.02, 1.05)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    typer.run(main)
