"""Calls whose next message has yet to arrive.

gRPC says nothing of a message until it is whole, so a stalled upload, a slow link and an idle stream look the same.
None of them holds a place that others wait for. They are dropped only when calls or memory run out.
"""

import asyncio
import math
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import psutil

from graspd.errors import Overloaded
from graspd_services.server.allocator import return_freed_memory

MAX_GROWTH = 1 << 30
LOOK_SECONDS = 0.05  # Loopback delivers about 50 MB in this time.


class Uploads:
    def __init__(self) -> None:
        self._awaited = dict[asyncio.Timeout, str]()
        """The way to drop each, and its caller; the oldest first."""
        self._process = psutil.Process()
        self._watcher: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def awaited(self, caller: str) -> AsyncIterator[None]:
        """Raises `Overloaded` in the block, if it is dropped."""
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch_memory())
        try:
            async with asyncio.timeout(None) as upload:
                self._awaited[upload] = caller
                try:
                    yield
                finally:
                    self._awaited.pop(upload, None)
        except TimeoutError:
            raise Overloaded("the server ran short of room while it waited for this call's message") from None

    def make_room_for(self, caller: str) -> bool:
        """Drop the oldest upload of the connection that has most, if that is more than this one has."""
        counts = Counter(self._awaited.values())
        most = max(counts.values(), default=0)
        if most <= counts[caller]:
            return False
        self._drop(next(upload for upload, owner in self._awaited.items() if counts[owner] == most))
        return True

    async def _watch_memory(self) -> None:
        """Which uploads hold the memory cannot be known, so all go but those that began since the last look."""
        least = math.inf
        while earlier := set(self._awaited):
            await asyncio.sleep(LOOK_SECONDS)
            least = min(least, used := self._process.memory_info().rss)
            if used - least > MAX_GROWTH:
                for upload in earlier & self._awaited.keys():
                    self._drop(upload)
                await asyncio.sleep(LOOK_SECONDS)  # For gRPC to free them.
                return_freed_memory()
                least = self._process.memory_info().rss

    def _drop(self, upload: asyncio.Timeout) -> None:
        del self._awaited[upload]
        upload.reschedule(0)
