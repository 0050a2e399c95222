"""A live stream's rate, age and memory, with the camera, the client and the server on this machine's cores.

python benchmarks/stream.py [--frames 20000] [--moving]
"""

import os
import subprocess
import sys
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import typer
from rich.progress import track

from graspd import Client, Frame
from graspd_services.process import running_server
from graspd_sim.cell import WORKSPACE, Cell
from graspd_sim.physics.world import World

RATE, TAKES = 30, 30


class _Replayer:
    def __init__(self, frames: list[Frame]) -> None:
        self._frames, self._start = frames, time.time()

    def read(self) -> Frame:
        tick = int((time.time() - self._start) * RATE) + 1
        time.sleep(max(self._start + tick / RATE - time.time(), 0))
        return replace(self._frames[tick % len(self._frames)], timestamp=self._start + tick / RATE)


def main(frames: int = 20_000, moving: bool = False, seed: int = 3) -> None:
    with World() as world:
        cell, takes = Cell(world, "pile", 5, seed), []
        starts = {body: world.pose(body) for body in world.objects}
        for phase in np.arange(TAKES) * 2 * np.pi / TAKES:
            for body, pose in starts.items():
                world.place(body, pose + np.pad([[0.04 * moving * np.sin(phase)]], ((0, 3), (3, 0))))
            takes.append(cell.camera.read())
    rows, memory = [], []
    with running_server() as server, Client(server.address) as client:
        watch = client.watch(_Replayer(takes), on_error=print, workspace=WORKSPACE)
        with watch:
            for plan in track(islice(watch, frames), "Streaming", frames, update_period=2):
                place = plan.grasps[0].pose[:3, 3] if plan.grasps else np.zeros(3)
                rows.append((time.time(), plan.frame_number, plan.age, *place))
                if len(rows) in (frames // 10, frames):
                    memory.append(
                        f"client {_megabytes(os.getpid()):.0f} MB, server {_megabytes(server.process.pid):.0f} MB"
                    )
    times, numbers, ages, *places = np.array(rows, float).T
    print(f"{(frames - 1) / np.ptp(times):.2f} plans a second, for {frames / (np.ptp(numbers) + 1):.1%} of the frames")
    print("age: median {:.0f} ms, p99 {:.0f} ms".format(*np.percentile(1000 * ages, (50, 99))))
    print(f"the best grasp moved {np.count_nonzero(np.linalg.norm(np.diff(places), axis=0) > 0.001)} times")
    print("after a tenth: {}; at the end: {}".format(*memory))
    timing = "import time; start = time.perf_counter(); import graspd; print(time.perf_counter() - start)"
    print(
        f"import graspd: {min(float(subprocess.check_output([sys.executable, '-c', timing])) for _ in range(3)):.2f} s"
    )


def _megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


if __name__ == "__main__":
    typer.run(main)
