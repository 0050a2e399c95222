"""What serving a 640×480 RGB-D frame costs when the model does nothing, beside two general model servers.

python benchmarks/serving_cost.py --mlserver ENV/bin/python --pytriton ENV/bin/python

Each peer needs an environment of its own, with `mlserver` or `nvidia-pytriton`. One bare gRPC client calls them all.
"""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import grpc
import numpy as np
import psutil
import typer
from rich.progress import track

from graspd import Client, Frame
from graspd.rpc.calls import grasping
from scenes import frames_of

ROUNDS, CALLS = 5, 60
_IDLE = Path(__file__).with_name("idle_servers.py")


def main(mlserver: Path | None = None, pytriton: Path | None = None) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    (frame,), cases = frames_of(1), dict[str, Any]()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        np.savez(
            folder / "frame.npz", depth=np.rint(1e4 * frame.depth).astype(np.uint16), color=np.asarray(frame.color)
        )
        for name, python in {"graspd": sys.executable, "mlserver": mlserver, "pytriton": pytriton}.items():
            if python:
                with socket.create_server(("127.0.0.1", 0)) as spare:
                    port = spare.getsockname()[1]
                log = stack.enter_context((folder / f"{name}.log").open("w"))
                server = subprocess.Popen([python, _IDLE, name, str(port)], cwd=folder, stdout=log, stderr=log)
                stack.enter_context(server)
                stack.callback(server.terminate)
                client = stack.enter_context(Client(f"127.0.0.1:{port}"))
                cases[name] = psutil.Process(server.pid), _caller(client, frame, folder / f"{name}.pb")
        seconds, used = {name: list[float]() for name in cases}, dict.fromkeys(cases, 0.0)
        for name in track([*cases] * ROUNDS, "Calling", auto_refresh=False):
            process, call = cases[name]
            used[name] -= _cpu(process)
            for _ in range(CALLS):
                start = time.perf_counter()
                call()
                seconds[name].append(time.perf_counter() - start)
            used[name] += _cpu(process)
    for name, times in seconds.items():
        print(
            f"{name:10} latency {np.median(times) / np.median(seconds['graspd']):5.1f}× graspd's "
            f"({1000 * np.median(times):.1f} ms)   "
            f"server CPU {used[name] / used['graspd']:5.1f}× ({1000 * used[name] / len(times):.1f} ms)"
        )


def _caller(client: Client, frame: Frame, saved: Path) -> Callable[[], object]:
    """It returns once the server answers. A peer saves its request in its own protocol."""
    own = grasping.plan(client, frame)
    for _ in range(120):
        time.sleep(0.5)
        with suppress(grpc.RpcError):
            method, data = (
                ("inference.GRPCInferenceService/ModelInfer", saved.read_bytes())
                if saved.exists()
                else (own.method, own.request)
            )
            (call := partial(client.channel.unary_unary(f"/{method}"), data, 10))()
            return call
    raise SystemExit(saved.with_suffix(".log").read_text())


def _cpu(process: psutil.Process) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in (process, *process.children(recursive=True)))


if __name__ == "__main__":
    typer.run(main)
