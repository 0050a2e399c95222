"""Where the user's requests meet the planner's answers. Threads share it."""

from collections.abc import Callable
from dataclasses import replace
from threading import Condition
from typing import Any

from graspd.errors import GraspdError, InvalidInput
from graspd.values.memory import Memory
from graspd.values.plan import Plan
from graspd_tools.viewer.state import State, Still, Target

_UNANSWERED: dict[str, Any] = {"answered": False, "refusal": "", "will_retry": False, "chosen": None}


class Desk:
    """A request drops the plan that it outdates at once, and an answer to an earlier request is never taken."""

    def __init__(self, count: int | None, target: Target = None) -> None:
        self.state = State(count, playing=count is None, target=target)
        self.is_open = True
        self._changed = Condition()

    def wait(self, until: Callable[[State], bool], seconds: float) -> State:
        with self._changed:
            self._changed.wait_for(lambda: until(self.state) or not self.is_open, seconds)
            return self.state

    def close(self) -> None:
        with self._changed:
            self.is_open = False
            self._changed.notify_all()

    # The user's requests.

    def seek(self, index: int) -> None:
        """Pause on a saved frame. Ids last only into the next frame, so any other move drops an id as the target."""
        with self._changed:
            state = self.state
            index = max(min(index, (state.count or 0) - 1), 0)
            if index == state.still.index:
                return self.pause()
            has_id = isinstance(state.target, int)
            follows = has_id and index == state.still.index + 1
            still = Still(index, memory=state.memory if follows else Memory())
            target = None if has_id and not follows else state.target
            self._ask(still=still, seen=None, target=target, playing=False, **_UNANSWERED)

    def step(self, frames: int) -> None:
        with self._changed:
            self.seek(self.state.still.index + frames)

    def play(self) -> None:
        """From the start again, if this is the last frame."""
        with self._changed:
            if self.state.still.index + 1 == self.state.count:
                self.seek(0)
            self._change(playing=True, chosen=None)

    def pause(self) -> None:
        with self._changed:
            if self.state.playing:
                self._ask(playing=False)

    def aim(self, target: Target) -> None:
        with self._changed:
            if target != self.state.target:
                self._ask(target=target, **_UNANSWERED)

    def choose(self, rank: int) -> None:
        """Show this grasp alone, or all again if it was. That pauses, as the next plan's ranks are other grasps."""
        with self._changed:
            plan = self.state.plan
            if plan and rank < len(plan.grasps):
                self.pause()
                self._change(chosen=None if rank == self.state.chosen else rank)

    # What the source and the planner found.

    def show(self, asked: State, still: Still, answer: Plan | GraspdError | None) -> None:
        """`answer` is for `still` and the target of `asked`. It is None for a still that cannot be read."""
        with self._changed:
            state = self.state
            if asked.question != state.question:
                return
            changes = _UNANSWERED | {"still": still, "seen": state.seen if still is state.still else None}
            if isinstance(answer, Plan):
                changes |= {"seen": answer, "answered": True}
            elif answer:
                changes |= {"refusal": str(answer), "will_retry": answer.retryable}
            bad_frames = {index: name for index, name in state.bad_frames.items() if index != still.index}
            if state.count is not None and (still.fault or isinstance(answer, InvalidInput)):
                bad_frames[still.index] = still.name
            self._change(bad_frames=bad_frames, **changes)

    def end_at(self, count: int) -> None:
        """A recording has turned out to hold fewer frames than it seemed to."""
        with self._changed:
            self._change(count=count)
            if self.state.still.index >= count:
                self.seek(count - 1)

    def tell_of_camera(self, fault: str) -> None:
        with self._changed:
            if fault != self.state.camera_fault:
                self._change(camera_fault=fault)

    def _ask(self, **changes: Any) -> None:
        self._change(question=self.state.question + 1, **changes)

    def _change(self, **changes: Any) -> None:
        self.state = replace(self.state, **changes)
        self._changed.notify_all()
