"""Candidate grasps, as parallel arrays."""

from dataclasses import dataclass

import numpy as np

from graspd.geometry import Array

SAME_PLACE = 0.02  # Metres.
SAME_DIRECTION = np.cos(np.radians(30))


@dataclass(frozen=True)
class Candidates:
    poses: Array
    """N×4×4 in the table frame."""
    openings: Array
    objects: Array
    """Indices into the search's objects."""
    scores: Array

    def __len__(self) -> int:
        return len(self.poses)

    def __getitem__(self, rows: Array | slice) -> "Candidates":
        return Candidates(self.poses[rows], self.openings[rows], self.objects[rows], self.scores[rows])

    def __add__(self, other: "Candidates") -> "Candidates":
        return Candidates(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def distinct(self, priority: Array, count: int) -> "Candidates":
        """Up to `count`, by falling priority, leaving out each that is like a better one."""
        ranked = self[np.argsort(-priority, kind="stable")]
        open_rows, chosen = np.ones(len(ranked), bool), list[int]()
        while len(chosen) < count and open_rows.any():
            chosen.append(int(open_rows.argmax()))
            open_rows &= ~alike(ranked.poses, ranked.poses[chosen[-1]])
        return ranked[np.array(chosen, int)]


def alike(poses: Array, pose: Array) -> Array:
    """Which of `poses` are much the same grasp as `pose`. A half turn about the approach changes nothing."""
    offsets = poses[:, :3, 3] - pose[:3, 3]
    near = np.einsum("ni,ni->n", offsets, offsets) < SAME_PLACE**2
    same: Array = (
        near
        & (poses[:, :3, 2] @ pose[:3, 2] > SAME_DIRECTION)
        & (np.abs(poses[:, :3, 1] @ pose[:3, 1]) > SAME_DIRECTION)
    )
    return same
