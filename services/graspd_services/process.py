"""A server in a child process, for the demo, the benchmarks and the tests."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from graspd.errors import Unavailable
from graspd_services.server import READY


@dataclass(frozen=True)
class RunningServer:
    address: str
    metrics_url: str
    process: "subprocess.Popen[str]"


@contextmanager
def running_server(*arguments: str) -> Iterator[RunningServer]:
    """`graspd serve ARGUMENTS` on free loopback ports, ready for requests."""
    command = [sys.executable, "-m", "graspd_cli", "serve", "--port", "0", "--metrics-port", "0", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout is not None
            words = process.stdout.readline().removeprefix(READY).split()
            if not words:
                raise Unavailable("the server did not start")
            yield RunningServer(words[0], words[-1], process)
        finally:
            process.terminate()
