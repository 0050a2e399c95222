"""A URDF, reduced to the chain from its root to one link, with all that is fixed along it."""

from collections.abc import Mapping
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.distance import cdist

from graspd.errors import InvalidInput
from graspd.geometry import Array, invert, transform
from graspd.values.arm import MAX_JOINTS, MOST_TRAVEL, Joint, link_poses, placed_spheres
from graspd.values.urdf.geometry import Meshes
from graspd.values.urdf.spheres import spheres_around
from graspd.values.urdf.tree import Tree, about, attribute, link_at, name_of, numbers, onto_axis, origin_of

LOOSE_FIT, WRIST_FIT = 0.014, 0.007  # How far spheres stand out from a link, over the arm's length.
SHORTEST_ARM = 0.3  # Metres.
WRIST_LINKS = 3
POSTURES = 60  # Random ones, in which links' spheres are seen to overlap or not.


def reduce_urdf(
    path: Path, flange: str, packages: Mapping[str, Path | str]
) -> tuple[list[Joint], Array, list[Array], Array]:
    """The first four fields of an `ArmModel`."""
    try:
        tree, meshes = Tree.read(path), Meshes(path.absolute().parent, packages)
        moving = _moving_joints(tree, flange)
        chain = [_joint(tree, element) for element in moving]
        pieces = _pieces(tree, moving, flange, meshes)
        link_from_flange = _mounting(tree, flange)[1]
    except InvalidInput as error:
        raise InvalidInput(f"{error} (in {path})") from None
    length = max(sum(float(np.linalg.norm(joint.origin[:3, 3])) for joint in chain), SHORTEST_ARM)
    fits = [WRIST_FIT if link > len(chain) - WRIST_LINKS else LOOSE_FIT for link in range(len(pieces))]
    spheres = [spheres_around(own, fit * length) for own, fit in zip(pieces, fits, strict=True)]
    return chain, link_from_flange, spheres, _usual_overlaps(chain, spheres)


def _moving_joints(tree: Tree, flange: str) -> list[Element]:
    if not isinstance(flange, str) or flange not in tree.links:
        raise InvalidInput(f'flange: no link "{flange!s:.128}"; known: {", ".join(tree.links):.1000}')
    moving = [joint for joint in tree.joints_down_to(flange) if joint.get("type") != "fixed"]
    if not 0 < len(moving) <= MAX_JOINTS:
        raise InvalidInput(f'flange: expected 1 to {MAX_JOINTS} moving joints above "{flange}", got {len(moving)}')
    return moving


def _joint(tree: Tree, element: Element) -> Joint:
    what, kind = about(element), element.get("type")
    if kind not in ("revolute", "continuous", "prismatic"):
        raise InvalidInput(f"{what}: its type is {kind!s:.32}; known: revolute, continuous, prismatic, fixed")
    if element.find("mimic") is not None:
        raise InvalidInput(f"{what}: it mimics another, and each joint of the arm must move by itself")
    lower, upper = -MOST_TRAVEL, MOST_TRAVEL
    if kind != "continuous":
        lower, upper = numbers(" ".join(attribute(element, "limit", end, "0") for end in ("lower", "upper")), 2, what)
    origin = _mounting(tree, link_at(element, "parent"))[1] @ origin_of(element, what) @ onto_axis(element)
    return Joint(name_of(element), origin, float(lower), float(upper), slides=kind == "prismatic")


def _mounting(tree: Tree, link: str) -> tuple[Element | None, Array]:
    """The last moving joint above a link, and the link's pose in the frame that that joint moves."""
    pose = np.eye(4)
    for joint in reversed(tree.joints_down_to(link)):
        if joint.get("type") != "fixed":
            return joint, invert(onto_axis(joint)) @ pose
        pose = origin_of(joint, about(joint)) @ pose
    return None, pose


def _pieces(tree: Tree, moving: list[Element], flange: str, meshes: Meshes) -> list[list[Array]]:
    """For the base and each link that a joint moves: the corners of each of its pieces."""
    pieces: dict[Element | None, list[Array]] = {joint: [] for joint in (None, *moving)}
    root = link_at(tree.joints_down_to(flange)[0], "parent")
    for name, link in tree.links.items():
        above = tree.joints_down_to(name)
        parents = [link_at(joint, "parent") for joint in above]
        if (parents or [name])[0] != root:
            raise InvalidInput(f'{about(link)}: no joints lead to it from "{root}"')
        if flange in parents:
            continue
        joint, pose = _mounting(tree, name)
        if joint in pieces:
            pieces[joint] += [transform(pose, corners) for corners in meshes.pieces_of(link)]
        elif joint is not None and moving[-1] not in above:  # Otherwise it is a finger.
            raise InvalidInput(f"{about(joint)}: it moves a link off the arm, whose place is not known; make it fixed")
    if not any(pieces[joint] for joint in moving):
        raise InvalidInput("arm: no moving link has any geometry, so nothing could be kept from a collision")
    return list(pieces.values())


def _usual_overlaps(chain: list[Joint], spheres: list[Array]) -> Array:
    """Links whose spheres overlap in most postures are only close neighbours. They may overlap as much as is usual."""
    links = np.repeat(np.arange(len(spheres)), [len(each) for each in spheres])
    lower, upper = np.array([(joint.lower, joint.upper) for joint in chain]).T
    postures = np.random.default_rng(0).uniform(lower, upper, (POSTURES, len(chain)))
    deepest = np.zeros((POSTURES, len(spheres), len(spheres)))
    for row, positions in zip(deepest, postures, strict=True):
        placed = placed_spheres(spheres, link_poses(chain, positions, np.eye(4)))
        overlaps = placed[:, 3] + placed[:, 3, None] - cdist(placed[:, :3], placed[:, :3])
        np.maximum.at(row, (links[:, None], links), overlaps)
    return np.where(np.median(deepest, axis=0) > 0, np.quantile(deepest, 0.75, axis=0) + 0.001, 0)
