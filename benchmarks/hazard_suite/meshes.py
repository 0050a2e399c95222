"""Each shape as a convex mesh that fills the unit cube about the origin."""

from functools import cache
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
from scipy.spatial import ConvexHull

from graspd.geometry import Array

Shape = Literal["box", "cylinder", "ellipsoid"]

# The facets of a ball 6 cm across lie within half a millimetre of it: under the depth's own step.
SIDES, RINGS = 32, 12


class Mesh(NamedTuple):
    corners: Array
    """N×3."""
    faces: Array
    """M×3 indices of corners, anticlockwise from outside."""


@cache
def unit_mesh(shape: Shape) -> Mesh:
    corners = _corners(shape)
    faces = ConvexHull(corners).simplices
    first, second, third = corners[faces].transpose(1, 0, 2)
    inward = (np.cross(second - first, third - first) * first).sum(1) < 0
    faces[inward] = faces[inward, ::-1]
    return Mesh(corners, faces)


def _corners(shape: Shape) -> Array:
    if shape == "box":
        return np.array(list(product((-0.5, 0.5), repeat=3)))
    if shape == "cylinder":
        return np.vstack([_ring(0.5, -0.5), _ring(0.5, 0.5)])
    angles = np.linspace(0, np.pi, RINGS + 1)[1:-1]
    rings = [_ring(np.sin(angle) / 2, np.cos(angle) / 2) for angle in angles]
    return np.vstack([*rings, (0, 0, -0.5), (0, 0, 0.5)])


def _ring(radius: float, height: float) -> Array:
    angles = np.linspace(0, 2 * np.pi, SIDES, endpoint=False)
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles), np.full(SIDES, height)])
