"""A thread that drains a camera, and keeps only its newest frame."""

import time
from threading import Condition, Event, Thread
from typing import NamedTuple

from graspd.errors import CameraError
from graspd.live.freshness import FrameClock
from graspd.protocols import Camera
from graspd.values.frame import Frame

SHORTEST_PERIOD = 1 / 200  # A camera that never blocks must not take a whole core.
RETRY_SECONDS = 0.2


class Shot(NamedTuple):
    frame: Frame
    number: int
    taken: float


class NewestFrame:
    """`changed` guards `shot`, `trouble` and `failure`, and is notified of each frame and failure."""

    def __init__(self, camera: Camera, max_age: float, changed: Condition) -> None:
        self.shot: Shot | None = None
        self.trouble: CameraError | None = None
        """Why no frame has come since the last one, where that is known."""
        self.failure: Exception | None = None
        """What ended the reading."""
        self._changed, self._stopping = changed, Event()
        self._thread = Thread(target=self._drain, args=(camera, max_age), name="graspd-camera", daemon=True)
        self._thread.start()

    def stop(self, seconds: float) -> None:
        """Wait for a read to finish, so that the camera may be closed; but not for ever on one that hangs."""
        self._stopping.set()
        self._thread.join(seconds)

    def _drain(self, camera: Camera, max_age: float) -> None:
        clock, number, resume = FrameClock(), -1, 0.0
        while not self._stopping.wait(resume - time.monotonic()):
            resume = time.monotonic() + RETRY_SECONDS
            try:
                frame, number = camera.read(), number + 1
                resume += SHORTEST_PERIOD - RETRY_SECONDS
                shot = Shot(frame, number, clock.fresh(frame, max_age))
            except CameraError as error:
                self.trouble = error
                continue
            except Exception as error:  # It is raised again in the consumer's thread.
                with self._changed:
                    self.failure = error
                    self._changed.notify_all()
                return
            with self._changed:
                self.shot, self.trouble = shot, None
                self._changed.notify_all()
