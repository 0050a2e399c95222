"""The planner to beat: straight down on the highest thing, closing across its narrow side."""

from typing import Unpack

import numpy as np

from graspd.geometry import make_pose, transform
from graspd.values.effectors import find_fingers
from graspd.values.frame import Frame
from graspd.values.options import PlanArguments, PlanOptions
from graspd.values.plan import Grasp, Plan

ABOVE_TABLE, TOP_LAYER, NEIGHBOURHOOD = 0.008, 0.025, 0.06


class TopDown:
    def plan(self, frame: Frame, **arguments: Unpack[PlanArguments]) -> Plan:
        options = PlanOptions.of(arguments)
        gripper, workspace = find_fingers(options.gripper[0]), options.workspace
        assert frame.world_from_camera is not None and workspace is not None and options.table_height is not None
        low, high = workspace
        points = transform(frame.world_from_camera, frame.intrinsics.back_project(frame.depth)[frame.depth > 0])
        points = points[((points > low) & (points < high)).all(1) & (points[:, 2] > options.table_height + ABOVE_TABLE)]
        if len(points) < 20:
            return Plan([], "nothing is above the table", "world", gripper.name)
        peak = points[points[:, 2].argmax()]
        top = points[(points[:, 2] > peak[2] - TOP_LAYER) & (np.linalg.norm(points - peak, axis=1) < NEIGHBOURHOOD), :2]
        centred = top - top.mean(0)
        closing, down = np.append(np.linalg.eigh(centred.T @ centred)[1][:, 0], 0), np.array([0, 0, -1.0])
        height = max(peak[2] - TOP_LAYER, options.table_height + gripper.tip_reach + 0.003)
        pose = make_pose(np.column_stack([np.cross(closing, down), closing, down]), (*top.mean(0), height))
        return Plan([Grasp(pose, gripper.max_opening, 1.0, 1)], "", "world", gripper.name)
