import importlib
from pathlib import Path
from typing import Annotated, Literal

import typer

from graspd import InvalidInput
from graspd_cli.common import CORES, Jobs, Out, Seed, check_free

QUICK_EFFORT = 0.2


def train(
    model: Annotated[
        Literal["detection", "shape", "grasp"], typer.Argument(help="Train grasp last: it learns from the other two.")
    ],
    snapshots: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For shape: fine-tune the shipped model on these.")
    ] = None,
    out: Out = Path("out/models"),
    work: Annotated[
        Path, typer.Option(metavar="DIR", help="Generated data and checkpoints. A rerun resumes from them.")
    ] = Path("out/training"),
    quick: Annotated[bool, typer.Option("--quick", help=f"A usable model sooner: --effort {QUICK_EFFORT}.")] = False,
    effort: Annotated[
        float, typer.Option(min=1e-6, help="Samples to learn from, as a multiple of the shipped model's.")
    ] = 1.0,
    seed: Seed = 0,
    jobs: Jobs = CORES,
) -> None:
    """Rebuild a model from a seed, on data that the simulator generates; or adapt shape to your snapshots."""
    if snapshots and model != "shape":
        raise InvalidInput("--snapshots: only the shape model learns from them")
    check_free(out, *([model, "grasp"] if snapshots else [model]))

    from graspd_models.memory import keep_freed_memory
    from graspd_models.training.run import Run

    keep_freed_memory(1024)
    run = Run(model, out, work, seed, QUICK_EFFORT if quick else effort, jobs)
    if snapshots is None:
        manifest = importlib.import_module(f"graspd_models.{model}.training.recipe").train(run)
        print(f"wrote {out / model}: " + ", ".join(f"{name} {score:g}" for name, score in manifest.scores.items()))
        return

    from graspd_models.shape.training.adaptation import adapt

    result = adapt(run, snapshots)
    print(f"{'held-out score':24} before   after")
    for name, before in result.before.items():
        print(f"{name:24} {before:6.4f}  {result.after[name]:6.4f}")
    if not result.helped:
        print("Tuning did not help, so the shipped weights were kept. Record more scenes.")
    print(f"wrote {out / 'shape'} and the recalibrated {out / 'grasp'}; pass --models {out}")
