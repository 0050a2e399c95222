"""Setting a request's arm up in a scene, for the kernels."""

import numpy as np

from graspd.geometry import Array, cross, invert, make_pose, unit
from graspd.values.arm import ArmModel
from graspd.values.effectors import Effector
from graspd.values.kinds import Kind
from graspd.values.options import PlanOptions
from graspd.values.plan import APPROACH_DISTANCE
from graspd_kernels import fast_kernel
from graspd_models.arm.clearance import Body, Solids, first_collision, placed_for
from graspd_models.arm.kinematics import LEVER, Chain, solve, unwind, work_for
from graspd_models.arm.moves import Rig
from graspd_models.collision.points import f32
from graspd_models.collision.surroundings import Surroundings

RESTARTS, MOST_BRANCHES = 24, 4
AS_GOOD, OTHER_BRANCH = 0.02, 0.8  # Metres of error; and radians between two postures.
FAR_BRANCH = 5.0  # Radians further than the nearest: the wrist may turn over, but not the whole arm.
OVER_TARGETS = 0.1  # Metres above them, where the branches are sought.
SUNK, TABLE_SKIN, UNSEEN_TABLE = 0.02, 0.01, 0.1  # Metres.
ELBOW_ROOM = 0.4


def rig_of(
    arm: ArmModel, options: PlanOptions, tool: Effector, around: Surroundings, place: Array, approach: Array
) -> Rig:
    """For grasps near `place`, along about `approach`."""
    flange_from_tcp = tool.flange_from_tcp()
    chain = Chain.of(arm, invert(around.scene.result_from_table), flange_from_tcp)
    body = _body_of(arm, chain.origins[-1], tool.solid.envelope)
    solids = _solids_of(around, options.obstacles, chain.base)
    now = chain.limits.mean(1) if options.joints is None else options.joints.clip(*chain.limits.T)
    side = unit(cross(approach, place - chain.base[:3, 3] + 1e-6))
    goal = make_pose(np.column_stack([cross(side, approach), side, approach]), place - OVER_TARGETS * approach)
    rig = Rig(chain, body, solids, now[None], now, 1 + tool.is_symmetric)
    return rig._replace(starts=_branches(rig, goal))


def drawn_back(rig: Rig, spare: float = 0) -> Rig:
    """The same arm with a longer tool, so that it is at the pre-grasp when the tool's end is at the grasp."""
    origins = rig.chain.origins.copy()
    origins[-1, :3, 3] += (APPROACH_DISTANCE + spare) * origins[-1, :3, 2]
    return rig._replace(chain=rig.chain._replace(origins=origins))


def bounds_of(arm: ArmModel, table_from_world: Array) -> Array:
    """2×3, around the base: with those around the objects, they hold all that the arm could meet."""
    base = (table_from_world @ arm.world_from_base)[:3, 3]
    length = sum(float(np.linalg.norm(joint.origin[:3, 3])) for joint in arm.chain)
    return np.array([base - ELBOW_ROOM, base + np.array([ELBOW_ROOM, ELBOW_ROOM, length])])


def _body_of(arm: ArmModel, link_from_tcp: Array, tool: Array) -> Body:
    *inner, last = arm.spheres
    # Some arms' last link is half of the gripper. The gripper's description speaks for that.
    along = (last[:, :3] - link_from_tcp[:3, 3]) @ link_from_tcp[:3, 2]
    links = [*inner, last[along < tool[:, 0, 2].min() + last[:, 3] / 2]]
    starts = np.cumsum([0, *map(len, links)])
    spheres = np.ascontiguousarray(np.concatenate(links).T, f32)
    return Body(spheres, starts, _bounds(spheres, starts), np.array(arm.overlaps), tool.astype(f32))


