"""Suction cups, measured in the grasp frame: the middle of the lip at the origin, and +z the approach."""

from dataclasses import dataclass
from functools import cached_property
from math import pi
from typing import ClassVar

import numpy as np

from graspd.values.cup_solid import CupSolid
from graspd.values.gripper_file import Kind
from graspd.values.mounted import MOUNTING, SHIPPED_FILES, Boxes, Mounted, Ranges

SEALED_SHARE = 0.71  # Of the area inside the lip's outer edge. The rest is the lip itself.
FRICTION = 0.5
TIPPING_ARM = 0.65  # Of the radius: a lip peels before the load turns about its very edge.


@dataclass(frozen=True)
class Cup(Mounted):
    """A round cup on bellows, on a stem, on a round body. Metres, but where a field says otherwise."""

    kind: ClassVar[Kind] = "cup"
    ranges: ClassVar[Ranges] = {
        "diameter": (0.01, 0.06, "m"),
        "travel": (0.002, 0.05, "m"),
        "max_tilt": (0.05, 0.8, "radians"),
        "vacuum": (10_000, 100_000, "Pa below the air's pressure"),
        "stem_diameter": (0.003, 0.15, "m"),
        "stem_length": (0.01, 0.5, "m"),
        "body_diameter": (0.003, 0.3, "m"),
        "body_length": (0.001, 0.3, "m"),
        **MOUNTING,
    }

    name: str
    diameter: float
    """Of the lip."""
    travel: float
    """How far the bellows give along z."""
    max_tilt: float
    """Radians from square, at which the bellows still let the lip seal."""
    vacuum: float
    """Pascals below the air's pressure, once it has sealed."""
    stem_diameter: float
    stem_length: float
    """From the lip to the body."""
    body_diameter: float
    body_length: float
    boxes: Boxes = ()
    """The low and high corners of anything else that moves with the body, such as a camera bracket."""
    tcp_offset: float | None = None
    """From the arm's flange to the lip, along z. Only an arm, and exports, need this and the next."""
    flange_yaw: float | None = None
    """Radians about z from the flange's axes to the grasp frame's."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_order(("travel", "stem_length"))

    @property
    def radius(self) -> float:
        return self.diameter / 2

    @property
    def force(self) -> float:
        """Newtons with which it pulls."""
        return self.vacuum * SEALED_SHARE * pi * self.radius**2

    @cached_property
    def solid(self) -> CupSolid:
        bellows = self.radius, -self.travel, 0
        stem = self.stem_diameter / 2, -self.stem_length, -self.travel
        body = self.body_diameter / 2, -self.stem_length - self.body_length, -self.stem_length
        return CupSolid(np.array([bellows, stem, body]), np.reshape(self.boxes, (-1, 2, 3)))


CUPS = {path.stem: Cup.read(path) for path in sorted((SHIPPED_FILES / "cups").glob("*.toml"))}
