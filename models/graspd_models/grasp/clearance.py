"""The checks on a fitted hand that follow the fingers' and the palm's: extra boxes, hidden space, and the lift."""

from typing import NamedTuple

import numpy as np

from graspd.geometry import Array
from graspd.values.grippers import Gripper
from graspd.values.plan import APPROACH_DISTANCE
from graspd_kernels import fast_kernel
from graspd_models.grasp import verdicts
from graspd_models.grasp.hand import Hand, Metres, f32, to_grasp_frame
from graspd_models.grasp.limits import Limits
from graspd_models.grasp.load import GRID, load_hits_boxes, load_hits_fixed
from graspd_models.grasp.obstacles import Nearby, Obstacles
from graspd_models.grasp.sweeps import (
    OWN_PARTS,
    STEEP,
    Move,
    hits_boxes,
    hits_points,
    lift_of,
    lowest_height,
    place_parts,
)
from graspd_models.grasp.visibility import BLIND, COARSE_PROBES, Sight, count_of, look, probes_of

# Hard floors, about a near sensor's noise. The critic rewards any more room than this.
CLEARANCE = f32(0.002)
PALM_CLEARANCE = f32(0.003)
TABLE_CLEARANCE = f32(0.003)
SHAPE_MARGIN = f32(0.0015)  # Added around other objects' predicted points.
FRINGE = f32(0.003)  # Points this close outside an object's predicted sides are its own.
LOAD_POINTS, LIFT_STEPS = 64, 3
MAX_BLIND_LOAD = 3  # Of the load's points. A predicted shape has a few strays.


class Body(NamedTuple):
    """The whole gripper, and scratch space for one search."""

    parts: Array
    probes: Array
    states: Array
    load: Array
    """Points of the held object, as probes."""
    outline: Array

    @classmethod
    def of(cls, gripper: Gripper) -> "Body":
        parts = np.concatenate([np.zeros((OWN_PARTS, 2, 3)), np.reshape(gripper.boxes, (-1, 2, 3))], dtype=f32)
        probes = probes_of(gripper)
        return cls(
            parts,
            probes,
            np.empty(probes.shape[1] + LOAD_POINTS, np.uint8),
            np.zeros((4, LOAD_POINTS), f32),
            np.empty((GRID, GRID), f32),
        )


class Surroundings(NamedTuple):
    obstacles: Obstacles
    fixed: Obstacles
    """Those of the obstacles that are no object's."""
    sight: Sight
    limits: Limits
    has_walls: bool


@fast_kernel
def judge_path(
    pose: Array,
    in_result: Array,
    half_opening: Metres,
    half_width: Metres,
    cloud: Array,
    core: Array,
    label: int,
    hand: Hand,
    body: Body,
    around: Surroundings,
    scratch: Nearby,
) -> int:
    """The verdict on the way in and out. `cloud` and `core` are the object's, in the table frame."""
    approach, lift, boxes = (f32(0), f32(0), f32(-APPROACH_DISTANCE)), lift_of(pose), around.limits.boxes
    parts, extras = body.parts, body.parts[OWN_PARTS:]
    if len(extras):
        if lowest_height(extras, pose, approach) < TABLE_CLEARANCE:
            return verdicts.HITS_TABLE
        if hits_points(extras, pose, approach, PALM_CLEARANCE + SHAPE_MARGIN, around.obstacles, -1, scratch):
            return verdicts.COLLIDES
    if len(boxes):
        place_parts(hand, f32(0), half_opening, parts)
        if hits_boxes(parts, in_result, approach, CLEARANCE, boxes):
            return verdicts.HITS_BOX
        if hits_boxes(parts, in_result, lift, CLEARANCE, boxes):
            return verdicts.HITS_BOX
        if load_hits_boxes(cloud, around.limits, in_result, lift):
            return verdicts.HITS_BOX
    if pose[2, 2] >= STEEP:  # Otherwise the hand leaves the way it came.
        place_parts(hand, half_width + FRINGE, half_width, parts)
        if hits_points(parts, pose, lift, CLEARANCE, around.obstacles, label, scratch):
            return verdicts.CANNOT_LIFT
    if load_hits_fixed(core, pose, lift, around.fixed, scratch, body.outline):
        return verdicts.CANNOT_LIFT
    if not around.has_walls:
        return verdicts.FITS
    to_grasp_frame(pose, core, 0, LOAD_POINTS, body.load, 0)
    return _judge_unseen(pose, lift, half_opening, half_width, body, around.sight)


@fast_kernel
def _judge_unseen(pose: Array, lift: Move, half_opening: Metres, half_width: Metres, body: Body, sight: Sight) -> int:
    states, at_rest = body.states[:-LOAD_POINTS], body.states[-LOAD_POINTS:]
    look(sight, pose, body.probes, half_opening, states)
    if count_of(states, BLIND, BLIND):
        return verdicts.ENTERS_BLIND
    look(sight, pose, body.load, f32(0), at_rest)
    raised = pose.copy()
    for _ in range(LIFT_STEPS):
        for row in range(3):
            raised[row, 3] += (pose[row, 0] * lift[0] + pose[row, 1] * lift[1] + pose[row, 2] * lift[2]) / LIFT_STEPS
        if pose[2, 2] >= STEEP:
            look(sight, raised, body.probes, half_width, states[:COARSE_PROBES])
            if count_of(states[:COARSE_PROBES], BLIND, BLIND):
                return verdicts.CANNOT_LIFT
        look(sight, raised, body.load, f32(0), states[:LOAD_POINTS])
        entering = 0
        for i in range(LOAD_POINTS):
            entering += (states[i] == BLIND) & (at_rest[i] != BLIND)
        if entering > MAX_BLIND_LOAD:
            return verdicts.CANNOT_LIFT
    return verdicts.FITS
