"""A caller's constraints, as the search applies them."""

from typing import NamedTuple

import numpy as np

from graspd.geometry import Array, transform, unit
from graspd.values.constraints import Constraints
from graspd.values.plan import APPROACH_DISTANCE
from graspd_kernels import kernel
from graspd_models.grasp import verdicts
from graspd_models.grasp.sweeps import lift_of

FAR = 1e9  # Stands for no limit: the kernels assume that nothing is infinite.
ROUNDING = 2e-6  # What float32 poses leave of an exact direction.
DOWN = np.array([0, 0, -1.0])


class Limits(NamedTuple):
    result_from_table: Array
    workspace: Array
    boxes: Array
    centre: Array
    radius: float
    direction: Array
    """The cone's, in the table frame. The rest are in the result's."""
    angle: float

    @classmethod
    def of(cls, constraints: Constraints, result_from_table: Array) -> "Limits":
        workspace = np.outer([-FAR, FAR], np.ones(3)) if constraints.workspace is None else constraints.workspace
        centre, radius = constraints.reach or (np.zeros(3), FAR)
        direction, angle = constraints.approach or (result_from_table[:3, :3] @ DOWN, np.pi)
        direction = unit(direction @ result_from_table[:3, :3])
        return cls(np.array(result_from_table), workspace, constraints.obstacles, centre, radius, direction, angle)

    def may_hold(self, clouds: Array, slack: float) -> Array:
        """Which of M×3×K clouds come within `slack` of where the TCP may be."""
        points = transform(self.result_from_table, clouds[..., ::8].transpose(0, 2, 1))
        inside = ((points > self.workspace[0] - slack) & (points < self.workspace[1] + slack)).all(2)
        held: Array = (inside & (np.linalg.norm(points - self.centre, axis=2) < self.radius + slack)).any(1)
        return held

    def aim(self, poses: Array) -> None:
        """Turn each pose about its TCP, by the least that brings its approach into the cone."""
        if self.angle >= np.pi:
            return
        angle = max(self.angle - 10 * ROUNDING, 0)
        outside = poses[:, :3, 2] @ self.direction < np.cos(angle) + ROUNDING
        closing, approach = poses[outside, :3, 1], poses[outside, :3, 2]
        sideways = unit(across(approach + 1e-9 * closing.astype(float), self.direction))
        approach = np.cos(angle) * self.direction + np.sin(angle) * sideways
        # A little of the third axis keeps a closing axis that lay along the cone's from vanishing.
        closing = unit(across(closing + 1e-4 * poses[outside, :3, 0], approach))
        poses[outside, :3, :3] = np.stack([np.cross(closing, approach), closing, approach], axis=2)


def across(vectors: Array, axes: Array) -> Array:
    """The part of each vector that is square to its unit axis."""
    part: Array = vectors - np.einsum("...i,...i", vectors, axes)[..., None] * axes
    return part


@kernel
def in_result_frame(limits: Limits, pose: Array, out: Array) -> None:
    for row in range(3):
        for column in range(4):
            out[row, column] = 0
            for k in range(4):
                out[row, column] += limits.result_from_table[row, k] * pose[k, column]


@kernel
def judge_pose(limits: Limits, pose: Array, in_result: Array) -> int:
    """The verdict of the cone, the workspace and the reach."""
    lift, apart, at_grasp, before, after = lift_of(pose), 0.0, 0.0, 0.0, 0.0
    for axis in range(3):
        position = in_result[axis, 3]
        if not limits.workspace[0, axis] <= position <= limits.workspace[1, axis]:
            return verdicts.OUTSIDE_WORKSPACE
        apart += (pose[axis, 2] - limits.direction[axis]) ** 2
        offset = position - limits.centre[axis]
        moved = in_result[axis, 0] * lift[0] + in_result[axis, 1] * lift[1] + in_result[axis, 2] * lift[2]
        at_grasp, after = at_grasp + offset**2, after + (offset + moved) ** 2
        before += (offset - APPROACH_DISTANCE * in_result[axis, 2]) ** 2
    if np.sqrt(apart) > 2 * np.sin(limits.angle / 2) + ROUNDING:
        return verdicts.OUTSIDE_CONE
    return verdicts.OUT_OF_REACH if max(at_grasp, before, after) > limits.radius**2 else verdicts.FITS
