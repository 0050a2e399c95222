"""Parallel grippers, measured in the grasp frame: the TCP at the origin, +z the approach, y the closing axis."""

from dataclasses import MISSING, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array, about_z, as_boxes, as_number, make_pose
from graspd.values.gripper_file import read_settings
from graspd.values.solid import JawSolid

# Least and greatest metres for each dimension: wide enough for real grippers, narrow enough to catch millimetres.
DIMENSIONS = {
    "max_opening": (0.02, 0.2),
    "finger_width": (0.002, 0.08),
    "finger_length": (0.02, 0.2),
    "tip_reach": (0.0, 0.06),
    "tip_thickness": (0.001, 0.05),
    "base_thickness": (0.001, 0.08),
    "taper_length": (0.001, 0.2),
    "palm_width": (0.01, 0.3),
    "palm_span": (0.02, 0.4),
    "palm_height": (0.01, 0.3),
    "tip_advance": (0.0, 0.06),
}
GRIP = {"grip_force": (5, 1000, "N"), "pad_friction": (0.2, 2, "as a coefficient")}
MOUNTING = {"tcp_offset": (-0.1, 1, "m"), "flange_yaw": (-6.3, 6.3, "radians")}
MAX_BOXES, MAX_BOX_OFFSET = 16, 0.6
Corner = tuple[float, float, float]


@dataclass(frozen=True)
class Gripper:
    """Two fingers that close along y, on a box-shaped palm. Metres throughout, with the fingers fully open."""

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
    boxes: tuple[tuple[Corner, Corner], ...] = ()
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
        if not isinstance(self.name, str) or not 0 < len(self.name) <= 64 or not self.name.isprintable():
            raise InvalidInput("gripper.name: expected 1 to 64 printable characters")
        for name, (low, high) in DIMENSIONS.items():
            value = as_number(getattr(self, name), f"gripper.{name}")
            if not low <= value <= high:
                raise InvalidInput(f"gripper.{name}: expected {low} to {high} m, got {value:g}")
            object.__setattr__(self, name, value)
        for shorter, longer in (
            ("tip_thickness", "base_thickness"),
            ("taper_length", "finger_length"),
            ("tip_reach", "finger_length"),
        ):
            if getattr(self, shorter) > getattr(self, longer):
                raise InvalidInput(f"gripper.{shorter}: must not exceed {longer}")
        for name, (low, high, unit) in (GRIP | MOUNTING).items():
            if name in GRIP or getattr(self, name) is not None:
                if not low <= (value := as_number(getattr(self, name), f"gripper.{name}")) <= high:
                    raise InvalidInput(f"gripper.{name}: expected {low} to {high} {unit}, got {value:g}")
                object.__setattr__(self, name, value)
        boxes = as_boxes(self.boxes, "gripper.boxes", MAX_BOXES)
        if (abs(boxes) > MAX_BOX_OFFSET).any():
            raise InvalidInput(f"gripper.boxes: expected corners within {MAX_BOX_OFFSET} m of the TCP; give metres")
        object.__setattr__(self, "boxes", tuple((tuple(low), tuple(high)) for low, high in boxes.tolist()))

    @classmethod
    def read(cls, path: Path | str) -> Self:
        """From a gripper file, which docs/grippers.md describes."""
        required = {field.name: field.default is MISSING for field in fields(cls)}
        try:
            return cls(**read_settings(Path(path), required))
        except InvalidInput as error:
            raise InvalidInput(f"{error} (in {path})") from None

    @cached_property
    def solid(self) -> JawSolid:
        face, tip = self.tip_reach - self.finger_length, self.tip_reach + self.tip_advance
        across, along = self.palm_width / 2, self.palm_span / 2
        palm = (-across, -along, face - self.palm_height), (across, along, face)
        profile = (face, self.base_thickness), (tip - self.taper_length, self.base_thickness), (tip, self.tip_thickness)
        return JawSolid(
            np.array([palm, *self.boxes]), self.finger_width / 2, np.array(profile), self.max_opening, self.tip_advance
        )

    @cached_property
    def is_symmetric(self) -> bool:
        """Whether it fills the same space when it is turned half round about its approach."""
        return set(self.boxes) == {((-x1, -y1, z0), (-x0, -y0, z1)) for (x0, y0, z0), (x1, y1, z1) in self.boxes}

    def flange_from_tcp(self) -> Array:
        if self.tcp_offset is None or self.flange_yaw is None:
            raise InvalidInput(
                f"gripper: where {self.name} sits on the flange depends on your coupling; "
                "set tcp_offset and flange_yaw in its gripper file, and plan with that"
            )
        return make_pose(about_z(self.flange_yaw), (0, 0, self.tcp_offset))

    def contains(self, points: Array, opening: float) -> Array:
        """Which of N×3 points, in the grasp frame, are inside any part of the gripper."""
        return self.solid.contains(points, opening)


GRIPPERS = {path.stem: Gripper.read(path) for path in sorted((Path(__file__).parents[1] / "hands").glob("*.toml"))}
FRANKA_HAND = GRIPPERS["franka_hand"]


def find_gripper(gripper: str | Gripper) -> Gripper:
    if isinstance(gripper, Gripper):
        return gripper
    if not isinstance(gripper, str) or gripper not in GRIPPERS:
        raise InvalidInput(f'gripper: no gripper "{gripper!s:.64}"; known: {", ".join(GRIPPERS)}')
    return GRIPPERS[gripper]
