"""Plans for a live camera. The newest frame wins: the arm has already moved."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from threading import Condition, Lock
from typing import Any, NamedTuple, Self

import numpy as np

from graspd.errors import CameraError, DeadlineExceeded, EndOfFrames, GraspdError
from graspd.live.freshness import FrameClock
from graspd.live.newest import NewestFrame, Shot
from graspd.protocols import Camera
from graspd.rpc.calls import grasping
from graspd.rpc.connection import Call, Connection, checked_seconds
from graspd.values.frame import Frame
from graspd.values.memory import Memory
from graspd.values.options import PlanArguments, PlanOptions
from graspd.values.plan import Plan

MAX_AGE = 1.0
IN_FLIGHT = 2  # One frame is planned while the last is finished, so a slow core does not halve the rate.
AWAY = 0.1  # Seconds. After a longer pause the consumer gets a plan for a new frame, not one begun before it.
FIRST_FRAME_SECONDS = 4.0  # For a camera to start.
SAME_GRASP = 1e-3


class _Flight(NamedTuple):
    shot: Shot
    memory: Memory
    call: Call[Plan]
    answer: Any


class Watch(Iterator[Plan], AbstractContextManager["Watch"]):
    """An iterator that outlives its errors: after one that is `retryable`, ask for the next plan again. With
    `on_error`, those go to it and the iteration carries on."""

    def __init__(
        self,
        connection: Connection,
        camera: Camera,
        max_age: float,
        on_error: Callable[[GraspdError], object] | None,
        options: PlanArguments,
    ) -> None:
        self._connection, self._max_age, self._on_error = connection, checked_seconds(max_age, "max_age"), on_error
        self._memory = options.pop("memory", None) or Memory()
        self.options = options
        """Change these at any time, such as to set a target. No later plan is for the old ones."""
        self.frame: Frame | None = None
        """That of the last plan."""
        self._changed, self._turn, self._flights = Condition(), Lock(), deque[_Flight]()
        self._asked, self._left, self._closed, self._switches = self._question(), 0.0, False, 0
        self._sent = -1
        self._frames = NewestFrame(camera, max_age, self._changed)

    def __next__(self) -> Plan:
        while True:
            try:
                with self._turn:
                    return self._next()
            except GraspdError as error:
                if not (error.retryable and self._on_error):
                    raise
                self._on_error(error)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._frames.stop(FIRST_FRAME_SECONDS)
        with self._turn:
            self._cancel_flights()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _next(self) -> Plan:
        if time.monotonic() - self._left > AWAY:
            self._abandon()
        while True:
            shot = self._wait()
            if self._question() != self._asked:
                self._abandon()
            if shot:
                self._send(shot)
            if self._flights and self._flights[0].answer.done() and (plan := self._receive(self._flights.popleft())):
                self._left = time.monotonic()
                return plan

    def _question(self) -> object:
        """By value, since a list of obstacles or a mask may be changed in place."""
        options = vars(PlanOptions.of(self.options.copy()))
        return _contents([*options.values(), self._connection.failures.copy()])

    def _abandon(self) -> None:
        self._asked = self._question()
        self._cancel_flights()

    def _cancel_flights(self) -> None:
        while self._flights:
            self._flights.pop().answer.cancel()

    def _wait(self) -> Shot | None:
        """Until there is a frame to send, which is returned, or an answer to read."""
        frames, flights = self._frames, self._flights
        patience = self._max_age if self.frame else max(self._max_age, FIRST_FRAME_SECONDS)

        def ready() -> object:
            if self._closed or (flights and flights[0].answer.done()):
                return True
            return (frames.shot and len(flights) < IN_FLIGHT) or (frames.failure and not flights)

        with self._changed:
            if not self._changed.wait_for(ready, None if flights else patience):
                raise CameraError(str(frames.trouble or f"camera: no new frame within {patience:g} s"))
            if self._closed:
                raise StopIteration
            if frames.shot and len(flights) < IN_FLIGHT:
                shot, frames.shot = frames.shot, None
                return shot
            if frames.failure and not flights:
                raise StopIteration if isinstance(frames.failure, EndOfFrames) else frames.failure
            return None

    def _send(self, shot: Shot) -> None:
        if (seconds := self._max_age - FrameClock.since(shot.taken)) > 0:
            options: PlanArguments = {**self.options, "memory": self._memory}
            call = grasping.plan(self._connection, shot.frame, timeout=seconds, **options)
            call, self._sent = call.for_frame(FrameClock.since(shot.taken), shot.number - self._sent - 1), shot.number
            self._flights.append(_Flight(shot, self._memory, call, self._connection.send(call)))
            self._flights[-1].answer.add_done_callback(self._wake)

    def _wake(self, _: object) -> None:
        with self._changed:
            self._changed.notify_all()

    def _receive(self, flight: _Flight) -> Plan | None:
        late = DeadlineExceeded(f"{self._connection.address}: no plan before the frame was {self._max_age:g} s old")
        try:
            plan = flight.call.answered(flight.answer.result, self._connection.address)
        except DeadlineExceeded:
            raise late from None
        if (age := FrameClock.since(flight.shot.taken)) > self._max_age:
            raise late
        if plan.memory is None or not self._follows(flight.memory, plan.memory):
            return None
        self._switches = 0 if _same_favourite(flight.memory, plan.memory) else self._switches + 1
        self._memory, self.frame = plan.memory, flight.shot.frame
        return replace(plan, frame_number=flight.shot.number, age=age)

    def _follows(self, sent: Memory, answer: Memory) -> bool:
        """A frame is sent before the last one's answer is in. If that answer named new objects or chose a new best
        grasp, this one would contradict it; but in a scene that keeps moving, every best grasp is new."""
        moving = self._switches >= 2 and not _same_favourite(sent, answer)
        return sent.next_id == self._memory.next_id and (moving or _same_favourite(sent, self._memory))


def _contents(value: object) -> object:
    if isinstance(value, list | tuple | deque):
        return [_contents(each) for each in value]
    if hasattr(value, "__array__"):
        return np.shape(array := np.asarray(value)), array.tobytes()
    return value


def _same_favourite(one: Memory, other: Memory) -> bool:
    if one.favourite is None or other.favourite is None:
        return one.favourite is other.favourite
    return bool(np.abs(one.favourite - other.favourite).max() < SAME_GRASP)
