"""How old a frame is, whatever clock stamped it."""

import math
import time

from graspd.errors import CameraError
from graspd.values.frame import Frame

SAME_CLOCK = 3600.0  # Seconds. A timestamp this near the time of day is taken to be the time of day.
MAX_DRIFT = 0.5  # Any other clock may lose this share of the time, as a simulator's does.
RESTART = 1.0  # Seconds. A camera whose clock goes back this far has restarted.


class FrameClock:
    """For one camera. On a clock of the camera's own, the promptest frame so far is taken to have had no delay."""

    def __init__(self) -> None:
        self._least_lag, self._arrived, self._stamp = math.inf, 0.0, -math.inf

    def taken(self, frame: Frame) -> float:
        """When a frame that has just arrived was taken, by `time.monotonic`."""
        now, stamp = time.monotonic(), frame.timestamp
        if stamp is None:
            return now
        lag, late = now - stamp, time.time() - stamp
        drifted = self._least_lag + MAX_DRIFT * (now - self._arrived)
        self._least_lag = lag if stamp < self._stamp - RESTART else min(drifted, lag)
        self._arrived, self._stamp = now, stamp
        return now - max(lag - self._least_lag, late if abs(late) < SAME_CLOCK else 0)

    def fresh(self, frame: Frame, max_age: float) -> float:
        """As `taken`, but it refuses a frame that is old or a repeat."""
        repeated = frame.timestamp is not None and self._stamp - RESTART <= frame.timestamp <= self._stamp
        if repeated:
            raise CameraError(f"camera: its timestamps have stopped at {self._stamp:.3f}")
        if (age := self.since(taken := self.taken(frame))) > max_age:
            raise CameraError(f"camera: its frames are {age:.1f} s old by their timestamps; the limit is {max_age:g} s")
        return taken

    @staticmethod
    def since(taken: float) -> float:
        return time.monotonic() - taken
