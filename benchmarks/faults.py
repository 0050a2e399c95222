"""Kills and freezes each service while a caller streams through the gateway.

python benchmarks/faults.py
"""

import signal
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from threading import Timer
from typing import Any

import numpy as np

from graspd import Client, Unavailable
from graspd_services.process import running_apart, running_server
from graspd_services.servicers import NAMES
from scenes import frames_of

OUTAGE = 3.0  # Seconds that it stays frozen after the error. A killed one stays down while it starts.


def main() -> None:
    (frame,), sheet = frames_of(1), np.random.default_rng(0).random((2048, 3)) * (0.4, 0.4, 0.003)
    assert frame.color is not None
    with ExitStack() as stack:
        servers = stack.enter_context(running_apart(NAMES))
        client = stack.enter_context(Client(servers["gateway"].address))
        calls: dict[str, Callable[[], Any]] = {
            "plan": lambda: [grasp.pose for grasp in client.plan(frame).grasps],
            "embedding": partial(client.embed, sheet),
            "goal": partial(client.goal, frame.color, frame.color, np.eye(4), "grab red"),
        }
        right = {name: call() for name, call in calls.items()}
        for name, server in servers.items():
            own = name if name in calls else "plan"
            for fault in (signal.SIGSTOP, signal.SIGKILL):
                Timer(0.2, server.process.send_signal, [fault]).start()
                struck = time.monotonic() + 0.2
                error, wrong = _until_error(calls[own], right[own])
                noticed = time.monotonic() - struck
                others = [each for each in calls if each != own and name != "gateway"]
                wrong += sum(not np.array_equal(calls[each](), right[each]) for each in others)
                if fault == signal.SIGSTOP:
                    time.sleep(OUTAGE)
                    server.process.send_signal(signal.SIGCONT)
                else:
                    arguments = [*server.process.args[4:], "--port", server.address.rpartition(":")[2]]  # type: ignore[index]
                    stack.enter_context(running_server(*map(str, arguments)))
                back = time.monotonic()
                wrong += not np.array_equal(_until_answer(calls[own]), right[own])
                print(
                    f"{name:10} {fault.name}: error in {noticed:.2f} s, recovered in {time.monotonic() - back:.2f} s, "
                    f"{wrong} wrong; {error:.48}"
                )


def _until_error(call: Callable[[], Any], right: Any) -> tuple[str, int]:
    wrong = 0
    while True:
        try:
            wrong += not np.array_equal(call(), right)
        except Unavailable as error:
            return str(error), wrong


def _until_answer(call: Callable[[], Any]) -> Any:
    while True:
        try:
            return call()
        except Unavailable:
            time.sleep(0.03)


if __name__ == "__main__":
    main()
