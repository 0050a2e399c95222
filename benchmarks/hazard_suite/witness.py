"""Finding a sound grasp from the true solids, to show that a scene which asks for one has one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from graspd import Grasp
from graspd.geometry import Array, make_pose, shifted, transform, unit
from graspd.values.grippers import FRANKA_HAND
from graspd.values.plan import RETREAT_DISTANCE
from hazard_suite.judge import Verdict, judge_grasp
from hazard_suite.solids import Solid, heading

UP = np.array([0.0, 0, 1])
ROOM = 0.005  # A planner cannot know where things are exactly, so the grasp must stay sound this far to each side.
PAD_CLEARANCE, FLOOR_CLEARANCE, DEEPEST_BITE = 0.01, 0.002, 0.025
HIGHEST_TCP = 0.004  # Above the object's top. The fingertips are then 5 mm down its sides.
TILTS = np.radians([0, 50, 75, 90])
SIDE_GRASP = np.radians(60)  # Past this tilt, graspd leaves straight up.


def find_sound_grasp(
    targets: Sequence[Solid], solids: Sequence[Solid], eye: Array, workspace: Array | None = None
) -> Grasp | None:
    """From above or from the side of `eye`, with room around it and a clear way out."""
    for target in targets:
        for grasp in _candidates(target, eye):
            tcp = grasp.pose[:3, 3]
            allowed = workspace is None or ((workspace[0] < tcp) & (tcp < workspace[1])).all()
            if allowed and _has_room(grasp, solids):
                return grasp
    return None


def _has_room(grasp: Grasp, solids: Sequence[Solid]) -> bool:
    offsets = ROOM * np.array([(0, 0), (1, 1), (-1, -1), (1, -1), (-1, 1)]) @ grasp.pose[:3, :2].T
    nudged = (replace(grasp, pose=shifted(grasp.pose, offset)) for offset in offsets)
    return all(judge_grasp(each, solids) == Verdict() for each in nudged)


def _candidates(target: Solid, eye: Array) -> Iterator[Grasp]:
    sight = target.centre - eye
    for closing in _closing_axes(target, sight):
        width = 2 * float(target.reach(closing))
        opening = width + 2 * PAD_CLEARANCE
        if opening > FRANKA_HAND.max_opening:
            continue
        forward = np.cross(closing, UP)
        forward *= np.copysign(1, forward @ sight)
        for tilt in TILTS:
            approach = np.sin(tilt) * forward - np.cos(tilt) * UP
            pose = _pose_on(target, approach, closing, opening)
            way_out = UP if tilt > SIDE_GRASP else -approach
            lift = tuple(RETREAT_DISTANCE * way_out @ pose[:3, :3])
            if pose[2, 3] <= target.corners[:, 2].max() + HIGHEST_TCP:
                yield Grasp(pose, opening, score=1, object_id=0, width=width, lift=lift)


def _closing_axes(target: Solid, sight: Array) -> list[Array]:
    is_round = target.shape != "box" and target.size[0] == target.size[1] and abs(target.axes[2, 2]) > 0.99
    if is_round:
        across_sight = np.arctan2(sight[1], sight[0]) + np.pi / 2
        return [heading(across_sight + turn) for turn in np.radians([0, 45, 90, 135])]
    return [unit(axis * (1, 1, 0)) for axis in target.axes if abs(axis[2]) < 0.2]


def _pose_on(target: Solid, approach: Array, closing: Array, opening: float) -> Array:
    """As near the target's middle as the palm, and the surface under the target, allow."""
    stand_off = max(float(target.reach(approach)) - DEEPEST_BITE, 0)
    rotation = np.column_stack([np.cross(closing, approach), closing, approach])
    pose = make_pose(rotation, target.centre - stand_off * approach)
    lowest = transform(pose, np.vstack(FRANKA_HAND.solid.parts(opening)))[:, 2].min()
    return shifted(pose, UP * max(target.corners[:, 2].min() + FLOOR_CLEARANCE - lowest, 0))
