"""Bins, totes and cartons: those that a plan found, or the one that a caller states."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from graspd.errors import InvalidInput
from graspd.geometry import Array, as_numbers, as_pose, level_pose

MAX_CONTAINERS = 16
MAX_DIVIDERS = 32
SHORTEST_SIDE, LONGEST_SIDE = 0.01, 3.0  # Metres. No bin's size in millimetres is under the longest.

Status = Literal["grasps", "empty", "unsure", "no_target", "blocked"]
STATUS_WORDS: dict[Status, str] = {
    "grasps": "there are grasps",
    "empty": "seen to hold nothing",
    "unsure": "something may be there",
    "no_target": "the target was not found",
    "blocked": "objects, but no grasp",
}


class Divider(NamedTuple):
    """A thin wall from one side of a container to the other. The container checks it."""

    axis: int
    """The container's axis that it is square to: 0 for x, 1 for y."""
    offset: float
    """Metres from the container's middle, along that axis."""
    height: float
    """Metres above the inner floor."""


@dataclass(frozen=True, eq=False)
class Container:
    """An open box. Its arrays are read-only copies."""

    pose: Array
    """4×4, in the frame that results are in. The origin is the middle of the inner floor, with z out of the opening."""
    size: Array
    """The inner x, y and z, in metres."""
    dividers: tuple[Divider, ...] = ()
    status: Status = "unsure"
    """Of what it holds. It is not read in a container that a caller states."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "pose", as_pose(self.pose, "container.pose"))
        object.__setattr__(self, "size", _as_size(self.size, "container.size"))
        object.__setattr__(self, "dividers", _as_dividers(self.dividers, self.size, "container.dividers"))
        check_status(self.status, "container.status")


def level_container(numbers: ArrayLike, field: str) -> Container:
    """From the middle of its inner floor, its yaw in degrees, and its inner size."""
    values = as_numbers(numbers, field, (7,))
    return Container(level_pose(values[:4], field), values[4:])


def describe(status: Status) -> str:
    return f"{status}: {STATUS_WORDS[status]}"


def check_status(status: Status, field: str) -> None:
    if not isinstance(status, str) or status not in get_args(Status):
        raise InvalidInput(f"{field}: no status {status!r:.64}; known: {', '.join(get_args(Status))}")


def as_container(container: Container, field: str) -> Container:
    if not isinstance(container, Container):
        raise InvalidInput(f"{field}: expected a Container(pose, size), got {type(container).__name__}")
    return container


def as_containers(containers: Sequence[Container], field: str) -> list[Container]:
    if not isinstance(containers, Sequence) or len(containers) > MAX_CONTAINERS:
        raise InvalidInput(f"{field}: expected a list of at most {MAX_CONTAINERS} Container values")
    return [as_container(each, f"{field}[{index}]") for index, each in enumerate(containers)]


def _as_size(values: Array, field: str) -> Array:
    size = as_numbers(values, field, (3,))
    if size.min() < SHORTEST_SIDE or size.max() > LONGEST_SIDE:
        sides = " × ".join(f"{side:g}" for side in size)
        hint = "; is it in millimetres?" if size.max() > LONGEST_SIDE else ""
        raise InvalidInput(f"{field}: expected sides of {SHORTEST_SIDE:g} to {LONGEST_SIDE:g} m, got {sides}{hint}")
    size.flags.writeable = False
    return size


def _as_dividers(dividers: Sequence[Divider], size: Array, field: str) -> tuple[Divider, ...]:
    if not (isinstance(dividers, Sequence) or np.ndim(dividers)) or len(dividers) > MAX_DIVIDERS:
        raise InvalidInput(f"{field}: expected a list of at most {MAX_DIVIDERS}, each as (axis, offset, height)")
    return tuple(_as_divider(each, size, f"{field}[{index}]") for index, each in enumerate(dividers))


def _as_divider(divider: Divider, size: Array, field: str) -> Divider:
    axis, offset, height = as_numbers(divider, field, (3,)).tolist()
    if axis not in (0, 1):
        raise InvalidInput(f"{field}: expected an axis of 0 for x or 1 for y, got {axis:g}")
    half = size[int(axis)] / 2
    if abs(offset) >= half:
        raise InvalidInput(f"{field}: expected an offset within {half:g} m of the container's middle, got {offset:g}")
    if not 0 < height <= size[2]:
        raise InvalidInput(f"{field}: expected a height above 0 and up to the walls' {size[2]:g} m, got {height:g}")
    return Divider(int(axis), offset, height)
