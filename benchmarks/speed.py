"""Times a plan through Python and gRPC on one core, as ratios to a peer planner in the same run.

python benchmarks/speed.py [--objects DIR] [--peer module:factory]
"""

import os
import pkgutil
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from rich.progress import track

from graspd import Client, Frame, GraspPlanner
from graspd_models.local import load_pipeline
from graspd_services.process import running_server
from graspd_sim.benchmark.table import TABLE_HEIGHT, WORKSPACE
from scenes import frames_of


def main(
    objects: Annotated[Path | None, typer.Option(help="The published object sets.")] = None,
    peer: Annotated[
        str, typer.Option(help="The planner that ratios are against.")
    ] = "graspd_sim.benchmark.baseline:TopDown",
    scenes: int = 30,
    repeats: int = 4,
) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # The server and the command line inherit it.
    small, large = frames_of(scenes, objects), frames_of(scenes, objects, size=(720, 1280))
    crowded = frames_of(1 + scenes // 5, objects, "bin", 30)
    with running_server():  # Fills the kernel cache.
        pass
    start = time.perf_counter()
    with running_server() as server, Client(server.address) as client:
        ready = time.perf_counter() - start
        cases: dict[str, Callable[[int], object]] = {
            "peer": partial(_plan, pkgutil.resolve_name(peer)(), small),
            "gRPC, 640×480, five objects": partial(_plan, client, small),
            "Python, in process": partial(_plan, load_pipeline(), small),
            "gRPC, 1280×720": partial(_plan, client, large),
            "gRPC, a bin of 30": lambda index: client.plan(crowded[index % len(crowded)]),
        }
        seconds: dict[str, list[float]] = {name: [] for name in cases}
        # Interleaved, so that a busy machine slows every case alike. The first pass warms up.
        for index in track(range(-1, scenes * repeats), "Timing", auto_refresh=False):
            for name, case in cases.items():
                seconds[name] += [time_of(partial(case, index % scenes))]
        seconds = {name: times[1:] for name, times in seconds.items()}
        peak = next(
            line for line in Path(f"/proc/{server.process.pid}/status").read_text().splitlines() if "VmHWM" in line
        )
        stages = [client.plan(frame).timings for frame in small]
    for name, times in seconds.items():
        median, p99 = np.percentile(times, (50, 99))
        ratio = np.median(seconds["peer"]) / median
        print(f"{name:30} {ratio:6.2f}× the peer's speed   median {1000 * median:7.1f} ms   p99 {1000 * p99:7.1f} ms")
    print("stages:", ", ".join(f"{stage} {1000 * np.median([t[stage] for t in stages]):.1f} ms" for stage in stages[0]))
    print(f"server: ready in {ready:.1f} s, peak memory {int(peak.split()[1]) * 1024 / 1e6:.0f} MB")


def _plan(planner: GraspPlanner, frames: list[Frame], index: int) -> None:
    planner.plan(frames[index], workspace=WORKSPACE, table_height=TABLE_HEIGHT)


def time_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


if __name__ == "__main__":
    typer.run(main)
