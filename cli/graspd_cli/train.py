import importlib
from pathlib import Path
from typing import Annotated, Literal

import typer

from graspd import InvalidInput
from graspd_cli.common import CORES, Jobs, Seed

QUICK_EFFORT = 0.2


def train(
    model: Annotated[
        Literal["detection", "shape", "grasp"], typer.Argument(help="Train grasp last: it learns from the other two.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The model folder goes under here; pass it as --models.")
    ] = Path("out/models"),
    work: Annotated[
        Path, typer.Option(metavar="DIR", help="Generated data and checkpoints. A rerun resumes from them.")
    ] = Path("out/training"),
    quick: Annotated[bool, typer.Option("--quick", help=f"A usable model sooner: --effort {QUICK_EFFORT}.")] = False,
    effort: Annotated[
        float, typer.Option(min=0.0001, help="Data and steps, as a multiple of the shipped model's.")
    ] = 1.0,
    seed: Seed = 0,
    jobs: Jobs = CORES,
) -> None:
    """Rebuild a model from a seed, on data that the simulator generates."""
    if (out / model).exists():
        raise InvalidInput(f"--out: {out / model} exists; move it, or name another folder")

    from graspd_models.memory import keep_freed_memory
    from graspd_models.training.run import Run

    keep_freed_memory(1024)
    recipe = importlib.import_module(f"graspd_models.{model}.training.recipe")
    manifest = recipe.train(Run(model, out, work, seed, QUICK_EFFORT if quick else effort, jobs))
    print(f"wrote {out / model}: " + ", ".join(f"{name} {score:g}" for name, score in manifest.scores.items()))
