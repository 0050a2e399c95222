"""What comes back from a plan."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from graspd.geometry import Array, as_pose, shifted
from graspd.values.grippers import FRANKA_HAND, Gripper
from graspd.values.memory import Memory
from graspd.values.reasons import Reason

APPROACH_DISTANCE = 0.1
"""Metres along −z from which the straight path to a grasp is checked for collisions."""
RETREAT_DISTANCE = 0.1

FrameName = Literal["world", "camera"]


@dataclass(frozen=True, eq=False)
class Grasp:
    pose: Array
    """4×4. The origin is the TCP, midway between the pads; +z is the approach and y the closing axis."""
    opening: float
    """Metres between the pads, to be set before approaching."""
    score: float
    """The probability of reaching the pose untouched and lifting the object."""
    object_id: int
    """The object's label, as `detect` gives it for the same frame. In a stream it lasts from frame to frame."""
    width: float = 0.0
    """Metres between the pads when they meet the object."""
    lift: tuple[float, float, float] = (0, 0, -RETREAT_DISTANCE)
    """The straight move from `pose` to `retreat`, in the grasp's own frame."""
    frame: FrameName = "world"
    gripper: Gripper = field(default=FRANKA_HAND, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "pose", as_pose(self.pose, "grasp.pose"))

    @property
    def pregrasp(self) -> Array:
        """Where the straight approach begins."""
        return shifted(self.pose, -APPROACH_DISTANCE * self.pose[:3, 2])

    @property
    def retreat(self) -> Array:
        """Where to take the object, in a straight line, after closing."""
        return shifted(self.pose, self.pose[:3, :3] @ self.lift)


@dataclass(frozen=True, eq=False)
class Plan:
    grasps: list[Grasp]
    """Best first."""
    reason: str
    """Why there is no grasp, for people to read; empty when there is one."""
    frame: FrameName
    gripper: str
    timestamp: float | None = None
    """The frame's own."""
    depth_scale: float = 1.0
    """What the depth was multiplied by to agree with `table_height`."""
    timings: Mapping[str, float] = field(default_factory=dict)
    """Seconds in each stage."""
    labels: Array | None = field(default=None, repr=False)
    """With `details`: H×W object ids, 0 for background."""
    shapes: Mapping[int, Array] = field(default_factory=dict, repr=False)
    """With `details`: each object's whole surface, as K×3 points."""
    memory: Memory | None = field(default=None, repr=False)
    frame_number: int | None = None
    """In a stream: which frame this is for, counting from 0."""
    age: float | None = None
    """In a stream: seconds from when the frame was taken to when the plan was handed over."""
    partial: bool = False
    """The deadline cut the search short. The grasps passed every check, but more time might have found better."""
    reason_code: Reason = Reason.NONE
    """The main cause of there being no grasp."""
    rejections: Mapping[Reason, int] = field(default_factory=dict)
    """Where a search found no grasp: how many of its poses met each end."""


@dataclass(frozen=True, eq=False)
class Detection:
    labels: Array
    """H×W integers: 0 for background, then 1, 2, ... from the largest object down."""
    names: Mapping[int, str] = field(default_factory=dict)
    """The class of each label that has one, where names were asked for."""
