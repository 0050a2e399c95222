"""Scores against the outcomes of full attempts, through gRPC, at any of the grasps offered and not only the best.

python benchmarks/calibration.py [--objects DIR] [--plot FILE]
"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import typer
from matplotlib.figure import Figure
from rich.progress import track

from graspd import Client, Plan
from graspd.frame import Frames
from graspd.geometry import Array
from graspd_services.process import running_server
from graspd_sim.benchmark.rounds import Benchmark

BINS = 10


class _AnyGrasp(Client):
    def plan(self, frame: Frames, **options: Any) -> Plan:
        plan = super().plan(frame, min_score=0, **options)
        rng = np.random.default_rng([int(1e9 * grasp.score) for grasp in plan.grasps])
        return replace(plan, grasps=[plan.grasps[index] for index in rng.permutation(len(plan.grasps))])


def main(
    objects: Path | None = None, plot: Path = Path("out/calibration.png"), rounds: int = 50, seed: int = 0
) -> None:
    attempts = []
    with running_server() as server:
        for benchmark in (
            Benchmark("packed", "random", objects, seed=seed),
            Benchmark("pile", "random", objects, seed=seed),
        ):
            for each in (benchmark, replace(benchmark, setting="noisy", seed=seed + 1000)):
                playing = each.run(partial(_AnyGrasp, server.address), rounds, jobs=-1)
                attempts += [
                    a for played in track(playing, f"{each.setting} {each.scene}", rounds) for a in played.attempts
                ]
    scores, succeeded = np.array([(a.score, not a.touched and not a.fault) for a in attempts]).T
    bins = np.minimum(scores * BINS, BINS - 1).astype(int)
    counts, promised, kept = (np.bincount(bins, weights, BINS) for weights in (None, scores, succeeded))
    error = np.abs(promised - kept).sum() / len(scores)
    print(f"calibration error {error:.3f} over {len(scores)} attempts, of which {succeeded.mean():.1%} succeeded")
    used = counts > 0
    _draw(promised[used] / counts[used], kept[used] / counts[used], counts[used], error, plot)


def _draw(scores: Array, rates: Array, counts: Array, error: float, path: Path) -> None:
    figure = Figure((5, 4.6), layout="constrained")
    axes = figure.add_subplot(xlabel="Score", ylabel="Share that arrived untouched and lifted", xlim=(0, 1.02))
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
