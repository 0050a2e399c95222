"""The boxes, cylinders and ellipsoids that scenes are made of."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from graspd.geometry import Array, look_at, make_pose, transform
from hazard_suite.meshes import Shape, unit_mesh

Role = Literal["loose", "fixed", "own"]
"""`own` is the hand that carries the camera: it is gone from there by the time that it grasps."""
Surface = Literal["matte", "black", "glass"]
"""`black` gives no depth, and `glass` gives the depth of what is behind it."""


@dataclass(frozen=True, eq=False)
class Body:
    """One thing, which any number of solids make up."""

    name: str
    color: Array
    """RGB, from 0 to 255."""
    role: Role = "fixed"
    surface: Surface = "matte"


@dataclass(frozen=True, eq=False)
class Solid:
    body: Body
    shape: Shape
    size: Array
    """Its whole extent along each of its axes. A cylinder's length is along z."""
    pose: Array
    """Of its middle."""

    @property
    def centre(self) -> Array:
        return self.pose[:3, 3]

    @property
    def axes(self) -> Array:
        """One in each row."""
        return self.pose[:3, :3].T

    @cached_property
    def corners(self) -> Array:
        """Of its mesh, which is what the camera sees and the hand meets."""
        return transform(self.pose, unit_mesh(self.shape).corners * self.size)

    def reach(self, directions: Array) -> Array:
        """How far it extends from its middle along each of (..., 3) unit directions."""
        along = np.abs(directions @ self.pose[:3, :3]) * self.size / 2
        if self.shape == "box":
            return np.asarray(along.sum(-1))
        if self.shape == "cylinder":
            return np.asarray(np.hypot(along[..., 0], along[..., 1]) + along[..., 2])
        return np.asarray(np.linalg.norm(along, axis=-1))


def placed(position: ArrayLike = (0, 0, 0), yaw: float = 0, pitch: float = 0, roll: float = 0) -> Array:
    """A pose, turned about z, then its own y, then its own x."""
    return make_pose(Rotation.from_euler("ZYX", (yaw, pitch, roll)).as_matrix(), position)


def heading(yaw: float, rise: float = 0) -> Array:
    """The unit vector that points `rise` above the horizon."""
    return np.array([np.cos(yaw) * np.cos(rise), np.sin(yaw) * np.cos(rise), np.sin(rise)])


def upright(body: Body, shape: Shape, size: ArrayLike, centre: ArrayLike = (0, 0, 0)) -> Solid:
    return Solid(body, shape, np.array(size, float), make_pose(np.eye(3), centre))


def block(body: Body, low: ArrayLike, high: ArrayLike) -> Solid:
    """The box between two opposite corners."""
    return upright(body, "box", np.abs(np.subtract(high, low)), np.add(low, high) / 2)


def rod(body: Body, start: ArrayLike, end: ArrayLike, diameter: float) -> Solid:
    length = np.linalg.norm(np.subtract(end, start))
    pose = look_at(np.add(start, end) / 2, end)
    return Solid(body, "cylinder", np.array([diameter, diameter, length]), pose)


def ball(body: Body, centre: ArrayLike, diameter: float) -> Solid:
    return upright(body, "ellipsoid", [diameter] * 3, centre)


def moved(solids: Sequence[Solid], pose: Array) -> list[Solid]:
    return [replace(solid, pose=pose @ solid.pose) for solid in solids]


def corners_of(solids: Sequence[Solid]) -> Array:
    return np.vstack([solid.corners for solid in solids])


def rested(solids: Sequence[Solid], height: float = 0) -> list[Solid]:
    """Raised or lowered together, until their lowest point is at `height`."""
    return moved(solids, placed((0, 0, height - corners_of(solids)[:, 2].min())))
