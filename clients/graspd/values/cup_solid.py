"""The space that a cup fills. Collision checks, the simulated cup and pictures all take it from here."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graspd.geometry import Array
from graspd.values.solid import STROKE, corners_of

SIDES = 16


@dataclass(frozen=True, eq=False)
class CupSolid:
    """In the grasp frame, where +z is the approach. A box is its low and high corners."""

    cylinders: Array
    """3×3: the radius, low z and high z of the bellows, the stem and the body."""
    extras: Array
    """K×2×3 other boxes."""

    @property
    def mouth(self) -> tuple[float, float]:
        """The z of the middle of where it meets an object, and how far that spreads."""
        return 0, float(self.cylinders[0, 0])

    @cached_property
    def envelope(self) -> Array:
        """K×2×3 boxes that hold it."""
        around = [((-radius, -radius, low), (radius, radius, high)) for radius, low, high in self.cylinders]
        return np.array([*around, *self.extras])

    def rings(self) -> Array:
        """3×2×SIDES×3: points around the low and the high end of each cylinder."""
        angles = np.arange(SIDES) * 2 * np.pi / SIDES
        circle = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(SIDES)])
        return np.array([[radius * circle + (0, 0, z) for z in ends] for radius, *ends in self.cylinders])

    def parts(self, opening: float = 0) -> list[Array]:
        """The corners of each convex part: the bellows, the stem, the body, and any other boxes."""
        return [*self.rings().reshape(3, -1, 3), *corners_of(self.extras)]

    def sketch(self, opening: float = 0) -> Array:
        """N×2×3 strokes: the lip, and a cone from it to the stem."""
        lip, apex = self.rings()[0, 1], (0, 0, -self.cylinders[0, 0])
        rim = zip(lip, np.roll(lip, 1, axis=0), strict=True)
        return np.array([*rim, *((point, apex) for point in lip[::4]), (apex, (0, 0, apex[2] - STROKE))])

    def radius(self) -> float:
        """How far from the lip any of it reaches."""
        return float(np.linalg.norm(np.abs(self.envelope).max(1), axis=1).max())