@fast_kernel
def _bounds(spheres: Array, starts: Array) -> Array:
    bounds = np.zeros((4, len(starts) - 1), f32)
    for link in range(len(starts) - 1):
        for i in range(starts[link], starts[link + 1]):
            for axis in range(3):
                bounds[axis, link] += spheres[axis, i] / (starts[link + 1] - starts[link])
        for i in range(starts[link], starts[link + 1]):
            x, y, z = spheres[0, i] - bounds[0, link], spheres[1, i] - bounds[1, link], spheres[2, i] - bounds[2, link]
            bounds[3, link] = max(bounds[3, link], np.sqrt(x * x + y * y + z * z) + spheres[3, i])
    return bounds


def _solids_of(around: Surroundings, obstacles: Array, base: Array) -> Solids:
    scene, occupancy = around.scene, around.occupancy
    groups = [
        (obstacles, invert(scene.result_from_table)),
        *((each.walls, each.table_from_box) for each in scene.enclosures),
    ]
    boxes = np.concatenate([boxes for boxes, _ in groups]).astype(f32)
    frames = np.repeat([pose for _, pose in groups], [len(boxes) for boxes, _ in groups], axis=0)
    clouds = occupancy.occupied, occupancy.people, occupancy.shadow_edges
    top = max((each.centres[2] + each.radii).max(initial=0) for each in clouds)
    return Solids(*clouds, boxes, frames, _table_of(around, base), f32(min(base[2, 3], 0)), f32(top))


def _table_of(around: Surroundings, base: Array) -> Array:
    """Endless; unless the arm stands lower than it. It is then a little more than was seen."""
    if base[2, 3] > -SUNK:
        return np.array([(-1e3, -1e3), (1e3, 1e3)], f32)
    places = [around.clouds[:, :2].mean(2)]
    for scan, _ in around.scene.views:
        points = scan.points[::4, ::4][(scan.kinds[::4, ::4] == Kind.SUPPORT.value) & (scan.depth[::4, ::4] > 0)]
        places.append(points[np.abs(points[:, 2]) < TABLE_SKIN, :2])
    seen = np.concatenate(places)
    return np.array([seen.min(0) - UNSEEN_TABLE, seen.max(0) + UNSEEN_TABLE], f32)


def _branches(rig: Rig, goal: Array) -> Array:
    """Distinct postures that reach the goal, or come as near as any: clear ones first, and then the nearest."""
    lower, upper = np.clip(rig.chain.limits.T, rig.now - np.pi, rig.now + np.pi)
    postures = np.vstack([rig.now, np.random.default_rng(0).uniform(lower, upper, (RESTARTS, len(lower)))])
    errors, distances, collides = _settle(rig, goal, postures)
    is_poor = errors > errors.min() + AS_GOOD
    order = np.lexsort((distances, collides, is_poor))
    branches = [first := order[0]]
    for row in order[1:]:
        is_new = np.abs(postures[branches, :-1] - postures[row, :-1]).max(1, initial=0).min() > OTHER_BRANCH
        is_as_good = (
            not is_poor[row] and collides[row] <= collides[first] and distances[row] < distances[first] + FAR_BRANCH
        )
        if is_new and is_as_good and len(branches) < MOST_BRANCHES:
            branches.append(row)
    return postures[branches]


@fast_kernel
def _settle(rig: Rig, goal: Array, postures: Array) -> tuple[Array, Array, Array]:
    """Solve from each, in place. Returns their errors, their distances from `now`, and whether they collide."""
    work, placed, count = work_for(rig.chain), placed_for(rig.body, rig.solids), len(postures)
    errors, distances, collides = np.empty(count), np.empty(count), np.empty(count, np.bool_)
    for i in range(count):
        errors[i] = solve(rig.chain, goal, postures[i], LEVER, work)
        collides[i] = first_collision(rig.body, work.frames, rig.solids, placed) >= 0
        # The goal's turn about its approach means nothing, so the last joint goes back to where it is.
        postures[i, -1] = rig.now[-1] if len(rig.now) > 4 else postures[i, -1]
        distances[i] = unwind(rig.chain, postures[i], rig.now)
    return errors, distances, collides
