from itertools import count
from pathlib import Path
from typing import Annotated, Literal

import typer

from graspd import Frame, InvalidInput
from graspd_cli.common import Color, DepthScale, Seed


def record(
    folder: Annotated[Path, typer.Argument(help="Snapshots are added here; none is replaced.")],
    scene: Annotated[str | None, typer.Option(metavar="NAME", help="The still scene that this frame shows.")] = None,
    depth: Annotated[Path | None, typer.Option(metavar="FILE", help="As for graspd plan.")] = None,
    camera: Annotated[Path | None, typer.Option(metavar="FILE", help="It must give world_from_camera.")] = None,
    color: Color = None,
    depth_scale: DepthScale = None,
    source: Annotated[
        Literal["files", "sim"], typer.Option(help="One frame from files, or simulated scenes.")
    ] = "files",
    scenes: Annotated[int, typer.Option(min=1, help="For sim.")] = 40,
    views: Annotated[int, typer.Option(min=2, max=64, help="For sim: how many of each scene.")] = 6,
    unfamiliar: Annotated[bool, typer.Option(help="For sim: objects and a sensor unlike any in training.")] = False,
    seed: Seed = 0,
) -> None:
    """Save posed snapshots, for graspd train shape --snapshots."""
    from graspd.files import read_frame
    from graspd.snapshots import save_snapshot

    if source == "files":
        if scene is None or depth is None or camera is None:
            raise InvalidInput("record takes --scene, --depth and --camera, or --source sim")
        print(f"saved {save_snapshot(folder, scene, read_frame(depth, camera, color, depth_scale))}")
        return

    import numpy as np
    from rich.progress import track

    from graspd_sim.episodes import episodes

    names = (name for number in count() if not (folder / (name := f"sim-{number:03}")).exists())
    for _, seen in track(
        episodes(scenes, views, unfamiliar, (480, 640), np.random.default_rng(seed)), "Recording", scenes
    ):
        name = next(names)
        for view in seen:
            save_snapshot(folder, name, Frame(view.depth, view.intrinsics, view.color, view.world_from_camera))
    print(f"saved {scenes} scenes of {views} views in {folder}")
