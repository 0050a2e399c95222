"""A box at any angle."""

from typing import NamedTuple

import numpy as np

from graspd.geometry import Array, transform

_CORNERS = np.array(list(np.ndindex(2, 2, 2))) - 0.5


class Box(NamedTuple):
    pose: Array
    """4×4, of its middle."""
    size: Array
    """Its whole x, y and z, in metres."""

    @property
    def corners(self) -> Array:
        """8×3, in the frame that its pose is in."""
        return transform(self.pose, _CORNERS * self.size)

    def moved(self, pose: Array) -> Box:
        return Box(pose @ self.pose, self.size)
