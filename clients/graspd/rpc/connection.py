"""What the blocking client and the asyncio one share."""

import math
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

from google.protobuf.message import Message

from graspd.errors import InvalidInput
from graspd.live.failures import Failures
from graspd.rpc.credentials import Credentials
from graspd.rpc.saved_calls import SavedCall
from graspd.rpc.transport import FRAME_AGE, FRAMES_DROPPED, Metadata, open_channel, translated_errors

DEFAULT_ADDRESS = "127.0.0.1:50051"
DEFAULT_TIMEOUT = 10.0
_LAST_CALL = ContextVar[SavedCall]("graspd's last call")


@dataclass(frozen=True)
class Call[Result]:
    method: str
    request: bytes
    decode: Callable[[bytes], Result]
    seconds: float
    metadata: Metadata = ()

    def for_frame(self, age: float, dropped: int = 0) -> Self:
        """For the server's metrics. They stay out of the request, so that a replay is exact."""
        return replace(self, metadata=((FRAME_AGE, f"{age:.4f}"), (FRAMES_DROPPED, str(dropped))))

    def answered(self, response: Callable[[], bytes], peer: str) -> Result:
        _LAST_CALL.set(SavedCall(self.method, self.request))
        with translated_errors(peer):
            data = response()
        _LAST_CALL.set(SavedCall(self.method, self.request, data))
        return self.decode(data)


class Connection:
    """Threads, or tasks, may share one. `timeout` is in seconds, for each call."""

    on_fast_link = False

    def __init__(
        self, address: str = DEFAULT_ADDRESS, timeout: float = DEFAULT_TIMEOUT, credentials: Credentials | None = None
    ) -> None:
        self.address, self.timeout, self.credentials = address, checked_seconds(timeout), credentials
        token = credentials and credentials.token
        self.metadata: Metadata = (("authorization", f"Bearer {token}"),) if token else ()
        self.reported = Failures()
        self.failures = self.reported.grasps
        """The latest reported failures, which plans with no `avoid` of their own avoid while the scene is as it was."""
        self.channel: Any = open_channel(address, credentials, self.on_fast_link)
        self.stub_for = cache(partial(_stub, self.channel))

    def save_last_call(self, path: Path | str) -> None:
        """Write this thread's or task's last request, with its answer if it got one, for `graspd replay`."""
        if (call := _LAST_CALL.get(None)) is None:
            raise InvalidInput("save_last_call: this thread or task has made no call yet")
        call.write(Path(path))

    def close(self) -> None:
        self.channel.close()

    def send(self, call: Call[Any]) -> Any:
        """A gRPC future of the answer's bytes."""
        return self.stub_for(call.method).future(call.request, call.seconds, self.metadata + call.metadata)

    def prepare[Result](
        self, method: str, request: Message, decode: Callable[[bytes], Result], timeout: float | None
    ) -> Call[Result]:
        seconds = self.timeout if timeout is None else checked_seconds(timeout)
        return Call(method, request.SerializeToString(), decode, seconds)


def _stub(channel: Any, method: str) -> Any:
    return channel.unary_unary(f"/{method}")


def checked_seconds(seconds: float, field: str = "timeout") -> float:
    if not isinstance(seconds, int | float) or not (math.isfinite(seconds) and 0 < seconds <= 86_400):
        raise InvalidInput(f"{field}: expected a positive number of seconds, up to a day, got {seconds!r}")
    return seconds
