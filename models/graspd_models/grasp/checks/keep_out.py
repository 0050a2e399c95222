"""The tool and its load, against a caller's obstacle boxes."""

from dataclasses import dataclass

import numpy as np

from graspd.geometry import Array
from graspd.values.reasons import Reason
from graspd_kernels import fast_kernel
from graspd_models.collision.load import load_hits_boxes
from graspd_models.collision.surroundings import Surroundings
from graspd_models.collision.sweeps import WAY_IN, hits_boxes, lift_of
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.checks.check import CLEARANCE
from graspd_models.grasp.tool import Tool


@dataclass(frozen=True, eq=False)
class KeepsOutOfBoxes:
    boxes: Array
    """Along the axes of the frame that results are in."""
    tool: Tool
    around: Surroundings
    reason = Reason.HITS_BOX

    def passes(self, candidates: Candidates) -> Array:
        pose = np.array(self.around.scene.result_from_table)
        parts = self.tool.arriving(candidates)
        in_result = pose @ candidates.poses
        return _keeps_out(candidates.poses, in_result, parts, candidates.objects, self.around.clouds, pose, self.boxes)


@fast_kernel
def _keeps_out(
    poses: Array, in_result: Array, parts: Array, objects: Array, clouds: Array, result_from_table: Array, boxes: Array
) -> Array:
    clear = np.empty(len(poses), np.bool_)
    for i in range(len(poses)):
        lift = lift_of(poses[i])
        clear[i] = not (
            hits_boxes(parts[i], in_result[i], WAY_IN, CLEARANCE, boxes)
            or hits_boxes(parts[i], in_result[i], lift, CLEARANCE, boxes)
            or load_hits_boxes(clouds[objects[i]], result_from_table, in_result[i], lift, boxes)
        )
    return clear
