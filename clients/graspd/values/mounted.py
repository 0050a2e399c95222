"""What fingers and cups have in common: a name, a file, a place on the flange, and boxes that move with them."""

from collections.abc import Mapping
from dataclasses import MISSING, fields
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from graspd.errors import InvalidInput
from graspd.geometry import Array, about_z, as_boxes, as_number, make_pose
from graspd.values.gripper_file import Kind, check_settings, read_settings

type Ranges = Mapping[str, tuple[float, float, str]]
"""The least and greatest of each setting, and its unit: wide enough for real tools, narrow enough to catch mm."""
type Corner = tuple[float, float, float]
type Boxes = tuple[tuple[Corner, Corner], ...]

MOUNTING: Ranges = {"tcp_offset": (-0.1, 1, "m"), "flange_yaw": (-6.3, 6.3, "radians")}
MAX_BOXES, MAX_BOX_OFFSET = 16, 0.6
SHIPPED_FILES = Path(__file__).parents[1] / "hands"


class Mounted:
    """The base of a frozen dataclass that has these fields."""

    kind: ClassVar[Kind]
    ranges: ClassVar[Ranges]
    __dataclass_fields__: ClassVar[dict[str, Any]]
    name: str
    boxes: Boxes
    tcp_offset: float | None
    flange_yaw: float | None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not 0 < len(self.name) <= 64 or not self.name.isprintable():
            raise InvalidInput("gripper.name: expected 1 to 64 printable characters")
        for name, (low, high, unit) in self.ranges.items():
            if name not in MOUNTING or getattr(self, name) is not None:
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
        kind, settings = read_settings(Path(path))
        if kind != cls.kind:
            raise InvalidInput(f'gripper: {path} is of kind "{kind}", not "{cls.kind}"; graspd.read_gripper takes both')
        return cls.from_settings(settings, Path(path))

    @classmethod
    def from_settings(cls, settings: dict[str, Any], path: Path) -> Self:
        try:
            return cls(**check_settings(settings, {field.name: field.default is MISSING for field in fields(cls)}))
        except InvalidInput as error:
            raise InvalidInput(f"{error} (in {path})") from None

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

    def _check_order(self, *pairs: tuple[str, str]) -> None:
        for shorter, longer in pairs:
            if getattr(self, shorter) > getattr(self, longer):
                raise InvalidInput(f"gripper.{shorter}: must not exceed {longer}")
