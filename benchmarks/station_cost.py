"""What the station adds to a plan: a question's round trip over loopback, less the time in the planner.

python benchmarks/station_cost.py

The station runs in a process of its own, with a camera that has a 640×480 frame ready. Its planner notes how long each
call took, so both times are of the same plan. Each way of asking takes its turn on each frame. On a busy machine
the round trip includes waits for a core, so it also gives the CPU time that the station's process spends between plans.
"""

import os
import socket
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from copy import copy
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import typer

from graspd import Frame, GraspPlanner, Plan
from graspd.geometry import Array
from graspd.values.options import PlanOptions
from graspd_cli.listening import LOOPBACK, start_logging
from graspd_models.local import load_pipeline
from graspd_services.server.allocator import keep_freed_memory
from graspd_services.server.security import Security
from graspd_sim.benchmark.table import CENTRE
from graspd_tools.station.core import Station
from graspd_tools.station.frames import LiveFrames
from graspd_tools.station.listening import Listener, bind
from scenes import frames_of

SCENES = 5


@dataclass
class _Camera:
    frames: list[Frame]
    scene: Any

    def read(self) -> Frame:
        frame: Frame = copy(self.frames[self.scene.value])
        vars(frame)["timestamp"] = time.time()
        return frame


@dataclass
class _TimedPlanner:
    planner: GraspPlanner
    seconds: Any
    """Of the last plan: by the clock, in CPU time, and in CPU time since the plan before it."""
    ended: float = 0.0

    def plan(self, frame: Frame, **options: Any) -> Plan:
        start, began = time.perf_counter(), time.process_time()
        plan = self.planner.plan(frame, **options)
        between, self.ended = began - self.ended, time.process_time()
        self.seconds[:] = time.perf_counter() - start, self.ended - began, between
        return plan


def _serve(camera: _Camera, seconds: Any, http: socket.socket, tcp: socket.socket) -> None:
    with Path(os.devnull).open("w") as nowhere:  # Each answer is logged, as by default.
        os.dup2(nowhere.fileno(), sys.stderr.fileno())
    start_logging("station", "info")
    keep_freed_memory(32)
    options = PlanOptions(workspace=np.array([CENTRE - (0.22, 0.22, 0.05), np.add(CENTRE, (0.22, 0.22, 0.3))]))
    station = Station(LiveFrames(camera), _TimedPlanner(load_pipeline(), seconds), options, max_age=60)
    Listener(station, http, tcp, Security()).run()


def _over_http(connection: HTTPConnection) -> bytes:
    connection.request("POST", "/pick", b"{}")
    answer = connection.getresponse()
    assert answer.status == 200
    return answer.read()


def _over_new_http(port: int) -> bytes:
    with closing(HTTPConnection(LOOPBACK, port)) as connection:
        return _over_http(connection)


def _over_tcp(connection: socket.socket) -> bytes:
    connection.sendall(b"pick\n")
    answer = connection.recv(4096)
    assert answer.startswith(b"(1,")
    return answer


def main(rounds: int = 100) -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    context = get_context("spawn")
    scene, planning = context.RawValue("i"), context.RawArray("d", 3)
    with ExitStack() as stack:
        http, tcp = (stack.enter_context(bind(LOOPBACK, 0, "port")) for _ in range(2))
        process = context.Process(target=_serve, args=(_Camera(frames_of(SCENES), scene), planning, http, tcp))
        process.start()
        stack.callback(process.terminate)
        port = http.getsockname()[1]
        ways: dict[str, Callable[[], bytes]] = {
            "TCP": partial(_over_tcp, stack.enter_context(socket.create_connection(tcp.getsockname(), 120))),
            "HTTP, kept open": partial(_over_http, stack.enter_context(closing(HTTPConnection(LOOPBACK, port)))),
            "HTTP, new connection": partial(_over_new_http, port),
        }
        times = {name: list[list[float]]() for name in ways}
        for number in range(SCENES + rounds):
            scene.value = number % SCENES
            for name, ask in ways.items():
                ask()  # So that all the time between two plans is this way's.
                start = time.perf_counter()
                ask()
                times[name].append([time.perf_counter() - start, *planning])
    for name, rows in times.items():
        trip, plan, plan_cpu, added_cpu = 1000 * np.array(rows[SCENES:]).T  # The first plans load kernels.
        print(f"{name}\n  by the clock  {_summary(trip - plan, plan)}\n  in CPU time   {_summary(added_cpu, plan_cpu)}")


def _summary(added: Array, plan: Array) -> str:
    share, (median, high) = np.median(added) / np.median(plan), np.quantile(added, (0.5, 0.95))
    return f"{share:.1%} of a plan of {np.median(plan):.0f} ms: median {median:.2f} ms, 95th percentile {high:.2f} ms"


if __name__ == "__main__":
    typer.run(main)
