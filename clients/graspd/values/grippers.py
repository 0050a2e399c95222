"""Parallel grippers, measured in the grasp frame: the TCP at the origin, +z the approach, y the closing axis."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from graspd.geometry import Array
from graspd.values.gripper_file import Kind
from graspd.values.mounted import MOUNTING, SHIPPED_FILES, Boxes, Mounted, Ranges
from graspd.values.solid import JawSolid


@dataclass(frozen=True)
class Gripper(Mounted):
    """Two fingers that close along y, on a box-shaped palm. Metres throughout, with the fingers fully open."""

    kind: ClassVar[Kind] = "fingers"
    ranges: ClassVar[Ranges] = {
        "max_opening": (0.02, 0.2, "m"),
        "finger_width": (0.002, 0.08, "m"),
        "finger_length": (0.02, 0.2, "m"),
        "tip_reach": (0.0, 0.06, "m"),
        "tip_thickness": (0.001, 0.05, "m"),
        "base_thickness": (0.001, 0.08, "m"),
        "taper_length": (0.001, 0.2, "m"),
        "palm_width": (0.01, 0.3, "m"),
        "palm_span": (0.02, 0.4, "m"),
        "palm_height": (0.01, 0.3, "m"),
        "tip_advance": (0.0, 0.06, "m"),
        "grip_force": (5, 1000, "N"),
        "pad_friction": (0.2, 2, "as a coefficient"),
        **MOUNTING,
    }

    name: str
    max_opening: float
    """Between the pads, fully open."""
    finger_width: float
    """Along x."""
    finger_length: float
    """From the palm's face to the fingertips."""
    tip_reach: float
    """From the TCP to the fingertips."""
    tip_thickness: float
    """Along y, at the fingertip."""
    base_thickness: float
    """Along y, from `taper_length` behind the fingertip to the palm."""
    taper_length: float
    palm_width: float
    """Along x."""
    palm_span: float
    """Along y."""
    palm_height: float
    """Along z."""
    tip_advance: float = 0.0
    """How far the fingertips move along +z from fully open to closed, as they do on a linkage."""
    boxes: Boxes = ()
    """The low and high corners of anything else that moves with the palm, such as a camera bracket."""
    tcp_offset: float | None = None
    """From the arm's flange to the TCP, along z. Only an arm, and exports, need this and the next."""
    flange_yaw: float | None = None
    """Radians about z from the flange's axes to the grasp frame's."""
    grip_force: float = 40.0
    """Newtons with which each finger presses."""
    pad_friction: float = 0.7
    """Between a pad and what it holds."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_order(
            ("tip_thickness", "base_thickness"), ("taper_length", "finger_length"), ("tip_reach", "finger_length")
        )

    @cached_property
    def solid(self) -> JawSolid:
        face, tip = self.tip_reach - self.finger_length, self.tip_reach + self.tip_advance
        across, along = self.palm_width / 2, self.palm_span / 2
        palm = (-across, -along, face - self.palm_height), (across, along, face)
        profile = (face, self.base_thickness), (tip - self.taper_length, self.base_thickness), (tip, self.tip_thickness)
        return JawSolid(
            np.array([palm, *self.boxes]), self.finger_width / 2, np.array(profile), self.max_opening, self.tip_advance
        )

    def contains(self, points: Array, opening: float) -> Array:
        """Which of N×3 points, in the grasp frame, are inside any part of the gripper."""
        return self.solid.contains(points, opening)


GRIPPERS = {path.stem: Gripper.read(path) for path in sorted(SHIPPED_FILES.glob("*.toml"))}
FRANKA_HAND = GRIPPERS["franka_hand"]
