"""A server in a child process, for the demo, the benchmarks and the tests."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from graspd.errors import Unavailable

READY = "graspd is serving on"


@dataclass(frozen=True)
class RunningServer:
    address: str
    metrics_url: str
    process: subprocess.Popen[str]


@contextmanager
def running_server(*arguments: str, **popen: Any) -> Iterator[RunningServer]:
    """`graspd serve ARGUMENTS` on free loopback ports, ready for requests."""
    command = [sys.executable, "-m", "graspd_cli", "serve", "--port", "0", "--metrics-port", "0"]
    command += ["--log-level", "warning", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **popen) as process:
        try:
            assert process.stdout is not None
            words = process.stdout.readline().removeprefix(READY).split()
            if not words:
                raise Unavailable("the server did not start")
            yield RunningServer(words[0], words[-1], process)
        finally:
            process.terminate()


@contextmanager
def running_apart(names: Sequence[str], *arguments: str, **popen: Any) -> Iterator[dict[str, RunningServer]]:
    """Each of these services in a process of its own, and a gateway to them."""
    with ExitStack() as stack:
        servers = {name: stack.enter_context(running_server(name, *arguments, **popen)) for name in names}
        addresses = [f"--{name}={running.address}" for name, running in servers.items()]
        yield servers | {"gateway": stack.enter_context(running_server("gateway", *addresses, *arguments, **popen))}
