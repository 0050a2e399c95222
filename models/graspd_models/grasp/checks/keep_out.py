"""The tool and its load, against a caller's obstacles and a container's walls."""

from dataclasses import dataclass

import numpy as np

from graspd.geometry import Array, invert
from graspd.values.reasons import Reason
from graspd_kernels import fast_kernel
from graspd_models.collision.load import load_hits_boxes
from graspd_models.collision.points import f32
from graspd_models.collision.sweeps import WAY_IN, hits_boxes, lifts_of
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.checks.check import CLEARANCE
from graspd_models.grasp.tool import Tool
from graspd_models.scene.scene import Enclosure

WRIST_RADIUS, WRIST_LENGTH = 0.045, 0.2  # Metres. About a Panda's last two links, or a UR5's.


@dataclass(frozen=True, eq=False)
class KeepsOutOfBoxes:
    boxes: Array
    boxes_from_table: Array
    """The boxes are along the axes of their own frame."""
    tool: Tool
    loads: Array
    """Each object's cloud."""
    reason: Reason

    def passes(self, candidates: Candidates) -> Array:
        pose, boxes = np.array(self.boxes_from_table), np.array(self.boxes)  # Writable, so one kernel serves all.
        parts = self.tool.arriving(candidates)
        in_result = pose @ candidates.poses
        return _keeps_out(
            lifts_of(candidates.poses, self.tool.steep), in_result, parts, candidates.objects, self.loads, pose, boxes
        )


@dataclass(frozen=True, eq=False)
class WristClearsWalls:
    """Whatever the arm, something holds the tool from behind, and a container's rim is where that hits."""

    enclosure: Enclosure
    tool: Tool
    reason = Reason.COLLIDES

    def passes(self, candidates: Candidates) -> Array:
        back = self.tool.hull[:, 2].min()
        wrist = np.array(
            [[(-WRIST_RADIUS, -WRIST_RADIUS, back - WRIST_LENGTH), (WRIST_RADIUS, WRIST_RADIUS, back)]], f32
        )
        in_box = invert(self.enclosure.table_from_box) @ candidates.poses
        return _clears(in_box, wrist, np.array(self.enclosure.walls))


@fast_kernel
def _clears(poses: Array, parts: Array, boxes: Array) -> Array:
    clear = np.empty(len(poses), np.bool_)
    for i in range(len(poses)):
        clear[i] = not hits_boxes(parts, poses[i], WAY_IN, f32(0), boxes)
    return clear


@fast_kernel
def _keeps_out(
    lifts: Array, in_result: Array, parts: Array, objects: Array, clouds: Array, result_from_table: Array, boxes: Array
) -> Array:
    clear = np.empty(len(lifts), np.bool_)
    for i in range(len(lifts)):
        lift = lifts[i, 0], lifts[i, 1], lifts[i, 2]
        clear[i] = not (
            hits_boxes(parts[i], in_result[i], WAY_IN, CLEARANCE, boxes)
            or hits_boxes(parts[i], in_result[i], lift, CLEARANCE, boxes)
            or load_hits_boxes(clouds[objects[i]], result_from_table, in_result[i], lift, boxes)
        )
    return clear
