"""What the pipeline needs of each stage, whether it runs here or behind gRPC."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from graspd.geometry import Array
from graspd.values.options import PlanOptions
from graspd.values.plan import Grasp
from graspd.values.reasons import Reason
from graspd_models.runtime.deadline import Deadline
from graspd_models.scene.scan import Detected, Scan
from graspd_models.scene.scene import Scene, Shapes


@dataclass(frozen=True, eq=False)
class Search:
    """What the grasp stage is asked."""

    options: PlanOptions = field(default_factory=PlanOptions)
    """It reads those that bear on the search. The fields below stand in for `target`, `avoid` and `memory`."""
    targets: Sequence[int] = ()
    """The labels that may be grasped; empty for any."""
    avoid: Sequence[Grasp] = ()
    """In the table frame."""
    favourite: Array | None = None
    """An earlier best grasp's pose in the table frame."""
    favourite_gripper: str = ""
    deadline: Deadline = field(default_factory=Deadline)


@dataclass(frozen=True, eq=False)
class Found:
    grasps: list[Grasp]
    """Best first, in the table frame."""
    reason: str = ""
    reason_code: Reason = Reason.NONE
    rejections: Mapping[Reason, int] = field(default_factory=dict)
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
    def detect(self, scan: Scan) -> Detected: ...


class ShapeStage(Protocol):
    def complete(self, scan: Scan, labels: Array) -> Shapes: ...


class GraspStage(Protocol):
    def search(self, scene: Scene, search: Search) -> Found: ...
