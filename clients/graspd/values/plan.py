"""What a plan asks for, and what comes back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypedDict, get_args

import numpy as np
from numpy.typing import ArrayLike

from graspd.errors import InvalidInput
from graspd.geometry import Array, as_number, as_pose, shifted
from graspd.values.constraints import Constraints
from graspd.values.grippers import FRANKA_HAND, Gripper, find_gripper
from graspd.values.memory import Memory

MAX_OBJECTS = 128
MAX_AVOIDED = 256
APPROACH_DISTANCE = 0.1
"""Metres along −z from which the straight path to a grasp is checked for collisions."""
RETREAT_DISTANCE = 0.1

Mode = Literal["free", "top_down"]
FrameName = Literal["world", "camera"]
Target = Array | tuple[int, int] | int | str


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
    """Why there is no grasp; empty when there is one."""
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


@dataclass(frozen=True, eq=False)
class Detection:
    labels: Array
    """H×W integers: 0 for background, then 1, 2, ... from the largest object down."""
    names: Mapping[int, str] = field(default_factory=dict)
    """The class of each label that has one, where names were asked for."""


class PlanArguments(TypedDict, total=False):
    """The keywords of `plan`; docs/api.md describes each."""

    gripper: str | Gripper
    target: Target | None
    labels: Array | None
    workspace: ArrayLike | None
    table_height: float | None
    depth_scale_tolerance: float
    avoid: Sequence[Grasp] | None
    min_score: float
    seed: int
    approach: tuple[ArrayLike, float] | None
    obstacles: Sequence[ArrayLike] | Array | None
    reach: tuple[ArrayLike, float] | None
    mode: Mode
    details: bool
    memory: Memory | None


class PlanOptions:
    """`PlanArguments`, checked and with their defaults."""

    def __init__(
        self,
        gripper: str | Gripper = FRANKA_HAND.name,
        target: Target | None = None,
        labels: Array | None = None,
        workspace: ArrayLike | None = None,
        table_height: float | None = None,
        depth_scale_tolerance: float = 0.02,
        avoid: Sequence[Grasp] | None = None,
        min_score: float = 0.5,
        seed: int = 0,
        approach: tuple[ArrayLike, float] | None = None,
        obstacles: Sequence[ArrayLike] | Array | None = None,
        reach: tuple[ArrayLike, float] | None = None,
        mode: Mode = "free",
        details: bool = False,
        memory: Memory | None = None,
    ) -> None:
        if not isinstance(memory, Memory | None):
            raise InvalidInput("memory: expected an earlier plan's memory, or Memory() to begin")
        self.details, self.memory = bool(details), memory
        self.gripper = find_gripper(gripper)
        self.target = _checked_target(target)
        self.labels = labels
        """Checked against the frame, by `checked_labels`."""
        self.constraints = Constraints(workspace, approach, obstacles, reach)
        if not isinstance(mode, str) or mode not in get_args(Mode):
            raise InvalidInput(f"mode: no mode {mode!r:.64}; known: {', '.join(get_args(Mode))}")
        self.mode = mode
        self.table_height = None if table_height is None else as_number(table_height, "table_height")
        self.depth_scale_tolerance = _within(depth_scale_tolerance, "depth_scale_tolerance", 0.5)
        avoid = () if avoid is None else avoid
        if (
            not isinstance(avoid, Sequence)
            or len(avoid) > MAX_AVOIDED
            or not all(isinstance(grasp, Grasp) for grasp in avoid)
        ):
            raise InvalidInput(f"avoid: expected a list of at most {MAX_AVOIDED} Grasp values")
        self.avoid = list(avoid)
        self.min_score = _within(min_score, "min_score", 1)
        if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**64:
            raise InvalidInput(f"seed: expected a whole number from 0 to 2^64 − 1, got {seed!r}")
        self.seed = int(seed)


def _within(value: float, name: str, most: float) -> float:
    number = as_number(value, name)
    if not 0 <= number <= most:
        raise InvalidInput(f"{name}: expected 0 to {most}, got {number:g}")
    return number


def checked_labels(values: Array, size: tuple[int, ...], most: int = MAX_OBJECTS) -> Array:
    """An int32 label image of the given size, from one such image or from N×H×W boolean masks."""
    labels = np.asarray(values)
    if labels.shape[1:] == size:
        if len(labels) > most or labels.dtype != bool:
            raise InvalidInput(f"labels: expected at most {most} boolean masks, got {len(labels)} of {labels.dtype}")
        masks, labels = labels, np.zeros(size, np.int32)
        # Where masks overlap the smaller wins, as it is usually the one on top.
        for index in np.argsort(-np.count_nonzero(masks, axis=(1, 2)), kind="stable"):
            labels[masks[index]] = index + 1
    if labels.shape != size:
        raise InvalidInput(f"labels: their shape is {labels.shape}, but the depth's is {size}")
    if labels.dtype.kind not in "iub" or labels.min() < 0 or labels.max() >= 2**31:
        raise InvalidInput("labels: expected integers from 0, for background, to 2^31 − 1")
    if labels.max() > most and np.count_nonzero(np.unique(labels)) > most:
        raise InvalidInput(f"labels: expected at most {most} objects")
    return np.array(labels, np.int32, order="C")


def _checked_target(target: Target | None) -> Target | None:
    if target is None:
        return None
    if isinstance(target, str):
        if not 0 < len(target) <= 64 or not target.isprintable():
            raise InvalidInput("target: expected a name of 1 to 64 printable characters")
        return target
    try:
        values = np.asarray(target)
    except ValueError:
        values = np.empty(0)  # Ragged, and refused below.
    if values.ndim == 2 and values.dtype == bool:
        return values.copy()
    if values.dtype.kind in "iu" and values.shape in ((), (2,)) and ((values >= 0) & (values < 2**31)).all():
        return int(values) if values.ndim == 0 else (int(values[0]), int(values[1]))
    raise InvalidInput("target: expected an H×W boolean mask, a (column, row) pixel, an object id or a name")
