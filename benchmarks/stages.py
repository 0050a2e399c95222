"""What each stage earns, by leaving it out. These pipelines run in process, as no server offers them.

python benchmarks/stages.py tote [--objects DIR]     # shapes and CEM, with a critic trained for each pipeline
python benchmarks/stages.py paper [--objects DIR]    # the paper's Table 4: top-down, visible points against shapes
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

import typer
from rich.progress import track

from graspd_models.grasp.free_search import SERVING
from graspd_models.grasp.planner import Planner
from graspd_models.grasp.training.attempts import Variant
from graspd_models.grasp.training.recipe import learn_critic
from graspd_models.local import load_pipeline
from graspd_models.pipeline import Pipeline
from graspd_models.training.run import Run
from graspd_services.server.allocator import prepare_to_train
from graspd_sim.benchmark import carries, scores
from graspd_sim.benchmark.clearing import Clearing, scanned_objects
from graspd_sim.benchmark.places import PLACES
from graspd_sim.benchmark.rounds import Benchmark
from graspd_sim.benchmark.settings import Setting

VARIANTS = {
    "every stage": Variant(),
    "no shapes": Variant(has_shapes=False),
    "no CEM": Variant(effort=replace(SERVING, schedule=SERVING.schedule._replace(rounds=0))),
}
WORK = Path("out/training")

app = typer.Typer()


@app.command()
def tote(
    objects: Path | None = None, rounds: int = 60, seed: int = 0, effort: float = 0.25, work: Path = WORK, jobs: int = 2
) -> None:
    prepare_to_train()
    clearing = Clearing(PLACES["tote"], scanned_objects(objects, "test") if objects else [], seed)
    for name, variant in VARIANTS.items():
        critic = _critic_for(variant, effort, work, jobs)
        played = list(track(clearing.run(partial(_pipeline, variant, critic), rounds, jobs), name, rounds))
        print(f"{name}: {_written(carries.score(played, 'cleared'))}; {carries.count_outcomes(played)}", flush=True)


@app.command()
def paper(
    objects: Path | None = None,
    rounds: int = 200,
    seed: int = 0,
    effort: float = 0.25,
    work: Path = WORK,
    jobs: int = 2,
) -> None:
    """The rate to read is `dr`: the share of targets lifted."""
    prepare_to_train()
    settings: tuple[Setting, ...] = ("random", "unfamiliar")
    for name in ("no shapes", "every stage"):
        make_planner = partial(_pipeline, VARIANTS[name], _critic_for(VARIANTS[name], effort, work, jobs))
        for setting in settings:
            benchmark = Benchmark("packed", setting, objects, seed=seed, mode="top_down", targeted=True)
            played = list(track(benchmark.run(make_planner, rounds, jobs), name, rounds))
            print(f"{setting}, {name}: {_written(scores.score(played))}; {scores.count_faults(played)}", flush=True)


def _critic_for(variant: Variant, effort: float, work: Path, jobs: int) -> Path:
    return learn_critic(Run("grasp", work.resolve() / "unused", work.resolve(), effort=effort, jobs=jobs), variant)


def _pipeline(variant: Variant, critic: Path) -> Pipeline:
    return replace(load_pipeline(), shape=variant.shape_stage(None), grasp=Planner(critic, variant.effort))


def _written(rates: dict[str, scores.Rate]) -> str:
    form = "{} {percent:.1f} ({low:.1f} to {high:.1f}) of {of}"
    return ", ".join(form.format(name, **rate) for name, rate in rates.items())


if __name__ == "__main__":
    app()
