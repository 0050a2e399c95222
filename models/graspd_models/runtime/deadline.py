"""How long a request's work may go on. A running thread cannot be stopped from outside, so the work asks."""

import math
import time
from collections.abc import Callable

from graspd.errors import DeadlineExceeded

# Going on costs one more step, then about as much again to rank what was found, and then the reply.
STEPS_IN_HAND, REPLY_SECONDS = 2, 0.004


class Deadline:
    def __init__(self, seconds: float = math.inf) -> None:
        self._began = self._asked = time.monotonic()
        self._end, self._longest_step = self._began + seconds, 0.0
        self.on_cancel: Callable[[], object] | None = None
        self.cut_short = False
        """Whether `is_near` has said so."""

    def elapsed(self) -> float:
        return time.monotonic() - self._began

    def remaining(self) -> float:
        """It raises once there is none."""
        self._asked = time.monotonic()
        if (seconds := self._end - self._asked) <= 0:
            raise DeadlineExceeded("the deadline passed before the work was done")
        return seconds

    def is_near(self) -> bool:
        """Ask before each optional step. It judges by how long those since `remaining` have taken."""
        self._longest_step = max(self._longest_step, time.monotonic() - self._asked)
        self.cut_short |= self.remaining() < STEPS_IN_HAND * self._longest_step + REPLY_SECONDS
        return self.cut_short

    def cancel(self) -> None:
        self._end = -math.inf
        if self.on_cancel:
            self.on_cancel()
