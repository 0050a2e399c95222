"""What the pipeline needs of each stage, whether it runs here or behind gRPC."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from graspd.geometry import Array
from graspd.values.constraints import Constraints
from graspd.values.grippers import Gripper
from graspd.values.plan import Grasp, Mode
from graspd_models.runtime.deadline import Deadline
from graspd_models.scene.scan import Labelled, Scan


@dataclass(frozen=True, eq=False)
class Search:
    """A plan's options, as the grasp stage needs them."""

    gripper: Gripper
    min_score: float
    seed: int
    targets: Sequence[int] = ()
    """The labels that may be grasped; empty for any."""
    constraints: Constraints = field(default_factory=Constraints)
    result_from_table: Array = field(default_factory=lambda: np.eye(4))
    avoid: Sequence[Array] = ()
    """Poses in the table frame."""
    mode: Mode = "free"
    favourite: Array | None = None
    """An earlier best grasp's pose in the table frame."""
    deadline: Deadline = field(default_factory=Deadline)


@dataclass(frozen=True, eq=False)
class Found:
    grasps: list[Grasp]
    """Best first, in the table frame."""
    reason: str
    partial: bool = False


@dataclass(frozen=True, eq=False)
class NamedBox:
    name: str
    corners: Array
    """Left, top, right and bottom, in the colour image's pixels."""


@dataclass(frozen=True, eq=False)
class Naming:
    boxes: list[NamedBox]
    classes: list[str]


class NamingStage(Protocol):
    def name(self, color: Array) -> Naming: ...


class DetectionStage(Protocol):
    def detect(self, scan: Scan) -> Array: ...


class ShapeStage(Protocol):
    def complete(self, scan: Scan, labels: Array) -> dict[int, Array]: ...


class GraspStage(Protocol):
    def search(self, views: Sequence[Labelled], shapes: dict[int, Array], search: Search) -> Found: ...
