"""The caller's arm: that it reaches a grasp, has room there, and has a straight way in and out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graspd.geometry import Array
from graspd.values.reasons import Reason
from graspd_models.arm.moves import MOST_ROWS, Rig, can_stand, find_path
from graspd_models.arm.ways import Ways
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.tool import Tool


class Path(NamedTuple):
    joints: Array
    closes_at: int
    is_turned: bool
    """The arm takes the grasp half round."""


@dataclass(frozen=True, eq=False)
class ArmReaches:
    rig: Rig
    reason = Reason.ARM_CANNOT_REACH

    def passes(self, candidates: Candidates) -> Array:
        return can_stand(self.rig, candidates.poses, False)


@dataclass(frozen=True, eq=False)
class ArmHasRoom:
    rig: Rig
    reason = Reason.ARM_COLLIDES

    def passes(self, candidates: Candidates) -> Array:
        return can_stand(self.rig, candidates.poses, True)


@dataclass(frozen=True, eq=False)
class ArmHasPath:
    """It costs as much as twenty of any other check, so it is for candidates that are about to count."""

    rig: Rig
    ways: Ways
    tool: Tool
    reason = Reason.ARM_HAS_NO_PATH

    def passes(self, candidates: Candidates) -> Array:
        return np.array([path is not None for path in self.paths(candidates)], bool)

    def paths(self, candidates: Candidates) -> list[Path | None]:
        rows = np.empty((2 * MOST_ROWS, len(self.rig.now)))
        each = zip(candidates.poses, self.tool.arriving(candidates), candidates.objects, strict=True)
        return [self._path(pose, parts, index, rows) for pose, parts, index in each]

    def _path(self, pose: Array, parts: Array, index: int, rows: Array) -> Path | None:
        for way_in, way_out in self.ways.of(pose, parts, index):
            count, closes_at, is_turned = find_path(self.rig, pose, way_in, way_out, rows)
            if count:
                return Path(rows[:count].copy(), closes_at, is_turned)
        return None
