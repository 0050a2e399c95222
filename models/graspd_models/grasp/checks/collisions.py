"""The tool and its load, against all that is measured or predicted."""

from dataclasses import dataclass

import numpy as np

from graspd.geometry import Array
from graspd.values.reasons import Reason
from graspd_kernels import fast_kernel
from graspd_models.collision.load import GRID, load_hits_fixed
from graspd_models.collision.obstacles import Nearby, Obstacles, scratch_for
from graspd_models.collision.points import Metres, f32
from graspd_models.collision.surroundings import Surroundings
from graspd_models.collision.sweeps import WAY_IN, hits_points, leaves_as_it_came, lift_of, lowest_height
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.checks.check import BODY_CLEARANCE, CLEARANCE, SHAPE_MARGIN, TABLE_CLEARANCE
from graspd_models.grasp.tool import Tool


@dataclass(frozen=True, eq=False)
class ExtrasAboveTable:
    tool: Tool
    reason = Reason.HITS_TABLE

    def passes(self, candidates: Candidates) -> Array:
        return _above_table(candidates.poses, self.tool.extras)


@dataclass(frozen=True, eq=False)
class ExtrasArriveClear:
    tool: Tool
    around: Surroundings
    reason = Reason.COLLIDES

    def passes(self, candidates: Candidates) -> Array:
        return _arrives_clear(
            candidates.poses, self.tool.extras, self.around.occupancy.occupied, self.around.occupancy.scratch
        )


@dataclass(frozen=True, eq=False)
class ToolLeavesClear:
    tool: Tool
    around: Surroundings
    reason = Reason.CANNOT_LIFT

    def passes(self, candidates: Candidates) -> Array:
        # Those that leave as they came have been checked on the way in.
        clear = candidates.poses[:, 2, 2] < self.tool.steep
        if not clear.all():
            around, lifted = self.around, candidates.where(~clear)
            boxes, labels = self.tool.leaving(lifted), around.labels[lifted.objects]
            clear[~clear] = _leaves_clear(
                lifted.poses, self.tool.steep, boxes, labels, around.occupancy.occupied, around.occupancy.scratch
            )
        return clear


@dataclass(frozen=True, eq=False)
class LoadLeavesClear:
    """Of what is fixed. Loose things give way."""

    fixed: Obstacles
    tool: Tool
    around: Surroundings
    reason = Reason.CANNOT_LIFT

    def passes(self, candidates: Candidates) -> Array:
        return _load_leaves_clear(candidates.poses, self.tool.steep, candidates.objects, self.around.cores, self.fixed)


@dataclass(frozen=True, eq=False)
class KeepsClearOf:
    """The whole tool, on its way in and out."""

    points: Obstacles
    margin: Metres
    tool: Tool
    reason: Reason

    def passes(self, candidates: Candidates) -> Array:
        return _keeps_clear(candidates.poses, self.tool.steep, self.tool.arriving(candidates), self.margin, self.points)


@fast_kernel
def _keeps_clear(poses: Array, steep: float, boxes: Array, margin: Metres, points: Obstacles) -> Array:
    clear, nobody, scratch = np.empty(len(poses), np.bool_), np.int32(-1), scratch_for(points)
    for i in range(len(poses)):
        clear[i] = not hits_points(boxes[i], poses[i], WAY_IN, margin, points, nobody, scratch)
        if clear[i] and not leaves_as_it_came(poses[i], steep):
            clear[i] = not hits_points(boxes[i], poses[i], lift_of(poses[i], steep), margin, points, nobody, scratch)
    return clear


@fast_kernel
def _above_table(poses: Array, boxes: Array) -> Array:
    clear = np.empty(len(poses), np.bool_)
    for i in range(len(poses)):
        clear[i] = lowest_height(boxes, poses[i], WAY_IN) >= TABLE_CLEARANCE
    return clear


@fast_kernel
def _arrives_clear(poses: Array, boxes: Array, obstacles: Obstacles, scratch: Nearby) -> Array:
    clear, nobody = np.empty(len(poses), np.bool_), np.int32(-1)
    for i in range(len(poses)):
        clear[i] = not hits_points(boxes, poses[i], WAY_IN, BODY_CLEARANCE + SHAPE_MARGIN, obstacles, nobody, scratch)
    return clear


@fast_kernel
def _leaves_clear(
    poses: Array, steep: float, boxes: Array, labels: Array, obstacles: Obstacles, scratch: Nearby
) -> Array:
    clear = np.empty(len(poses), np.bool_)
    for i in range(len(poses)):
        clear[i] = not hits_points(
            boxes[i], poses[i], lift_of(poses[i], steep), CLEARANCE, obstacles, labels[i], scratch
        )
    return clear


@fast_kernel
def _load_leaves_clear(poses: Array, steep: float, objects: Array, cores: Array, fixed: Obstacles) -> Array:
    scratch = scratch_for(fixed)
    clear, outline = np.empty(len(poses), np.bool_), np.empty((GRID, GRID), f32)
    for i in range(len(poses)):
        clear[i] = not load_hits_fixed(cores[objects[i]], poses[i], lift_of(poses[i], steep), fixed, scratch, outline)
    return clear
