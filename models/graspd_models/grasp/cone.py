"""The directions that a caller allows an approach to take."""

import numpy as np

from graspd.geometry import Array, cross, unit
from graspd.values.constraints import Cone
from graspd.values.options import PlanOptions

ROUNDING = 2e-6  # What float32 poses leave of an exact direction.
DOWN = np.array([0, 0, -1.0])


def cone_of(options: PlanOptions, result_from_table: Array) -> Cone:
    """In the table frame. With none given it holds every direction, and points down."""
    rotation = result_from_table[:3, :3]
    direction, angle = options.approach or (rotation @ DOWN, np.pi)
    return Cone(unit(direction @ rotation), angle)


def aim(poses: Array, cone: Cone) -> None:
    """Turn each pose about its TCP, in place, by the least that brings its approach into the cone."""
    if cone.angle >= np.pi:
        return
    angle = max(cone.angle - 10 * ROUNDING, 0)
    outside = poses[:, :3, 2] @ cone.direction < np.cos(angle) + ROUNDING
    closing, approach = poses[outside, :3, 1], poses[outside, :3, 2]
    sideways = unit(across(approach + 1e-9 * closing.astype(float), cone.direction))
    approach = np.cos(angle) * cone.direction + np.sin(angle) * sideways
    # A little of the third axis keeps a closing axis that lay along the cone's from vanishing.
    closing = unit(across(closing + 1e-4 * poses[outside, :3, 0], approach))
    poses[outside, :3, :3] = np.stack([cross(closing, approach), closing, approach], axis=2)


def across(vectors: Array, axes: Array) -> Array:
    """The part of each vector that is square to its unit axis."""
    part: Array = vectors - np.einsum("...i,...i", vectors, axes)[..., None] * axes
    return part
