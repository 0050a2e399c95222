"""A URDF's links and joints."""

from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from graspd.errors import InvalidInput
from graspd.geometry import Array, as_numbers, make_pose

MAX_BYTES, MAX_LINKS = 16 << 20, 2000


@dataclass(frozen=True)
class Tree:
    links: dict[str, Element]
    joint_above: dict[str, Element]
    """By the name of its child link."""

    @classmethod
    def read(cls, path: Path) -> Tree:
        robot = _robot_in(path)
        links = {name_of(link): link for link in robot.findall("link")}
        if len(links) < len(robot.findall("link")) or len(links) > MAX_LINKS:
            raise InvalidInput(f"arm: expected up to {MAX_LINKS} links, each with a name of its own")
        joint_above: dict[str, Element] = {}
        for joint in robot.findall("joint"):
            for end in ("parent", "child"):
                if (link := link_at(joint, end)) not in links:
                    raise InvalidInput(f'{about(joint)}: its {end} "{link:.128}" is not among the links')
            if (other := joint_above.get(link)) is not None:
                raise InvalidInput(f'{about(joint)}: it has the same child as joint "{name_of(other)}"')
            joint_above[link] = joint
        return cls(links, joint_above)

    def joints_down_to(self, link: str) -> list[Element]:
        """From the root."""
        joints: list[Element] = []
        while (joint := self.joint_above.get(link)) is not None:
            if len(joints) > len(self.links):
                raise InvalidInput(f"{about(joint)}: it is part of a loop")
            joints.append(joint)
            link = link_at(joint, "parent")
        return joints[::-1]


def name_of(element: Element) -> str:
    return element.get("name", "").strip()


def about(element: Element) -> str:
    """How an error begins."""
    return f'arm: {element.tag} "{name_of(element):.128}"'


def link_at(joint: Element, end: str) -> str:
    return attribute(joint, end, "link", "").strip()


def attribute(element: Element, tag: str, name: str, default: str) -> str:
    child = element.find(tag)
    return default if child is None else child.get(name, default)


def numbers(text: str, count: int, what: str) -> Array:
    return as_numbers(text.split(), what, (count,))


def origin_of(element: Element, what: str) -> Array:
    xyz, rpy = (numbers(attribute(element, "origin", name, "0 0 0"), 3, f"{what}: {name}") for name in ("xyz", "rpy"))
    return make_pose(Rotation.from_euler("xyz", rpy).as_matrix(), xyz)


def onto_axis(joint: Element) -> Array:
    """The turn that takes z to a joint's axis."""
    axis = numbers(attribute(joint, "axis", "xyz", "1 0 0"), 3, f"{about(joint)}: axis")
    if np.linalg.norm(axis) < 1e-6:
        raise InvalidInput(f"{about(joint)}: its axis has no length")
    return make_pose(Rotation.align_vectors(axis, (0, 0, 1))[0].as_matrix(), (0, 0, 0))


def _robot_in(path: Path) -> Element:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES >> 20} MiB")
        robot = ElementTree.fromstring(content.lstrip())
    except (OSError, ValueError, LookupError, ElementTree.ParseError) as error:
        raise InvalidInput(f"arm: cannot read the file: {getattr(error, 'strerror', None) or error}") from None
    if any("xacro" in element.tag for element in robot.iter()):
        raise InvalidInput("arm: the file is xacro; expand it to a URDF first")
    if robot.tag != "robot":
        raise InvalidInput(f"arm: expected a URDF, which begins with <robot>; got <{robot.tag:.64}>")
    return robot
