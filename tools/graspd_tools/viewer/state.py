"""All that the page shows, as one value. It is drawn whole, so its parts cannot be of different frames."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from graspd.live.freshness import FrameClock
from graspd.values.frame import Frame
from graspd.values.memory import Memory
from graspd.values.plan import Grasp, Plan

OLD = 2.0  # Seconds. The page shows a few frames a second, so a healthy one is well under this.

Target = int | str | None


@dataclass(frozen=True, eq=False)
class Still:
    """One of a source's frames. With neither `frame` nor `fault`, it has not been read yet."""

    index: int = 0
    name: str = ""
    frame: Frame | None = None
    fault: str = ""
    """Why it cannot be read."""
    taken: float | None = None
    """From a live camera: when, by `time.monotonic`."""
    memory: Memory = field(default_factory=Memory)
    """What it is planned with. Every target gets the same, so that its objects keep their ids."""

    @property
    def is_read(self) -> bool:
        return self.frame is not None or bool(self.fault)

    @property
    def age(self) -> float | None:
        return None if self.taken is None else FrameClock.since(self.taken)

    @property
    def is_old(self) -> bool:
        return (self.age or 0) > OLD


@dataclass(frozen=True, eq=False)
class State:
    count: int | None
    """Of the saved frames; None for a live camera."""
    playing: bool
    target: Target = None
    still: Still = field(default_factory=Still)
    seen: Plan | None = None
    """The last plan for this still. Its objects hold for any target, but its grasps only for its own."""
    answered: bool = False
    """Whether `seen` is for this target."""
    refusal: str = ""
    """Why there is no plan for this target."""
    will_retry: bool = False
    chosen: int | None = None
    """The rank, from 0, of the grasp that is shown alone."""
    camera_fault: str = ""
    bad_frames: Mapping[int, str] = field(default_factory=dict)
    """The name of each, by its index."""
    question: int = 0
    """It changes with each request of the user's that makes a plan in flight the wrong one to show."""

    @property
    def plan(self) -> Plan | None:
        """For this frame and this target."""
        return self.seen if self.answered else None

    @property
    def grasp(self) -> Grasp | None:
        """The chosen one, or else the best."""
        return self.plan.grasps[self.chosen or 0] if self.plan and self.plan.grasps else None

    @property
    def wants_plan(self) -> bool:
        return self.still.frame is not None and not self.answered and (self.will_retry or not self.refusal)

    @property
    def memory(self) -> Memory:
        """For the next frame, if its objects are to keep the ids that the page shows."""
        return (self.seen and self.seen.memory) or self.still.memory
