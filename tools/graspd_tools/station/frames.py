"""A frame for each question, taken after it was asked."""

import logging
import time
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from threading import Thread
from typing import NamedTuple, Protocol

from graspd import Camera, CameraError, EndOfFrames, Frame, GraspdError, InvalidInput
from graspd.cameras.folder import Folder
from graspd.cameras.losses import Losses
from graspd.live.freshness import SAME_CLOCK
from graspd.live.newest import SHORTEST_PERIOD

PATIENCE = 4.0  # Seconds for a fresh frame to come. A RealSense takes two of them to reconnect.
LONGEST_LATENCY = 2  # Seconds.
MAX_PACE = 1.25  # Timestamps that advance this much faster than time are those of a queue being emptied.


class Sight(NamedTuple):
    frame: Frame
    taken: float
    """By `time.monotonic`."""


class Frames(Protocol):
    def look(self) -> Sight:
        """Raises `CameraError`, whatever went wrong."""

    def sample(self) -> Frame:
        """Any frame, to try the set-up on. It takes none from a later look."""


class SavedFrames:
    """Each look takes the next. A folder then stays on its last file, which is read again; a recording ends."""

    def __init__(self, camera: Camera) -> None:
        self._camera, self._losses = camera, Losses()
        self._unused: list[Frame] = []

    def sample(self) -> Frame:
        if isinstance(self._camera, Folder):  # Its first file may yet change before the first question.
            return self._camera[0]
        self._unused = self._unused or [self._read()]
        return self._unused[0]

    def look(self) -> Sight:
        with _as_camera_fault():
            return Sight(self._unused.pop() if self._unused else self._read(), time.monotonic())

    def _read(self) -> Frame:
        try:
            return self._camera.read()
        except EndOfFrames:
            if not isinstance(self._camera, Folder):
                raise
            self._losses.tell("end", "source: the folder has ended, so every answer is now for its last frame")
            return self._camera[-1]


class LiveFrames:
    """The camera is read only when there is a question, so one that flashes a pattern stays dark in between.

    Args:
        latency: Seconds by which a frame may be older than its timestamp, or its arrival, says.
        may_queue: Whether `camera.read` may return frames that have been waiting.
    """

    def __init__(self, camera: Camera, latency: float = 0.0, may_queue: bool = True) -> None:
        if not 0 <= latency <= LONGEST_LATENCY:
            raise InvalidInput(f"latency: expected 0 to {LONGEST_LATENCY} s, got {latency:g}")
        self._camera, self._latency, self._may_queue = camera, latency, may_queue
        self._reading: Future[Frame] | None = None

    def sample(self) -> Frame:
        if (frame := self._read(time.monotonic() + PATIENCE)) is None:
            raise CameraError(f"camera: no frame within {PATIENCE:g} s")
        return frame

    def look(self) -> Sight:
        if self._latency:
            time.sleep(self._latency)
        asked, previous, doubt = time.monotonic(), None, ""
        end = asked + PATIENCE
        while frame := self._read(end):
            arrival = Sight(frame, time.monotonic())
            if not (doubt := self._doubt(arrival, previous, asked)):
                return Sight(frame, asked - self._latency)
            previous = arrival
            time.sleep(SHORTEST_PERIOD)
        raise CameraError(f"camera: no fresh frame within {PATIENCE:g} s" + (doubt and f": {doubt}"))

    def _doubt(self, arrival: Sight, previous: Sight | None, asked: float) -> str:
        """Why this frame may be from before the question; empty if it is from after."""
        stamp = arrival.frame.timestamp
        if stamp is None:
            return ""  # A `Camera` gives what it sees now, and this read began after the question.
        age = time.time() - stamp
        if 0 <= age < SAME_CLOCK:
            late = age > time.monotonic() - asked
            return f"its last was {age:.1f} s old by its timestamp" if late else ""
        # On a clock of the camera's own, one frame says nothing. Two show whether they come as they are taken.
        if previous is None or previous.frame.timestamp is None:
            return "only one came, and its timestamp is not the time of day"
        if stamp <= previous.frame.timestamp:
            return f"its timestamps have stopped at {stamp:.3f}"
        if self._may_queue and stamp - previous.frame.timestamp > MAX_PACE * (arrival.taken - previous.taken):
            return "its timestamps run faster than time, as a queue's do; stamp frames with the time of day"
        return ""

    def _read(self, end: float) -> Frame | None:
        """On a thread of its own, since a driver may hang. None if `end` comes first."""
        if self._reading:  # It began before this question, so its frame is dropped.
            wait([self._reading], end - time.monotonic())
        if time.monotonic() >= end or (self._reading and not self._reading.done()):
            return None
        reading = self._reading = Future()
        Thread(target=self._read_into, args=(reading,), name="graspd-camera", daemon=True).start()
        if not wait([reading], end - time.monotonic()).done:
            return None
        self._reading = None
        return reading.result()

    def _read_into(self, reading: Future[Frame]) -> None:
        try:
            with _as_camera_fault():
                frame = self._camera.read()
            if not isinstance(frame, Frame):
                raise CameraError(f"camera: its read gave {type(frame).__name__}, not a Frame")
            reading.set_result(frame)
        except CameraError as error:
            reading.set_exception(error)


@contextmanager
def _as_camera_fault() -> Iterator[None]:
    try:
        yield
    except GraspdError as error:
        raise CameraError(str(error)) from None
    except Exception as error:  # From a user's own driver.
        logging.getLogger("graspd").exception("The camera failed")
        raise CameraError(f"camera: it raised {type(error).__name__}; the log has the cause") from None
