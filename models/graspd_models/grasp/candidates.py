"""Candidate grasps, as parallel arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graspd.geometry import Array
from graspd_kernels import inlined, kernel

SAME_PLACE = 0.02  # Metres.
SAME_DIRECTION = np.cos(np.radians(30))
REPEATED_DIRECTION = 3  # It counts as this many more grasps on the same object.


@dataclass(frozen=True)
class Candidates:
    poses: Array
    """N×4×4 in the table frame."""
    objects: Array
    """Rows of the surroundings' objects."""
    standoffs: Array
    """How a first guess is to be fitted: metres from the object to a palm, or radians that a cup may lean. Negative
    keeps the pose's depth, or its approach."""
    offsets: Array
    """From the middle of the object to the TCP, along the closing axis."""
    widths: Array
    openings: Array
    scores: Array
    rows: Array
    """Where each stood in the batch that it was sifted from."""

    @classmethod
    def at(cls, poses: Array, objects: Array, offsets: Array, standoffs: Array | None = None) -> Candidates:
        """Not yet fitted or scored."""
        count = len(poses)
        standoffs = np.full(count, -1, np.float32) if standoffs is None else standoffs
        unknown = np.zeros(count, np.float32)
        return cls(
            poses, objects, standoffs, offsets.astype(np.float32), unknown, unknown, np.zeros(count), np.arange(count)
        )

    @classmethod
    def joined(cls, parts: Sequence[Candidates]) -> Candidates:
        if len(parts) == 1:
            return parts[0]
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def half_held(self) -> Array:
        """From the TCP to the further side of the object, along the closing axis."""
        half: Array = self.widths / 2 + np.abs(self.offsets)
        return half

    def __len__(self) -> int:
        return len(self.poses)

    def __getitem__(self, rows: Array | slice) -> Candidates:
        return Candidates(*(values[rows] for values in vars(self).values()))

    def __add__(self, other: Candidates) -> Candidates:
        return Candidates.joined([self, other])

    def where(self, mask: Array) -> Candidates:
        (rows,) = mask.nonzero()
        return self if len(rows) == len(mask) else self[rows]

    def distinct(self, priority: Array, count: int) -> Candidates:
        """Up to `count`, by falling priority, leaving out each that is like a better one."""
        return self[_distinct(self.poses, np.argsort(-priority, kind="stable"), count)]

    def spread(self, priority: Array, count: int) -> Candidates:
        """Likewise; but an object's second waits for every other's first, and a new direction goes before an old."""
        distinct = self.distinct(priority, len(self))
        turns = _turns(distinct.poses, distinct.objects)
        return distinct[np.sort(np.argsort(turns, kind="stable")[:count])]


@kernel
def _turns(poses: Array, objects: Array) -> Array:
    """For each, how many before it are on its object; and again, if they also come from its direction."""
    turns = np.zeros(len(poses), np.int64)
    for i in range(len(poses)):
        for better in range(i):
            if objects[better] == objects[i]:
                approach = 0.0
                for axis in range(3):
                    approach += poses[i, axis, 2] * poses[better, axis, 2]
                turns[i] += 1 + REPEATED_DIRECTION * (approach > SAME_DIRECTION)
    return turns


@kernel
def _distinct(poses: Array, order: Array, count: int) -> Array:
    chosen, found = np.empty_like(order), 0
    for row in order:
        if found == count:
            break
        for better in chosen[:found]:
            if _are_alike(poses[row], poses[better]):
                break
        else:
            chosen[found], found = row, found + 1
    return chosen[:found]


@kernel
def alike(poses: Array, pose: Array) -> Array:
    """Which of `poses` are much the same grasp as `pose`, give or take a half turn about the approach."""
    same = np.empty(len(poses), np.bool_)
    for i in range(len(poses)):
        same[i] = _are_alike(poses[i], pose)
    return same


@inlined
def _are_alike(one: Array, other: Array) -> bool:
    apart, approach, closing = 0.0, 0.0, 0.0
    for axis in range(3):
        apart += (one[axis, 3] - other[axis, 3]) ** 2
        approach += one[axis, 2] * other[axis, 2]
        closing += one[axis, 1] * other[axis, 1]
    return bool(apart < SAME_PLACE**2 and approach > SAME_DIRECTION and abs(closing) > SAME_DIRECTION)
