"""A plan's options from plain values, as JSON and ROS parameters hold them. `PlanOptions` names and checks them."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np

from graspd import Container, InvalidInput
from graspd.values.constraints import check_box_units
from graspd.values.containers import level_container
from graspd.values.effectors import names_of
from graspd.values.options import PlanOptions
from graspd_tools.station.parsing import numbers_in

# A caller has not seen the frame that labels are drawn on, the station keeps the failures itself, and its arm is
# read from files at its start.
_NOT_OFFERED = ("labels", "avoid", "memory", "details", "arm")
OPTIONS = {option.name: option for option in fields(PlanOptions) if option.name not in _NOT_OFFERED}
FIXED = ("container", "approach", "reach", "table_height")
"""Where the station was started with one of these, it describes the cell, and no request changes it."""


class Shape(NamedTuple):
    """An option that is more than one number. ROS has no nested lists, so each can be given as a flat row too."""

    row: str
    from_row: Callable[[list[float]], object]


def _boxes(row: list[float]) -> list[object]:
    return [(row[start : start + 3], row[start + 3 : start + 6]) for start in range(0, len(row), 6)]


SHAPES = {
    "workspace": Shape("x0, y0, z0, x1, y1, z1", lambda row: (row[:3], row[3:])),
    "obstacles": Shape("x0, y0, z0, x1, y1, z1 for each box", _boxes),
    "approach": Shape("x, y, z, radians", lambda row: (row[:-1], row[-1])),
    "reach": Shape("x, y, z, radius", lambda row: (row[:-1], row[-1])),
    "joints": Shape("radians for each of the arm's joints, from its base out", lambda row: row),
    "container": Shape("x, y, z, yaw in degrees, length, width, height", lambda row: level_container(row, "container")),
}


def read_options(plain: Mapping[str, Any]) -> dict[str, Any]:
    """As keywords of `PlanOptions`."""
    for name in plain:
        if name not in OPTIONS:
            raise InvalidInput(f"options: no option {name!r:.64}; known: {', '.join(OPTIONS)}")
    return {name: _read(name, value) for name, value in plain.items()}


def _read(name: str, value: Any) -> object:
    if isinstance(value, bool) and not isinstance(OPTIONS[name].default, bool):
        raise InvalidInput(f"{name}: it does not take true or false")
    if name == "gripper" and isinstance(value, list):
        return [_word(each) if isinstance(each, str) else each for each in value]
    if name not in SHAPES:
        return _word(value) if isinstance(value, str) else value
    if name == "container" and isinstance(value, dict):
        return _container(value)
    value = numbers_in(value, name) if isinstance(value, str) else value
    is_row = isinstance(value, list) and value and all(isinstance(each, int | float) for each in value)
    return SHAPES[name].from_row(value) if is_row else value


def _word(text: str) -> str | int:
    word = text.strip().lower()
    return int(word) if word.isdecimal() and len(word) <= 20 else word


def _container(table: dict[str, Any]) -> Container:
    """In the form that a plan's own are printed in."""
    if not {"pose", "size"} <= table.keys() <= {"pose", "size", "dividers", "status"}:
        raise InvalidInput("container: expected a pose and a size, and perhaps dividers")
    dividers = table.get("dividers", [])
    if not isinstance(dividers, list) or not all(isinstance(each, dict) for each in dividers):
        raise InvalidInput("container.dividers: expected a list of objects, each with an axis, an offset and a height")
    rows: Any = [(each.get("axis"), each.get("offset"), each.get("height")) for each in dividers]
    return Container(table["pose"], table["size"], rows)


def narrowed(own: PlanOptions, asked: Mapping[str, Any]) -> dict[str, Any]:
    """The station's options with a request's on top. A request may tighten the cell's limits, but never lift one."""
    for name in FIXED:
        if name in asked and getattr(own, name) is not None:
            raise InvalidInput(f"{name}: the station was started with its own, which a request cannot change")
    if "gripper" in asked:
        asked = {**asked, "gripper": _among_own(own, asked["gripper"])}
    checked = PlanOptions.of({**vars(own), **asked})
    options = dict(vars(checked))
    if "obstacles" in asked:
        options["obstacles"] = np.concatenate([own.obstacles, checked.obstacles])
    if own.workspace is not None and checked.workspace is not None:
        check_box_units(checked.workspace, own.obstacles[:0], np.zeros(3))  # Once it is cut down, nothing would tell.
        low, high = checked.workspace.clip(*own.workspace)
        if (low >= high).any():
            raise InvalidInput(f"workspace: it lies outside the station's own, {own.workspace.tolist()}")
        options["workspace"] = (low, high)
    return options


def _among_own(own: PlanOptions, asked: object) -> list[object]:
    """A name means the station's own gripper of that name, before any that is shipped."""
    by_name = {each.name.lower(): each for each in own.gripper}
    listed = asked if isinstance(asked, list) else [asked]
    chosen = [by_name.get(each, each) if isinstance(each, str) else each for each in listed]
    if own.arm and any(each not in own.gripper for each in chosen):
        raise InvalidInput(f"gripper: the station's arm has its own, so choose among {names_of(own.gripper)}")
    return chosen
