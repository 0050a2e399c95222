"""What comes back from a plan."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, cast

import numpy as np

from graspd.geometry import Array, as_pose, shifted
from graspd.values.boxes import Box
from graspd.values.containers import Container, Status, as_containers, check_status
from graspd.values.effectors import Effector
from graspd.values.grippers import FRANKA_HAND
from graspd.values.memory import Memory
from graspd.values.reasons import Reason

APPROACH_DISTANCE = 0.1
"""Metres along −z from which the straight path to a grasp is checked for collisions."""
RETREAT_DISTANCE = 0.1
HALF_TURN = np.diag([-1.0, -1, 1, 1])
"""About the approach."""

FrameName = Literal["world", "camera"]

_UNSTATED = cast(Status, None)  # Only a default: no plan keeps it.


@dataclass(frozen=True, eq=False)
class Grasp:
    pose: Array
    """4×4. The origin is the TCP, amid the pads or the lip; +z is the approach and y the closing axis."""
    opening: float
    """Metres between the pads, to be set before approaching. It is 0 for a cup, as is `width`."""
    score: float
    """The probability of reaching the pose untouched and carrying the object, alone and steadily."""
    object_id: int
    """The object's label, as `detect` gives it for the same frame. In a stream it lasts from frame to frame."""
    width: float = 0.0
    """Metres between the pads when they meet the object."""
    lift: tuple[float, float, float] = (0, 0, -RETREAT_DISTANCE)
    """The straight move from `pose` to `retreat`, in the grasp's own frame."""
    frame: FrameName = "world"
    gripper: Effector = field(default=FRANKA_HAND, repr=False)
    """The fingers or the cup that it is for."""
    joints: Array | None = field(default=None, repr=False)
    """With an arm: K×N positions, to be followed in straight lines from clear of the container, in, and out again."""
    closes_at: int = 0
    """The row of `joints` at which the TCP is at `pose`."""
    load: Box | None = field(default=None, repr=False)
    """A box that holds the object, in the grasp's own frame."""
    hang: float = 0.0
    """Metres that the object reaches below the TCP: along the world's z, or else square to its support."""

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
    """The names of those that were asked for, with commas between. Each grasp says which it is for."""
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
    status: Status = _UNSTATED
    """It is "grasps" exactly when there are some, even after `replace`. Left out, it follows from `reason_code`."""
    containers: list[Container] = field(default_factory=list)
    doubts: Mapping[int, Array] = field(default_factory=dict, repr=False)
    """With `details`: how many metres each point of `shapes` is likely to be from the true surface."""
    objects: Mapping[int, Box] = field(default_factory=dict, repr=False)
    """A box that holds each object, by its id."""

    def __post_init__(self) -> None:
        status = status_for(self.reason_code) if self.status is _UNSTATED else self.status
        check_status(status, "plan.status")
        containers = as_containers(self.containers, "plan.containers")
        if self.grasps:
            status = "grasps"
        else:  # A caller may have filtered them all out, which leaves the objects where they were.
            status = "blocked" if status == "grasps" else status
            containers = [replace(each, status="blocked") if each.status == "grasps" else each for each in containers]
        object.__setattr__(self, "status", status)
        object.__setattr__(self, "containers", containers)


def status_for(reason: Reason) -> Status:
    """Of a plan with no grasp. It is never "empty": to find no objects is not to see that there are none."""
    if reason in (Reason.NONE, Reason.NO_OBJECTS, Reason.NO_SUPPORT):
        return "unsure"
    return "no_target" if reason == Reason.NO_TARGET else "blocked"


@dataclass(frozen=True, eq=False)
class Detection:
    labels: Array
    """H×W integers: 0 for background, then 1, 2, ... from the largest object down."""
    names: Mapping[int, str] = field(default_factory=dict)
    """The class of each label that has one, where names were asked for."""
