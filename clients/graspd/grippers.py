"""Parallel grippers, measured in the grasp frame: the TCP at the origin, +z the approach, y the closing axis."""

from dataclasses import dataclass

from graspd.errors import InvalidInput
from graspd.geometry import Array, as_number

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
}


@dataclass(frozen=True)
class Gripper:
    """Two fingers that slide straight along y, on a box-shaped palm. Metres throughout."""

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

    @property
    def palm_face(self) -> float:
        """The z of the palm's face; negative, as the palm is behind the TCP."""
        return self.tip_reach - self.finger_length

    def contains(self, points: Array, opening: float) -> Array:
        """Which of N×3 points, in the grasp frame, are inside a finger or the palm."""
        x, y, z = abs(points[:, 0]), abs(points[:, 1]), points[:, 2]
        taper = ((self.tip_reach - z) / self.taper_length).clip(0, 1)
        thickness = self.tip_thickness + taper * (self.base_thickness - self.tip_thickness)
        finger = (x < self.finger_width / 2) & (y > opening / 2) & (y < opening / 2 + thickness)
        finger &= (z >= self.palm_face) & (z < self.tip_reach)
        palm = (x < self.palm_width / 2) & (y < self.palm_span / 2)
        palm &= (z < self.palm_face) & (z > self.palm_face - self.palm_height)
        inside: Array = finger | palm
        return inside


# Franka's published dimensions, grown to hold its collision meshes: the palm reaches 104 mm to one side.
FRANKA_HAND = Gripper(
    name="franka_hand",
    max_opening=0.08,
    finger_width=0.021,
    finger_length=0.0469,
    tip_reach=0.0095,
    tip_thickness=0.0152,
    base_thickness=0.0264,
    taper_length=0.035,
    palm_width=0.0633,
    palm_span=0.208,
    palm_height=0.092,
)

GRIPPERS = {FRANKA_HAND.name: FRANKA_HAND}


def find_gripper(gripper: str | Gripper) -> Gripper:
    if isinstance(gripper, Gripper):
        return gripper
    if not isinstance(gripper, str) or gripper not in GRIPPERS:
        raise InvalidInput(f'gripper: no gripper "{gripper!s:.64}"; known: {", ".join(GRIPPERS)}')
    return GRIPPERS[gripper]
