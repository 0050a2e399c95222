"""Times a cup's plan through gRPC on one core, as a ratio to a peer planner in the same run.

python benchmarks/cup_speed.py --twins DIR --peer module:factory

The peer's time is the sum of its plan's `timings`, so that one which borrows graspd's masks can leave those out.
"""

import os
import pkgutil
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from rich.progress import track

from graspd import Client
from graspd.files.frames import read_frame
from graspd.geometry import Array
from graspd_services.process import running_server
from graspd_sim.benchmark.cup_twins import place_of
from graspd_sim.benchmark.twin_files import find_twins
from speed import time_of


def main(
    twins: Annotated[Path, typer.Option(help="Real frames, as for graspd benchmark twins.")],
    peer: Annotated[str, typer.Option(help="The planner that ratios are against.")],
    repeats: int = 5,
) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # The server inherits it.
    other, seconds = pkgutil.resolve_name(peer)(), dict[str, list[Array]]()
    with running_server() as server, Client(server.address) as client:
        for folder in track(find_twins(twins), "Timing", auto_refresh=False):
            frame = read_frame(folder / "depth.png", folder / "camera.json", folder / "color.png")
            plan = partial(client.plan, frame, gripper="cup_30")
            times = [(time_of(plan), sum(other.plan(frame).timings.values())) for _ in range(repeats)]
            for place in (place_of(f"{folder.parent.name}/{folder.name}"), "all"):
                seconds.setdefault(place, []).append(np.median(times, axis=0))
    for place, frames in seconds.items():
        ours, theirs = np.median(frames, axis=0)
        print(f"{place:8} {theirs / ours:5.2f}× the peer's speed   {1000 * ours:6.1f} ms against {1000 * theirs:6.1f}")


if __name__ == "__main__":
    typer.run(main)
