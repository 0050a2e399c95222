"""Options and steps that several subcommands share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graspd import GRIPPERS, Client, Frame, Gripper, InvalidInput, Plan
from graspd.geometry import Array
from graspd.grippers import FRANKA_HAND, find_gripper
from graspd.plan import Mode

if TYPE_CHECKING:
    from graspd_models.pipeline import Pipeline

Server = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A running gateway's host:port.")]
Models = Annotated[Path | None, typer.Option(metavar="DIR", help="Model folders here replace the shipped ones.")]
Picture = Annotated[Path | None, typer.Option(metavar="FILE", help="Draw masks, shapes and grasps to this PNG.")]
Color = Annotated[Path | None, typer.Option(metavar="FILE", help="A colour image aligned to the depth.")]
DepthScale = Annotated[float | None, typer.Option(metavar="METRES", help="Metres in one unit of the depth file.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The model folder goes under here; pass this as --models.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Jobs = Annotated[int, typer.Option(min=1, help="Processes to simulate in.")]
GripperChoice = Annotated[str, typer.Option(metavar="NAME|FILE", help=f"{', '.join(GRIPPERS)}, or a gripper file.")]
ModeChoice = Annotated[Mode, typer.Option(help="Search all six degrees of freedom, or only straight down.")]

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def load_gripper(choice: str) -> Gripper:
    is_file = choice not in GRIPPERS and (Path(choice).suffix or os.sep in choice)
    return Gripper.read(choice) if is_file else find_gripper(choice)


def check_free(out: Path, *models: str) -> None:
    for model in models:
        if (out / model).exists():
            raise InvalidInput(f"--out: {out / model} exists; move it, or name another folder")


@contextmanager
def open_planner(server: str | None, models: Path | None) -> Iterator["Client | Pipeline"]:
    if server is None:
        from graspd_models.local import load_pipeline

        yield load_pipeline(models)
    elif models is not None:
        raise InvalidInput("--models: a running server has its own; give this to graspd serve")
    else:
        with Client(server) as client:
            yield client


def picture_of(
    planner: "Client | Pipeline", frame: Frame, plan: Plan, labels: Array | None = None, gripper: Gripper = FRANKA_HAND
) -> Array:
    from graspd_models.picture import draw_plan

    labels = planner.detect(frame).labels if labels is None else labels
    return draw_plan(frame, labels, planner.complete(frame, labels), plan, gripper)
