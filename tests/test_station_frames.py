"""Each answer is for a frame taken after the question, whatever the camera does."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from bags import write_bag
from graspd import CameraError
from graspd.cameras.recording import Recording
from graspd_tools.station.frames import LiveFrames, SavedFrames
from stations import stamped

PERIOD = 0.05


class Ticks:
    """A clock that moves only while something sleeps, so that a busy machine changes nothing."""

    def __init__(self):
        self.now = 100.0

    def sleep(self, seconds):
        self.now += seconds

    def monotonic(self):
        return self.now

    def time(self):
        return self.now + 1.8e9


class Queued:
    """It takes a frame every period, delivers it `lag` later, and keeps the last `kept` that were not read."""

    def __init__(self, frame, ticks, offset, kept, lag):
        self.frame, self.ticks, self.offset, self.kept, self.lag = frame, ticks, offset, kept, lag
        self.taken = ticks.now

    def read(self):
        self.taken = max(self.taken + PERIOD, self.ticks.now - self.lag - self.kept * PERIOD)
        self.ticks.now = max(self.ticks.now, self.taken + self.lag)
        return stamped(self.frame, None if self.offset is None else self.taken + self.offset)


@pytest.mark.parametrize(
    ("offset", "kept", "lag", "latency"),
    [
        pytest.param(1.8e9, 5, 0.3, 0, id="time of day"),
        pytest.param(1.8e9, 1000, 0, 0, id="time of day, endless queue"),
        pytest.param(1.8e9 + 60, 5, 0, 0, id="a clock that is ahead"),
        pytest.param(0, 5, 0, 0, id="its own clock"),
        pytest.param(0, 1000, 0, 0, id="its own clock, endless queue"),
        pytest.param(0, 5, 0.3, 0.3, id="its own clock, with its latency stated"),
        pytest.param(None, 0, 0.3, 0.3, id="no clock, with its latency stated"),
    ],
)
def test_frames_from_before_the_question_are_passed_over(frame, monkeypatch, offset, kept, lag, latency):
    monkeypatch.setattr("graspd_tools.station.frames.time", ticks := Ticks())
    frames = LiveFrames(camera := Queued(frame, ticks, offset, kept, lag), latency)
    for idle in (10, 0, 0.12, 3):
        ticks.sleep(idle)
        asked = ticks.now
        sight = frames.look()
        assert asked - 1e-6 <= camera.taken < asked + 2
        assert sight.taken <= camera.taken + 1e-6


@pytest.mark.parametrize(
    ("stamp", "cause"), [(lambda: 12.5, "have stopped at 12.5"), (lambda: time.time() - 30, "30.. s old")]
)
def test_a_frozen_or_lagging_camera_is_a_fault(frame, monkeypatch, stamp, cause):
    monkeypatch.setattr("graspd_tools.station.frames.PATIENCE", 1)
    with pytest.raises(CameraError, match=cause):
        LiveFrames(SimpleNamespace(read=lambda: stamped(frame, stamp()))).look()


def test_a_driver_that_hangs_is_a_fault_and_the_frame_that_it_held_is_dropped(frame, monkeypatch):
    released, handed = threading.Event(), []

    def read():
        handed.append(stamped(frame, None))
        released.wait()
        return handed[-1]

    frames = LiveFrames(SimpleNamespace(read=read))
    with monkeypatch.context() as patch:
        patch.setattr("graspd_tools.station.frames.PATIENCE", 0.2)
        for _ in range(2):
            with pytest.raises(CameraError, match="no fresh frame"):
                frames.look()
    released.set()
    assert frames.look().frame is handed[1]


def test_a_recording_gives_each_frame_once_and_then_ends(frame, tmp_path):
    with Recording(write_bag(tmp_path / "cell.db3", frame, count=2), world_frame="base") as recording:
        frames = SavedFrames(recording)
        assert frames.sample().timestamp == 1
        with ThreadPoolExecutor(1) as worker:  # As in a station, which opens it on another thread.
            assert [worker.submit(frames.look).result().frame.timestamp for _ in range(2)] == [1, 2]
        with pytest.raises(CameraError, match="no more frames"):
            frames.look()
