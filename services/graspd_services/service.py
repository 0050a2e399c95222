"""What a servicer is: a proto service, and a plain blocking function for each of its methods."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from google.protobuf.descriptor import ServiceDescriptor
from google.protobuf.message import Message

from graspd.errors import DeadlineExceeded

LONGEST_CALL = 30.0  # Seconds, for a caller that set no deadline.


class Deadline:
    """gRPC does not pass a caller's deadline on to the calls made for it, so this does."""

    def __init__(self, seconds: float | None) -> None:
        self._end = time.monotonic() + (LONGEST_CALL if seconds is None else seconds)

    def remaining(self) -> float:
        seconds = self._end - time.monotonic()
        if seconds <= 0:
            raise DeadlineExceeded("the deadline passed before the work was done")
        return seconds


Method = Callable[[Any, Deadline], Message]
"""One request to one response, on a worker thread. A streaming method is called once for each request."""


@dataclass(frozen=True)
class Service:
    descriptor: ServiceDescriptor
    methods: Mapping[str, Method]
