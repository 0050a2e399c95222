"""Which frame comes next: a saved one that was asked for, or a live camera's newest."""

import time
from contextlib import AbstractContextManager
from dataclasses import replace
from threading import Condition
from typing import Protocol

from graspd.errors import EndOfFrames, GraspdError
from graspd.live.newest import NewestFrame
from graspd.protocols import Camera
from graspd.rpc.watching import FIRST_FRAME_SECONDS, MAX_AGE
from graspd.values.memory import Memory
from graspd_tools.viewer.desk import Desk
from graspd_tools.viewer.reels import Reel
from graspd_tools.viewer.state import OLD, State, Still


class Feed(Protocol):
    count: int | None
    """Of the saved frames; None for a live camera."""

    def next_still(self, desk: Desk, state: State) -> Still | None:
        """The one to show in place of the state's own; None to stay on that."""


class SavedFeed:
    def __init__(self, reel: Reel) -> None:
        self._reel = reel
        self.count: int | None = len(reel)

    def next_still(self, desk: Desk, state: State) -> Still | None:
        index = state.still.index
        if not state.still.is_read:
            return self._read(desk, state, index, state.still.memory)
        if not state.playing or state.wants_plan:  # While the server is away, no frame goes by unplanned.
            return None
        if index + 1 >= len(self._reel):
            desk.pause()
            return None
        return self._read(desk, state, index + 1, state.memory)

    def _read(self, desk: Desk, state: State, index: int, memory: Memory) -> Still | None:
        still = self._reel.read(index, lambda: desk.is_open and desk.state.question == state.question)
        if len(self._reel) != state.count:
            desk.end_at(len(self._reel))
        return still and replace(still, memory=memory)


class LiveFeed(AbstractContextManager["LiveFeed"]):
    count: int | None = None

    def __init__(self, camera: Camera, name: str) -> None:
        self._camera, self._name, self._changed = camera, name, Condition()
        self._frames = NewestFrame(camera, MAX_AGE, self._changed)
        self._due = time.monotonic() + FIRST_FRAME_SECONDS
        self._failure = ""

    def next_still(self, desk: Desk, state: State) -> Still | None:
        with self._changed:
            shot, self._frames.shot = self._frames.shot, None
        if shot:
            self._due, self._failure = shot.taken + OLD, ""
        elif self._frames.failure:
            self._recover(self._frames.failure)
        desk.tell_of_camera(self._fault())
        if shot is None or (state.still.is_read and not state.playing):
            return None
        return Still(state.still.index + 1, self._name, shot.frame, taken=shot.taken, memory=state.memory)

    def __exit__(self, *_: object) -> None:
        self._frames.stop(FIRST_FRAME_SECONDS)

    def _recover(self, failure: Exception) -> None:
        """The reading has ended. One bad frame must not end the viewing, and a driver may raise anything."""
        self._failure = str(failure) if isinstance(failure, GraspdError) else repr(failure)
        if isinstance(failure, EndOfFrames):
            self._failure = self._failure or "it has no more"
        else:
            self._frames = NewestFrame(self._camera, MAX_AGE, self._changed)

    def _fault(self) -> str:
        if self._failure or time.monotonic() < self._due:
            return self._failure
        return str(self._frames.trouble or "it does not answer")
