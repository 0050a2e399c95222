"""Timing a request's stages."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from graspd_models.runtime.deadline import Deadline


class Clock:
    def __init__(self, deadline: Deadline) -> None:
        self.deadline = deadline
        self.timings: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """No stage begins after the deadline."""
        self.deadline.remaining()
        start = time.perf_counter()
        yield
        self.timings[name] = self.timings.get(name, 0) + time.perf_counter() - start
