"""A limit on open connections that idle ones cannot use to shut a controller out."""

from asyncio import WriteTransport
from collections.abc import Callable

MAX_CONNECTIONS = 64


class Connections:
    def __init__(self) -> None:
        self._open: dict[WriteTransport, Callable[[], bool]] = {}

    def admit(self, transport: WriteTransport, in_use: Callable[[], bool]) -> None:
        """Past the limit, the oldest that is not `in_use` is closed, which may be this one."""
        self._open[transport] = in_use
        if len(self._open) > MAX_CONNECTIONS:
            self.drop(next((each for each, is_used in self._open.items() if not is_used()), transport))

    def drop(self, transport: WriteTransport) -> None:
        self.forget(transport)
        transport.abort()

    def forget(self, transport: WriteTransport) -> None:
        self._open.pop(transport, None)
