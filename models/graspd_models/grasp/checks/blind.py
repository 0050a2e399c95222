"""The tool and its load, against space that is hidden behind a wall. Nothing says what is there."""

from dataclasses import dataclass

import numpy as np

from graspd.geometry import Array
from graspd.values.reasons import Reason
from graspd_kernels import fast_kernel
from graspd_models.collision.points import f32, to_grasp_frame
from graspd_models.collision.surroundings import Surroundings
from graspd_models.collision.sweeps import leaves_as_it_came, lift_of
from graspd_models.collision.visibility import BLIND, Sight, count_of, look
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.tool import Probes, Tool

LOAD_POINTS, LIFT_STEPS = 64, 3
MAX_BLIND_LOAD = 3  # Of the load's points. A predicted shape has a few strays.


@dataclass(frozen=True, eq=False)
class ArrivesInSight:
    tool: Tool
    around: Surroundings
    reason = Reason.ENTERS_BLIND

    def passes(self, candidates: Candidates) -> Array:
        return _arrives_in_sight(
            candidates.poses, candidates.openings / 2, self.tool.probes.points, self.around.occupancy.sight
        )


@dataclass(frozen=True, eq=False)
class LeavesInSight:
    tool: Tool
    around: Surroundings
    reason = Reason.CANNOT_LIFT

    def passes(self, candidates: Candidates) -> Array:
        tool, cores, sight = self.tool, self.around.cores, self.around.occupancy.sight
        return _leaves_in_sight(
            candidates.poses, tool.steep, candidates.half_held, candidates.objects, cores, tool.probes, sight
        )


@fast_kernel
def _arrives_in_sight(poses: Array, half_openings: Array, probes: Array, sight: Sight) -> Array:
    clear, states = np.empty(len(poses), np.bool_), np.empty(probes.shape[1], np.uint8)
    for i in range(len(poses)):
        look(sight, poses[i], probes, half_openings[i], states)
        clear[i] = count_of(states, BLIND, BLIND) == 0
    return clear


@fast_kernel
def _leaves_in_sight(
    poses: Array, steep: float, half_held: Array, objects: Array, cores: Array, probes: Probes, sight: Sight
) -> Array:
    clear, load = np.ones(len(poses), np.bool_), np.zeros((4, LOAD_POINTS), f32)
    of_tool = np.empty(probes.coarse, np.uint8)
    at_rest, in_motion = np.empty(LOAD_POINTS, np.uint8), np.empty(LOAD_POINTS, np.uint8)
    for i in range(len(poses)):
        pose, lift, raised = poses[i], lift_of(poses[i], steep), poses[i].copy()
        to_grasp_frame(pose, cores[objects[i]], 0, LOAD_POINTS, load, 0)
        look(sight, pose, load, f32(0), at_rest)
        for _ in range(LIFT_STEPS):
            for row in range(3):
                raised[row, 3] += (
                    pose[row, 0] * lift[0] + pose[row, 1] * lift[1] + pose[row, 2] * lift[2]
                ) / LIFT_STEPS
            if not leaves_as_it_came(pose, steep):
                look(sight, raised, probes.points, half_held[i], of_tool)
                clear[i] = count_of(of_tool, BLIND, BLIND) == 0
            look(sight, raised, load, f32(0), in_motion)
            entering = 0
            for k in range(LOAD_POINTS):
                entering += (in_motion[k] == BLIND) & (at_rest[k] != BLIND)
            clear[i] &= entering <= MAX_BLIND_LOAD
            if not clear[i]:
                break
    return clear
