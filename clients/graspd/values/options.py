"""What a plan asks for. docs/api.md describes each option."""

# ruff: noqa: RUF009 (`_option` returns a field)

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, Literal, Self, TypedDict, get_args

import numpy as np
from numpy.typing import ArrayLike

from graspd.errors import InvalidInput
from graspd.geometry import Array, as_box, as_number
from graspd.values.arm import ArmModel, as_arm
from graspd.values.constraints import Cone, Sphere, as_cone, as_obstacles, as_sphere
from graspd.values.containers import Container, as_container
from graspd.values.effectors import Effector, as_effectors, stand_in
from graspd.values.grippers import FRANKA_HAND
from graspd.values.memory import Memory
from graspd.values.plan import Grasp

MAX_AVOIDED = MAX_GRASPS = 256

Mode = Literal["free", "top_down"]
Target = Array | tuple[int, int] | int | str


def _within(value: float, name: str, most: float, least: float = 0, unit: str = "") -> float:
    number = as_number(value, name)
    if not least <= number <= most:
        raise InvalidInput(f"{name}: expected {least} to {most}{unit}, got {number:g}")
    return number


def _as_count(count: int, name: str) -> int:
    if isinstance(count, bool) or not isinstance(count, int | np.integer) or not 1 <= count <= MAX_GRASPS:
        raise InvalidInput(f"{name}: expected a whole number from 1 to {MAX_GRASPS}, got {count!r:.64}")
    return int(count)


def _as_target(target: Target, name: str) -> Target:
    if isinstance(target, str):
        if not 0 < len(target) <= 64 or not target.isprintable():
            raise InvalidInput(f"{name}: expected a name of 1 to 64 printable characters")
        return target
    try:
        values = np.asarray(target)
    except ValueError:
        values = np.empty(0)  # Ragged, and refused below.
    if values.ndim == 2 and values.dtype == bool:
        return values.copy()
    if values.dtype.kind in "iu" and values.shape in ((), (2,)) and ((values >= 0) & (values < 2**31)).all():
        return int(values) if values.ndim == 0 else (int(values[0]), int(values[1]))
    raise InvalidInput(f"{name}: expected an H×W boolean mask, a (column, row) pixel, an object id or a name")


def _as_grasps(grasps: Sequence[Grasp] | None, name: str) -> list[Grasp]:
    grasps = () if grasps is None else grasps
    is_short_list = isinstance(grasps, Sequence) and len(grasps) <= MAX_AVOIDED
    if not is_short_list or not all(isinstance(grasp, Grasp) for grasp in grasps):
        raise InvalidInput(f"{name}: expected a list of at most {MAX_AVOIDED} Grasp values")
    return list(grasps)


def _against(effectors: Sequence[Effector], failed: Sequence[Grasp]) -> list[Grasp]:
    """Each as a failure of one of these. What fingers dropped says nothing about a cup."""
    blamed = ((grasp, stand_in(grasp.gripper, effectors)) for grasp in failed)
    return [grasp if own is grasp.gripper else replace(grasp, gripper=own) for grasp, own in blamed if own]


def _as_seed(seed: int, name: str) -> int:
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**64:
        raise InvalidInput(f"{name}: expected a whole number from 0 to 2^64 − 1, got {seed!r}")
    return int(seed)


def _as_mode(mode: Mode, name: str) -> Mode:
    if not isinstance(mode, str) or mode not in get_args(Mode):
        raise InvalidInput(f"{name}: no mode {mode!r:.64}; known: {', '.join(get_args(Mode))}")
    return mode


def _as_memory(memory: Memory, name: str) -> Memory:
    if not isinstance(memory, Memory):
        raise InvalidInput(f"{name}: expected an earlier plan's memory, or Memory() to begin")
    return memory


def _option(default: object, check: Callable[[Any, str], object]) -> Any:
    """`check` takes a value and the option's name, and returns the value in its one checked form."""
    return field(default=default, metadata={"check": check})


@dataclass(frozen=True, eq=False, kw_only=True)
class PlanOptions:
    """Each option, with its default and its check. The wire and the stages go by this list."""

    gripper: tuple[Effector, ...] = _option((FRANKA_HAND,), as_effectors)
    target: Target | None = _option(None, _as_target)
    labels: Array | None = _option(None, lambda labels, _: labels)  # Checked against the frame, by `checked_labels`.
    workspace: Array | None = _option(None, as_box)
    container: Container | None = _option(None, as_container)
    approach: Cone | None = _option(None, as_cone)
    obstacles: Array = _option((), as_obstacles)
    reach: Sphere | None = _option(None, as_sphere)
    arm: ArmModel | None = _option(None, as_arm)
    joints: Array | None = _option(None, lambda joints, _: joints)  # Checked against the arm.
    mode: Mode = _option("free", _as_mode)
    table_height: float | None = _option(None, as_number)
    depth_scale_tolerance: float = _option(0.02, partial(_within, most=0.5))
    avoid: Sequence[Grasp] = _option((), _as_grasps)
    min_score: float = _option(0.5, partial(_within, most=1))
    max_grasps: int = _option(16, _as_count)
    max_mass: float = _option(1.0, partial(_within, least=0.001, most=50, unit=" kg"))
    pose_error: float = _option(0.0015, partial(_within, most=0.01, unit=" m"))
    details: bool = _option(False, lambda details, _: bool(details))
    memory: Memory | None = _option(None, _as_memory)
    seed: int = _option(0, _as_seed)

    def __post_init__(self) -> None:
        for option in fields(self):
            value = getattr(self, option.name)
            if value is not None or option.default is not None:
                object.__setattr__(self, option.name, option.metadata["check"](value, option.name))
        object.__setattr__(self, "avoid", _against(self.gripper, self.avoid))
        if self.arm:
            for each in self.gripper:
                each.flange_from_tcp()
            object.__setattr__(self, "joints", None if self.joints is None else self.arm.checked(self.joints))
        elif self.joints is not None:
            raise InvalidInput("joints: they say where an arm is, so give arm too")

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        """From any of the forms in `PlanArguments`."""
        return cls(**arguments)


class PlanArguments(TypedDict, total=False):
    """For type checkers alone, which cannot derive it: the forms that `plan` takes each option in."""

    gripper: str | Effector | Sequence[str | Effector]
    target: Target | None
    labels: Array | None
    workspace: ArrayLike | None
    container: Container | None
    approach: tuple[ArrayLike, float] | None
    obstacles: Sequence[ArrayLike] | Array | None
    reach: tuple[ArrayLike, float] | None
    arm: ArmModel | None
    joints: ArrayLike | None
    mode: Mode
    table_height: float | None
    depth_scale_tolerance: float
    avoid: Sequence[Grasp] | None
    min_score: float
    max_grasps: int
    max_mass: float
    pose_error: float
    details: bool
    memory: Memory | None
    seed: int
