"""The pieces that a scene is built of, for looking at."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from graspd.geometry import Array, cross, make_pose, unit
from graspd.values.kinds import Kind
from graspd_sim.physics.solids import Solid, box, ellipsoid, loft

CUBE = Solid([box((1, 1, 1))]).triangles
DRUM = Solid([loft([(0.5, -0.5), (0.5, 0.5)], sides=28)]).triangles
ROD = Solid([loft([(0.5, -0.5), (0.5, 0.5)], sides=10)]).triangles
BALL = Solid([ellipsoid(0.5)]).triangles
KNOB = Solid([ellipsoid(0.5, count=20)]).triangles
UP = np.array([0, 0, 1.0])

Body = tuple[Array, Array]
"""Triangles in a body's own frame, and its pose."""

BARE_TABLE: Body = CUBE * np.array([2, 2, 0.1], np.float32), make_pose(np.eye(3), (0, 0, -0.05))

Finish = Literal["product", "printed", "plain", "surface", "skin", "black", "glass"]


class Prop(NamedTuple):
    triangles: Array
    kind: Kind
    """Of a support, only the faces that look up are one. The rest are fixed."""
    finish: Finish = "plain"
    pose: Array = np.eye(4)
    product: int = -1
    """Props with the same number, from 0 up, look alike."""


def block(size: ArrayLike, centre: ArrayLike, yaw: float = 0, shape: Array = CUBE) -> Array:
    """The triangles of an upright shape."""
    cos, sin = np.cos(yaw), np.sin(yaw)
    turned: Array = (shape * np.asarray(size)) @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    return np.asarray(turned + np.asarray(centre), np.float32)


def limbs(starts: ArrayLike, ends: ArrayLike, widths: ArrayLike, shape: Array = DRUM) -> Array:
    """The triangles of one shape from each start to its end."""
    first, last = np.atleast_2d(np.asarray(starts, float)), np.atleast_2d(np.asarray(ends, float))
    along, scale = last - first, np.reshape(widths, (-1, 1))
    across = unit(cross(along, np.array([0.031, 0.057, 0.76])))
    axes = np.stack([across * scale, cross(unit(along), across) * scale, along], axis=1)
    corners: Array = shape.reshape(-1, 3) @ axes + (first + last)[:, None] / 2
    return corners.reshape(-1, 3, 3).astype(np.float32)


def balls(centres: ArrayLike, widths: ArrayLike, shape: Array = BALL) -> Array:
    corners: Array = shape * np.reshape(widths, (-1, 1, 1, 1)) + np.reshape(centres, (-1, 1, 1, 3))
    return corners.reshape(-1, 3, 3).astype(np.float32)


def heading(azimuth: float, elevation: float = 0) -> Array:
    level = np.cos(elevation)
    return np.array([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)])
