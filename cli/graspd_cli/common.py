"""Options and steps that several subcommands share."""

import gc
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graspd import Client, Credentials, Frame, InvalidInput
from graspd.values.effectors import SHIPPED, Effector, find_effector, read_gripper
from graspd.values.options import Mode, PlanArguments
from graspd_services.process import running_server

if TYPE_CHECKING:
    from graspd.files.attempts import Attempt
    from graspd_models.pipeline import Pipeline

Server = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A running gateway's host:port.")]
Models = Annotated[Path | None, typer.Option(metavar="DIR", help="Model folders here replace the shipped ones.")]
Picture = Annotated[Path | None, typer.Option(metavar="FILE", help="Draw masks, shapes and grasps to this PNG.")]
Color = Annotated[Path | None, typer.Option(metavar="FILE", help="A colour image aligned to the depth.")]
DepthScale = Annotated[float | None, typer.Option(metavar="METRES", help="Metres in one unit of the depth file.")]
RayDepth = Annotated[bool, typer.Option("--ray-depth", help="The depth is the distance along each pixel's ray.")]
DepthBuffer = Annotated[
    tuple[float, float] | None,
    typer.Option(metavar="NEAR FAR", help="The depth is OpenGL's 0–1 buffer, with these clipping planes."),
]
CloudInWorld = Annotated[bool, typer.Option("--cloud-in-world", help="The cloud is in the world's frame.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The model folder goes under here; pass this as --models.")]
MaxMass = Annotated[float, typer.Option(metavar="KG", help="What the heaviest object weighs.")]
PoseError = Annotated[float, typer.Option(metavar="METRES", help="How far the arm misses a pose by.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Jobs = Annotated[int, typer.Option(min=1, help="Processes to simulate in.")]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Simulate on this Ray cluster, in place of --jobs.")]
GripperChoice = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME|FILE",
        help=f"{', '.join(SHIPPED)}, or a gripper file. Repeat it to rank several together.",
        show_default="franka_hand",
    ),
]
ModeChoice = Annotated[Mode, typer.Option(help="Search all six degrees of freedom, or only straight down.")]
CameraFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Intrinsics, or the camera's pose, or both.")]
Rectified = Annotated[bool, typer.Option("--rectified", help="The images have no lens distortion left in them.")]
Target = Annotated[str | None, typer.Option(metavar="NAME|ID", help="A class such as cup, or an object id.")]
TableHeight = Annotated[float | None, typer.Option(metavar="METRES", help="The table's world z.")]

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def starting_up() -> Iterator[None]:
    """Imports and kernels make objects that last. Searching those for garbage takes a tenth of a start."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def load_grippers(choices: list[str] | None) -> list[Effector]:
    return list(map(_load_gripper, choices or ["franka_hand"]))


def _load_gripper(choice: str) -> Effector:
    is_file = choice not in SHIPPED and (Path(choice).suffix or os.sep in choice)
    return read_gripper(choice) if is_file else find_effector(choice)


def check_free(out: Path, *models: str) -> None:
    for model in models:
        if (out / model).exists():
            raise InvalidInput(f"--out: {out / model} exists; move it, or name another folder")


def check_either(server: str | None, models: Path | None) -> None:
    if server and models:
        raise InvalidInput("--models: a running server has its own; give this to graspd serve")


@contextmanager
def connected(server: str | None, models: Path | None) -> Iterator[Client]:
    """To the given server, or else to one of our own."""
    check_either(server, models)
    if server:
        with Client(server, credentials=Credentials.from_environment()) as client:
            yield client
    else:
        with running_server(*(["--models", str(models)] if models else [])) as own, Client(own.address) as client:
            yield client


@contextmanager
def open_planner(server: str | None, models: Path | None) -> Iterator[Client | Pipeline]:
    check_either(server, models)
    if server is None:
        from graspd_models.local import load_pipeline

        yield load_pipeline(models)
    else:
        with connected(server, None) as client:
            yield client


def cluster(address: str | None) -> AbstractContextManager[None]:
    if address is None:
        return nullcontext()
    from graspd_sim.cluster import on_ray

    return on_ray(address)


def target_of(text: str | None) -> int | str | None:
    return int(text) if text and text.isdecimal() else text


def check_container_has_world(frame: Frame, options: PlanArguments) -> None:
    """In the camera's frame, a box with z up would open away from the camera."""
    if options.get("container") and frame.world_from_camera is None:
        fix = f"that was not used: {frame.unused_pose}" if frame.unused_pose else "give it with --camera"
        raise InvalidInput(f"--container: it stands level in the world, so it needs the camera's pose; {fix}")


def attempts_in(folder: Path) -> list[Attempt]:
    from graspd.files.attempts import read_attempts

    attempts, skipped = read_attempts(folder)
    counts = ", ".join(f"{count} {cause}" for cause, count in skipped.items()) or "none"
    typer.echo(f"read {len(attempts)} attempts; skipped {counts}", err=True)
    return attempts
