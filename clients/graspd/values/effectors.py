"""Whatever takes hold of an object: fingers or a cup."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from graspd.errors import InvalidInput
from graspd.values.cups import CUPS, Cup
from graspd.values.gripper_file import read_settings
from graspd.values.grippers import GRIPPERS, Gripper

type Effector = Gripper | Cup

SHIPPED: dict[str, Effector] = {**GRIPPERS, **CUPS}
MAX_EFFECTORS = 8


def read_gripper(path: Path | str) -> Effector:
    """From a gripper file of either kind."""
    kind, settings = read_settings(Path(path))
    return (Cup if kind == Cup.kind else Gripper).from_settings(settings, Path(path))


def find_effector(gripper: str | Effector) -> Effector:
    if isinstance(gripper, Gripper | Cup):
        return gripper
    if not isinstance(gripper, str) or gripper not in SHIPPED:
        raise InvalidInput(f'gripper: no gripper "{gripper!s:.64}"; known: {", ".join(SHIPPED)}')
    return SHIPPED[gripper]


def find_fingers(gripper: str | Effector) -> Gripper:
    if isinstance(found := find_effector(gripper), Cup):
        raise InvalidInput(f"gripper: {found.name} is a cup, and this needs fingers; known: {', '.join(GRIPPERS)}")
    return found


def as_effectors(given: str | Effector | Sequence[str | Effector], name: str) -> tuple[Effector, ...]:
    listed: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
    if not 1 <= len(listed) <= MAX_EFFECTORS:
        raise InvalidInput(f"{name}: expected 1 to {MAX_EFFECTORS} grippers, got {len(listed)}")
    effectors = tuple(dict.fromkeys(map(find_effector, listed)))
    names = [each.name for each in effectors]
    if twice := [each for each in names if names.count(each) > 1]:
        raise InvalidInput(f'{name}: two are named "{twice[0]}", and a grasp says which it is for by name')
    return effectors


def names_of(effectors: Sequence[Effector]) -> str:
    return ", ".join(each.name for each in effectors)


def stand_in(effector: Effector, among: Sequence[Effector]) -> Effector | None:
    """Which of those a failure with this one tells against: its namesake, or else the first of its kind."""
    alike = [each for each in among if each.kind == effector.kind]
    return next((each for each in alike if each.name == effector.name), alike[0] if alike else None)
