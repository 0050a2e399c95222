"""Candidate grasps, as parallel arrays."""

from dataclasses import dataclass

import numpy as np

from graspd.geometry import Array
from graspd_kernels import kernel

SAME_PLACE = 0.02  # Metres.
SAME_DIRECTION = np.cos(np.radians(30))


@dataclass(frozen=True)
class Candidates:
    poses: Array
    """N×4×4 in the table frame."""
    openings: Array
    objects: Array
    """Indices into the search's objects."""
    widths: Array
    offsets: Array
    """From the middle of the object to the TCP, along the closing axis."""
    scores: Array

    def __len__(self) -> int:
        return len(self.poses)

    def __getitem__(self, rows: Array | slice) -> "Candidates":
        return Candidates(*(values[rows] for values in vars(self).values()))

    def __add__(self, other: "Candidates") -> "Candidates":
        return Candidates(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def distinct(self, priority: Array, count: int) -> "Candidates":
        """Up to `count`, by falling priority, leaving out each that is like a better one."""
        return self[_distinct(self.poses, np.argsort(-priority, kind="stable"), count)]


@kernel
def _distinct(poses: Array, order: Array, count: int) -> Array:
    open_rows, chosen = np.ones(len(poses), np.bool_), order[:0]
    for index in range(len(order)):
        if open_rows[order[index]] and len(chosen) < count:
            chosen = np.concatenate((chosen, order[index : index + 1]))
            open_rows &= ~alike(poses, poses[order[index]])
    return chosen


@kernel
def alike(poses: Array, pose: Array) -> Array:
    """Which of `poses` are much the same grasp as `pose`, give or take a half turn about the approach."""
    same = np.empty(len(poses), np.bool_)
    for i in range(len(poses)):
        apart, approach, closing = 0.0, 0.0, 0.0
        for axis in range(3):
            apart += (poses[i, axis, 3] - pose[axis, 3]) ** 2
            approach += poses[i, axis, 2] * pose[axis, 2]
            closing += poses[i, axis, 1] * pose[axis, 1]
        same[i] = apart < SAME_PLACE**2 and approach > SAME_DIRECTION and abs(closing) > SAME_DIRECTION
    return same
