from itertools import count
from pathlib import Path
from typing import Annotated, Literal

import typer

from graspd import Frame, InvalidInput
from graspd_cli.common import (
    CORES,
    CloudInWorld,
    Color,
    DepthBuffer,
    DepthScale,
    Jobs,
    Ray,
    RayDepth,
    Rectified,
    Seed,
    cluster,
)


def record(
    folder: Annotated[Path, typer.Argument(help="Snapshots are added here; none is replaced.")],
    scene: Annotated[str | None, typer.Option(metavar="NAME", help="The still scene that this frame shows.")] = None,
    depth: Annotated[Path | None, typer.Option(metavar="FILE", help="As for graspd plan.")] = None,
    camera: Annotated[Path | None, typer.Option(metavar="FILE", help="It must give world_from_camera.")] = None,
    color: Color = None,
    depth_scale: DepthScale = None,
    rectified: Rectified = False,
    ray_depth: RayDepth = False,
    depth_buffer: DepthBuffer = None,
    cloud_in_world: CloudInWorld = False,
    source: Annotated[
        Literal["files", "sim", "stacking"],
        typer.Option(help="One frame from files, simulated scenes, or simulated attempts."),
    ] = "files",
    scenes: Annotated[int, typer.Option(min=1, help="For sim and stacking.")] = 40,
    views: Annotated[int, typer.Option(min=2, max=64, help="For sim: how many of each scene.")] = 6,
    unfamiliar: Annotated[bool, typer.Option(help="For sim: objects and a sensor unlike any in training.")] = False,
    toys: Annotated[bool, typer.Option("--toys", help="For stacking: add distractors.")] = False,
    seed: Seed = 0,
    jobs: Jobs = CORES,
    ray: Ray = None,
) -> None:
    """Save posed snapshots, for graspd train shape; or stacking attempts, for graspd train goal and search."""
    from graspd.files import read_frame
    from graspd.snapshots import save_snapshot

    if ray and source != "stacking":
        raise InvalidInput("--ray: only --source stacking is spread over machines")
    if source == "files":
        if scene is None or depth is None or camera is None:
            raise InvalidInput("record takes --scene, --depth and --camera, or --source sim")
        frame = read_frame(
            depth,
            camera,
            color,
            depth_scale,
            rectified,
            ray_depth=ray_depth,
            depth_buffer=depth_buffer,
            cloud_in_world=cloud_in_world,
        )
        if frame.unused_pose:
            raise InvalidInput(f"world_from_camera: a snapshot needs the camera's pose, but {frame.unused_pose}")
        print(f"saved {save_snapshot(folder, scene, frame)}")
        return

    import numpy as np
    from rich.progress import track

    if source == "stacking":
        import joblib

        from graspd_sim.stacking.recording import record_attempt

        first = 1 + max(
            (int(path.name.partition("_example")[2][:6]) for path in folder.glob(f"*_example{'[0-9]' * 6}*.h5f")),
            default=0,
        )
        work = (
            joblib.delayed(record_attempt)(folder.resolve(), number, seed, toys)
            for number in range(first, first + scenes)
        )
        with cluster(ray):
            paths = list(track(joblib.Parallel(jobs, return_as="generator")(work), "Recording", scenes))
        print(
            f"saved {scenes} attempts in {folder}, of which {sum('.success' in path.name for path in paths)} succeeded"
        )
        return

    from graspd_sim.sensors.episodes import episodes

    names = (name for number in count() if not (folder / (name := f"sim-{number:03}")).exists())
    for _, seen in track(
        episodes(scenes, views, unfamiliar, (480, 640), np.random.default_rng(seed)), "Recording", scenes
    ):
        name = next(names)
        for view in seen:
            save_snapshot(folder, name, Frame(view.depth, view.intrinsics, view.color, view.world_from_camera))
    print(f"saved {scenes} scenes of {views} views in {folder}")
