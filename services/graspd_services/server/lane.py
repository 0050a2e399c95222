"""Worker threads behind a queue that is bounded, and fair among callers."""

import math
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Lock
from typing import NamedTuple

from graspd.errors import Overloaded

BURST, MAX_WAITING_BYTES = 64, 512 << 20
BURST_SECONDS, CALM_SECONDS = 0.3, 1.0
TOLERATED = 8  # Requests that may wait for ever, so that a few callers are slowed and never refused.
GREEDY = 3  # Times as many recent requests as another caller's.


class _Job(NamedTuple):
    work: Callable[[], bytes]
    size: int
    answer: Future[bytes]


class Lane:
    """A burst may queue. Once a long queue has stood for BURST_SECONDS, waiting only adds delay, and it is held to
    `standing` requests until it has been calm. Callers take turns, and a greedy one's place goes to a modest one."""

    def __init__(self, workers: int, standing: int) -> None:
        self._pool, self._standing, self._lock = ThreadPoolExecutor(workers, "graspd-worker"), standing, Lock()
        self._waiting = dict[str, deque[_Job]]()
        self._demand, self._halved = Counter[str](), 0.0
        self._crowded_since = self._last_crowded = -math.inf

    def knock(self, caller: str) -> None:
        """Refuses a request that would find no room, before its frame is even received."""
        if (now := time.monotonic()) - self._halved > CALM_SECONDS:
            halvings = min(int((now - self._halved) / CALM_SECONDS), 64)
            self._demand, self._halved = (
                +Counter({name: count >> halvings for name, count in self._demand.items()}),
                now,
            )
        self._demand[caller] += 1
        with self._lock:
            self._giving_way_to(caller, 0)

    def submit(self, caller: str, work: Callable[[], bytes], size: int) -> Future[bytes]:
        """Cancelling the future gives up its place."""
        job = _Job(work, size, Future())
        with self._lock:
            if (greedy := self._giving_way_to(caller, size)) is not None:
                displaced = self._waiting[greedy].pop().answer
                if displaced.set_running_or_notify_cancel():
                    displaced.set_exception(Overloaded("this connection has more than its share of a full queue"))
            self._waiting.setdefault(caller, deque()).append(job)
        if greedy is None:
            self._pool.submit(self._work_once)
        return job.answer

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _giving_way_to(self, caller: str, size: int) -> str | None:
        """Whose newest request must go to make room; None where there is room already."""
        for name, jobs in list(self._waiting.items()):
            self._waiting[name] = deque(job for job in jobs if not job.answer.cancelled())
            if not self._waiting[name]:
                del self._waiting[name]
        count, now = sum(map(len, self._waiting.values())), time.monotonic()
        if size + sum(job.size for jobs in self._waiting.values() for job in jobs) > MAX_WAITING_BYTES:
            raise Overloaded(f"{MAX_WAITING_BYTES >> 20} MiB of requests are already waiting")
        shedding = (
            now - self._last_crowded <= CALM_SECONDS and self._last_crowded - self._crowded_since >= BURST_SECONDS
        )
        if count < (self._standing if shedding else max(2 * self._standing, TOLERATED)):
            return None
        if now - self._last_crowded > CALM_SECONDS:
            self._crowded_since = now
        self._last_crowded = now
        if count < BURST and now - self._crowded_since < BURST_SECONDS:
            return None
        longest = max(self._waiting, key=lambda name: len(self._waiting[name]))
        if len(self._waiting[longest]) > len(self._waiting.get(caller, ())) + 1:
            return longest
        keenest = max(self._waiting, key=lambda name: self._demand[name])
        if self._demand[keenest] > GREEDY * (self._demand[caller] + GREEDY):
            return keenest
        raise Overloaded(f"{count} requests are already waiting; wait a moment, then send a newer frame")

    def _work_once(self) -> None:
        if (job := self._next()) is not None:
            try:
                job.answer.set_result(job.work())
            except Exception as error:
                job.answer.set_exception(error)

    def _next(self) -> _Job | None:
        with self._lock:
            while self._waiting:
                caller = next(iter(self._waiting))
                jobs = self._waiting.pop(caller)
                job = jobs.popleft() if jobs else None
                if jobs:
                    self._waiting[caller] = jobs
                if job and job.answer.set_running_or_notify_cancel():
                    return job
        return None
