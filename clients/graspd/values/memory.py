"""What a stream carries from one frame to the next. It travels in the request, so servers keep nothing."""

from dataclasses import dataclass
from typing import NamedTuple

from graspd.geometry import Array

MAX_TRACKED = 256


class Tracked(NamedTuple):
    id: int
    centre: tuple[float, float, float]
    """Of its visible surface, in the frame that results are in."""
    radius: float
    unseen: int = 0
    """Plans since it was last seen."""
    spread: tuple[float, ...] = ()
    """Its whole shape's standard deviations along its own three axes, the least first; empty if it has no shape."""
    mean_color: tuple[float, ...] = ()
    """Empty if its frame had no colour."""


@dataclass(frozen=True, eq=False)
class Memory:
    objects: tuple[Tracked, ...] = ()
    next_id: int = 1
    favourite: Array | None = None
    """The pose of the last best grasp."""
    favourite_gripper: str = ""
    """The name of what it was for; empty for any."""
