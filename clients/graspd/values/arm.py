"""An arm, as it travels in a request: a chain of joints, their limits, and spheres that hold each link."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from graspd.errors import InvalidInput
from graspd.geometry import Array, about_z, as_number, as_numbers, as_pose, exactly_rigid, make_pose

MAX_JOINTS, MAX_SPHERES = 12, 128  # The second is for each link.
LONGEST_LINK, FURTHEST_BASE = 5.0, 50.0  # Metres. More is millimetres.
MOST_TRAVEL = 100.0  # Radians or metres, either way. It stands for no limit.
PAST_LIMIT = 0.05  # An encoder may read this far beyond one.


@dataclass(frozen=True, eq=False)
class Joint:
    """It moves its link about its own z, or along it."""

    name: str
    origin: Array
    """4×4: its frame at zero, in the frame of the link before."""
    lower: float
    upper: float
    slides: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not 0 < len(self.name) <= 128 or not self.name.isprintable():
            raise InvalidInput("arm: expected each joint's name to be 1 to 128 printable characters")
        what = f'arm: joint "{self.name}"'
        object.__setattr__(self, "origin", _as_nearby(self.origin, what, LONGEST_LINK))
        if not -MOST_TRAVEL <= as_number(self.lower, what) < as_number(self.upper, what) <= MOST_TRAVEL:
            limits = f"{self.lower:g} and {self.upper:g}"
            raise InvalidInput(f"{what}: expected a lower limit under the upper, in radians or metres; got {limits}")

    def pose_at(self, position: float) -> Array:
        motion = make_pose(np.eye(3), (0, 0, position)) if self.slides else make_pose(about_z(position), (0, 0, 0))
        pose: Array = self.origin @ motion
        return pose


@dataclass(frozen=True, eq=False)
class ArmModel:
    """Link 0 is the base, and link N is the one that joint N moves."""

    chain: Sequence[Joint]
    link_from_flange: Array = field(repr=False)
    """The flange's pose on the last link. Its z is the tool's approach."""
    spheres: Sequence[Array] = field(repr=False)
    """For each link, M×4: centres in the link's own frame, and radii."""
    overlaps: Array = field(repr=False)
    """For each pair of links, how many metres their spheres may overlap: near a joint they always do."""
    world_from_base: Array = field(repr=False)

    def __post_init__(self) -> None:
        links = len(self.chain) + 1
        if not 1 < links <= MAX_JOINTS + 1 or not all(isinstance(joint, Joint) for joint in self.chain):
            raise InvalidInput(f"arm: expected a chain of 1 to {MAX_JOINTS} joints")
        if len(self.spheres) != links or any(len(each) > MAX_SPHERES for each in self.spheres):
            raise InvalidInput(f"arm.spheres: expected up to {MAX_SPHERES} for each of {links} links")
        spheres = [as_numbers(each, "arm.spheres", (len(each), 4)) for each in self.spheres]
        if not all((each[:, 3] > 0).all() and (abs(each) < LONGEST_LINK).all() for each in spheres):
            raise InvalidInput(f"arm.spheres: expected positive radii, and all within {LONGEST_LINK:g} m")
        checked = {
            "chain": tuple(self.chain),
            "link_from_flange": _as_nearby(self.link_from_flange, "arm.link_from_flange", LONGEST_LINK),
            "spheres": tuple(spheres),
            "overlaps": as_numbers(self.overlaps, "arm.overlaps", (links, links)),
            "world_from_base": _as_nearby(self.world_from_base, "world_from_base", FURTHEST_BASE),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @classmethod
    def read(
        cls,
        urdf: Path | str,
        flange: str,
        world_from_base: ArrayLike | None = None,
        packages: Mapping[str, Path | str] | None = None,
    ) -> Self:
        """From a URDF and its meshes. It needs the cpu extra.

        Args:
            flange: The link that the gripper is mounted on. All that is beyond it is left to the gripper's description.
            world_from_base: The pose of the URDF's root link. By default that is the world.
            packages: The folder for each `package://` name that is not beside or above the URDF, or on ROS's paths.
        """
        from graspd.values.urdf.reduction import reduce_urdf

        pose = np.eye(4) if world_from_base is None else exactly_rigid(as_pose(world_from_base, "world_from_base"))
        return cls(*reduce_urdf(Path(urdf), flange, packages or {}), pose)

    @property
    def joint_names(self) -> list[str]:
        """From the base out, which is the order of `joints` everywhere."""
        return [joint.name for joint in self.chain]

    @property
    def limits(self) -> Array:
        """N×2."""
        return np.array([(joint.lower, joint.upper) for joint in self.chain])

    def world_from_flange(self, joints: ArrayLike) -> Array:
        pose: Array = link_poses(self.chain, self.checked(joints), self.world_from_base)[-1] @ self.link_from_flange
        return pose

    def spheres_at(self, joints: ArrayLike) -> Array:
        """M×4: each sphere's centre in the world, and its radius."""
        return placed_spheres(self.spheres, link_poses(self.chain, self.checked(joints), self.world_from_base))

    def checked(self, joints: ArrayLike) -> Array:
        if np.shape(np.asarray(joints, object)) != (len(self.chain),):
            raise InvalidInput(f"joints: expected {len(self.chain)} numbers, for {', '.join(self.joint_names)}")
        positions = as_numbers(joints, "joints", (len(self.chain),))
        for joint, position in zip(self.chain, positions.tolist(), strict=True):
            if not joint.lower - PAST_LIMIT <= position <= joint.upper + PAST_LIMIT:
                limits = f"{joint.lower:.4g} to {joint.upper:.4g} {'metres' if joint.slides else 'radians'}"
                raise InvalidInput(f'joints: "{joint.name}" is at {position:g}, outside its limits of {limits}')
        return positions


def link_poses(chain: Sequence[Joint], positions: Array, base: Array) -> list[Array]:
    poses = [base]
    for joint, position in zip(chain, positions.tolist(), strict=True):
        poses.append(poses[-1] @ joint.pose_at(position))
    return poses


def placed_spheres(spheres: Sequence[Array], poses: Sequence[Array]) -> Array:
    placed = np.concatenate(spheres)
    centres = [each[:, :3] @ pose[:3, :3].T + pose[:3, 3] for each, pose in zip(spheres, poses, strict=True)]
    placed[:, :3] = np.concatenate(centres)
    return placed


def as_arm(arm: ArmModel, name: str) -> ArmModel:
    if not isinstance(arm, ArmModel):
        raise InvalidInput(f"{name}: expected an ArmModel, as ArmModel.read gives; got {type(arm).__name__}")
    return arm


def _as_nearby(values: ArrayLike, name: str, furthest: float) -> Array:
    pose = as_pose(values, name)
    if (distance := np.abs(pose[:3, 3]).max()) > furthest:
        raise InvalidInput(f"{name}: it is {distance:g} m away; give metres")
    return pose
