"""The roles in a picking loop."""

from typing import Protocol, Unpack

from graspd.geometry import Array
from graspd.values.frame import Frame
from graspd.values.options import PlanArguments
from graspd.values.plan import Grasp, Plan


class Camera(Protocol):
    def read(self) -> Frame:
        """What the camera sees now. It may wait for the next frame, and raises `CameraError` if none comes."""


class GraspPlanner(Protocol):
    """A `Client`, a `PlanStream`, the in-process pipeline, or an outside planner under benchmark."""

    def plan(self, frame: Frame, **options: Unpack[PlanArguments]) -> Plan: ...


class Robot(Protocol):
    def pick(self, grasp: Grasp) -> bool:
        """Execute a world-frame grasp and take the object away. Returns whether there was one in the hand.

        To be offered another grasp, raise `graspd.picking.CannotReach` before moving.
        """


class Arm(Protocol):
    """What a wrist camera, and live calibration, ask of a robot."""

    def world_from_flange(self) -> Array:
        """Where the flange is now."""
