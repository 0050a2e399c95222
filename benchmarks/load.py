"""Throughput, and what overload does to it. Callers run here, on the same cores as the server.

python benchmarks/load.py split       # CPU time for a plan: services apart, against one process
python benchmarks/load.py cores       # two cores against one
python benchmarks/load.py overload    # ten times the callers that saturate it
"""

import os
import random
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import cycle
from typing import NamedTuple

import numpy as np
import psutil
import typer
from rich.progress import track

from graspd import Client, Overloaded, Plan
from graspd.rpc.calls import grasping
from graspd.rpc.connection import Call
from graspd_services.process import RunningServer, running_apart, running_server
from graspd_services.servicers import STAGES
from scenes import frames_of

FIRST_PAUSE, LONGEST_PAUSE = 0.05, 1.0
app = typer.Typer()


class Load(NamedTuple):
    latencies: list[float]
    refusals: list[float]
    per_second: float


@app.command()
def split(rounds: int = 10) -> None:
    calls = _calls()
    with running_server() as whole, running_apart(STAGES) as apart:
        cases = {"one process": [whole], "apart": list(apart.values())}
        before, latencies = {name: _cpu(each) for name, each in cases.items()}, dict[str, list[float]]()
        with Client(whole.address) as one, Client(apart["gateway"].address) as other:
            for call in track(calls * rounds, "Planning"):
                for name, client in zip(cases, (one, other), strict=True):
                    start = time.perf_counter()
                    client.call(call)
                    latencies.setdefault(name, []).append(time.perf_counter() - start)
        used = {name: (_cpu(each) - before[name]) / (rounds * len(calls)) for name, each in cases.items()}
    for name, seconds in used.items():
        print(
            f"{name:12} {seconds / used['one process']:.2f}× the CPU time ({1000 * seconds:.1f} ms), "
            f"median {1000 * np.median(latencies[name]):.1f} ms"
        )


@app.command()
def cores(seconds: float = 4, rounds: int = 4) -> None:
    """Two servers on a core each show what the machine allows."""
    calls, (first, second, *_), rates = _calls(), sorted(os.sched_getaffinity(0)), dict[str, list[float]]()
    with ExitStack() as stack:

        def server_on(*allowed: int) -> str:
            os.sched_setaffinity(0, allowed)
            return stack.enter_context(running_server()).address

        one, other, both = server_on(first), server_on(second), server_on(first, second)
        cases = {"one core": [one] * 2, "two cores": [both] * 4, "two servers": [one, other] * 2}
        for name in track([*cases] * rounds, "Planning"):
            for thread in psutil.Process().threads():  # The callers get no core that the server lacks.
                with suppress(ProcessLookupError):
                    os.sched_setaffinity(thread.id, {first} if name == "one core" else {first, second})
            rates.setdefault(name, []).append(_load(cases[name], calls, seconds).per_second)
    for name, each in rates.items():
        print(f"{name:12} {np.mean(each) / np.mean(rates['one core']):.2f}× ({np.mean(each):.1f} plans a second)")


@app.command()
def overload(seconds: float = 120, apart: bool = False) -> None:
    calls, memory = _calls(), []
    with ExitStack() as stack, ThreadPoolExecutor(1) as pool:
        servers = (
            stack.enter_context(running_apart(STAGES)) if apart else {"gateway": stack.enter_context(running_server())}
        )
        address = servers["gateway"].address
        ramp = {count: _load([address] * count, calls, 6) for count in track((1, 2, 3, 4), "Ramping")}
        peak, unloaded = max(each.per_second for each in ramp.values()), ramp[1].latencies
        saturating = min(count for count, each in ramp.items() if each.per_second >= 0.95 * peak)
        flooding = pool.submit(_load, [address] * 10 * saturating, calls, seconds)
        for _ in track(range(12), f"{10 * saturating} callers"):
            time.sleep(seconds / 12.1)
            memory.append(sum(psutil.Process(each.process.pid).memory_info().rss for each in servers.values()) / 1e6)
        flood = flooding.result()
    p99 = np.percentile(flood.latencies, 99)
    print(f"{10 * saturating} callers: {flood.per_second / peak:.0%} of the peak, {peak:.1f} plans a second")
    print(
        f"accepted p99 {1000 * p99:.0f} ms: {p99 / np.percentile(unloaded, 99):.1f}× the unloaded p99, "
        f"{p99 / np.median(unloaded):.1f}× its median"
    )
    print(f"{len(flood.refusals)} refusals, in a median {1000 * np.median(flood.refusals):.1f} ms")
    print("MB:", *(f"{each:.0f}" for each in memory))


def _calls() -> list[Call[Plan]]:
    """Made once, and not decoded: callers are on other machines in life, and should cost this one little."""
    with Client() as client:
        calls = [grasping.plan(client, frame) for frame in frames_of(20)]
    return [replace(call, decode=len) for call in calls]  # type: ignore[arg-type]


def _load(addresses: Sequence[str], calls: list[Call[Plan]], seconds: float) -> Load:
    """A caller for each address. One that is refused waits, at random, up to twice as long each time."""
    latencies, refusals, began = list[float](), list[float](), time.perf_counter()

    def caller(number: int) -> None:
        rng, pause = random.Random(number), FIRST_PAUSE
        with Client(addresses[number]) as client:
            for call in cycle(rng.sample(calls, len(calls))):
                start = time.perf_counter()
                try:
                    client.call(call)
                except Overloaded:
                    refusals.append(time.perf_counter() - start)
                    time.sleep(rng.uniform(pause / 2, pause))
                    pause = min(2 * pause, LONGEST_PAUSE)
                else:
                    latencies.append(time.perf_counter() - start)
                    ends.append(time.perf_counter())
                    pause = FIRST_PAUSE
                if time.perf_counter() > began + seconds:
                    return

    ends = list[float]()
    with ThreadPoolExecutor(len(addresses)) as pool:
        list(pool.map(caller, range(len(addresses))))
    return Load(latencies, refusals, (len(ends) - 1) / (max(ends) - min(ends)))


def _cpu(servers: Sequence[RunningServer]) -> float:
    return sum(sum(psutil.Process(each.process.pid).cpu_times()[:2]) for each in servers)


if __name__ == "__main__":
    app()
