import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from graspd import InvalidInput
from graspd_cli.common import CORES, Jobs, Out, Ray, Seed, attempts_in, check_free, cluster

if TYPE_CHECKING:
    from graspd_models.training.run import Run

QUICK_EFFORT = 0.2


def train(
    model: Annotated[
        Literal["detection", "shape", "grasp", "cup", "embedding", "flow", "goal"],
        typer.Argument(help="Train grasp and cup after detection and shape: they learn from them."),
    ],
    snapshots: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For shape: fine-tune the shipped model on these.")
    ] = None,
    sequences: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For embedding: fine-tune it and flow on these, with no labels.")
    ] = None,
    garment: Annotated[
        Literal["towel", "tshirt"] | None, typer.Option(help="What they show; else it is guessed.")
    ] = None,
    attempts: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For goal: learn your own cell from these.")
    ] = None,
    calibrate: Annotated[
        bool, typer.Option("--calibrate", help="For grasp or cup: keep the shipped network, and only fit its scores.")
    ] = False,
    out: Out = Path("out/models"),
    work: Annotated[
        Path, typer.Option(metavar="DIR", help="Generated data and checkpoints. A rerun resumes from them.")
    ] = Path("out/training"),
    quick: Annotated[bool, typer.Option("--quick", help=f"A usable model sooner: --effort {QUICK_EFFORT}.")] = False,
    effort: Annotated[
        float, typer.Option(min=1e-6, help="Samples to learn from, as a multiple of the recipe's.")
    ] = 1.0,
    seed: Seed = 0,
    jobs: Jobs = CORES,
    ray: Ray = None,
) -> None:
    """Rebuild a model from a seed, on data that the simulator generates; or adapt one to your recordings."""
    if snapshots and model != "shape":
        raise InvalidInput("--snapshots: only the shape model learns from them")
    if (sequences or garment) and model != "embedding":
        raise InvalidInput("--sequences: only the embedding model learns from them")
    if garment and not sequences:
        raise InvalidInput("--garment: it says what --sequences show, so give those too")
    if attempts and model != "goal":
        raise InvalidInput("--attempts: only the goal model learns from them")
    if calibrate and model not in ("grasp", "cup"):
        raise InvalidInput("--calibrate: only the grasp and cup models have scores to fit")
    check_free(out, model, *["grasp", "cup"] * bool(snapshots), *["flow"] * bool(sequences))

    from graspd_models.detection.detector import Detector
    from graspd_models.runtime.folder import package_of
    from graspd_models.training.provenance import command_line
    from graspd_models.training.run import Run
    from graspd_services.server.allocator import prepare_to_train

    prepare_to_train()
    effort = QUICK_EFFORT if quick else effort
    # --jobs, --ray and --work change where the work is done, and not what is learned.
    command = command_line(
        "train",
        model,
        snapshots=snapshots,
        sequences=sequences,
        garment=garment,
        attempts=attempts,
        calibrate=calibrate,
        seed=seed,
        effort=effort,
    )
    run = Run(model, out.resolve(), work.resolve(), seed, effort, jobs, command)
    if model in ("shape", "grasp", "cup") and not snapshots:
        Detector(run.partners)  # One for other inputs is refused now, and not by a worker once the scenes are made.
    with cluster(ray):
        if sequences:
            return _adapt_cloth(run, sequences, garment)
        if snapshots:
            return _adapt_shape(run, snapshots)
        recipe = importlib.import_module(f"{package_of(model)}.training.recipe")
        if attempts:
            manifest = recipe.train_on(run, attempts_in(attempts))
        else:
            manifest = recipe.recalibrate(run) if calibrate else recipe.train(run)
    print(f"wrote {out / model}: " + ", ".join(f"{name} {score:g}" for name, score in manifest.scores.items()))


def _adapt_cloth(run: Run, sequences: Path, garment: str | None) -> None:
    from graspd_models.cloth.embedding.training.adaptation import adapt

    garment, results = adapt(run, sequences, garment)
    print(f"held-out error on this {garment}\n{'':10} before   after")
    for name, (before, after) in results.items():
        verdict = f"wrote {run.out / name}; pass --models {run.out}" if after < before else "the shipped one stays"
        print(f"{name:10} {before:6.4f}  {after:6.4f}  {verdict}")


def _adapt_shape(run: Run, snapshots: Path) -> None:
    from graspd_models.shape.training.adaptation import adapt

    result = adapt(run, snapshots)
    print(f"{'held-out score':24} before   after")
    for name, before in result.before.items():
        print(f"{name:24} {before:6.4f}  {result.after[name]:6.4f}")
    if not result.helped:
        print("Tuning did not help, so the shipped weights were kept. Record more scenes.")
    print(f"wrote {run.out / 'shape'} and the recalibrated critics beside it; pass --models {run.out}")
