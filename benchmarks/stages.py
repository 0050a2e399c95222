"""What each stage earns, by leaving it out. These pipelines run in process, as no server offers them.

python benchmarks/stages.py bin [--objects DIR]      # shapes, CEM and the critic, on the noisy bin
python benchmarks/stages.py paper [--objects DIR]    # the paper's Table 4: top-down, visible points against shapes
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import typer
from rich.progress import track

from graspd_models.grasp.planner import Planner
from graspd_models.local import load_pipeline
from graspd_models.pipeline import Pipeline
from graspd_models.shape.visible import VisiblePoints
from graspd_sim.benchmark.rounds import Benchmark
from graspd_sim.benchmark.scores import count_faults, score
from graspd_sim.benchmark.settings import Setting

app = typer.Typer()


class _NoCem(Planner):
    refines = False


class _NoCritic(_NoCem):
    """Any collision-free candidate will do."""

    def __init__(self) -> None:
        super().__init__()
        self.critic = lambda _, covered: np.random.default_rng(len(covered)).uniform(0.5, 1, len(covered))


def _without(stage: str) -> Pipeline:
    pipeline = load_pipeline()
    if stage == "shapes":
        return replace(pipeline, shape=VisiblePoints())
    return replace(pipeline, grasp={"nothing": Planner, "CEM": _NoCem, "the critic": _NoCritic}[stage]())


def _report(benchmark: Benchmark, stage: str, rounds: int, jobs: int) -> None:
    title = f"{benchmark.setting}, without {stage}"
    played = list(track(benchmark.run(partial(_without, stage), rounds, jobs), title, rounds, transient=True))
    rates = (
        "{} {percent:.1f} ({low:.1f} to {high:.1f}) of {of}".format(name, **rate)
        for name, rate in score(played).items()
    )
    print(f"{title}: {', '.join(rates)}; {count_faults(played)}", flush=True)


@app.command("bin")
def noisy_bin(objects: Path | None = None, rounds: int = 30, seed: int = 0, jobs: int = -1) -> None:
    for stage in ("nothing", "shapes", "CEM", "the critic"):
        _report(Benchmark("bin", "noisy", objects, seed=seed), stage, rounds, jobs)


@app.command()
def paper(objects: Path | None = None, rounds: int = 200, seed: int = 0, jobs: int = -1) -> None:
    """The rate to read is `dr`: the share of targets lifted."""
    settings: tuple[Setting, ...] = ("random", "unfamiliar")
    for setting in settings:
        for stage in ("shapes", "nothing"):
            _report(
                Benchmark("packed", setting, objects, seed=seed, mode="top_down", targeted=True), stage, rounds, jobs
            )


if __name__ == "__main__":
    app()
