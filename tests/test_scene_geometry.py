"""The geometry behind the detector, given its pixels: supports, containers, what is attached, and what is bare."""

import numpy as np
import pytest

from graspd import Frame, Intrinsics
from graspd.geometry import invert, make_pose, transform
from graspd.values.kinds import Kind
from graspd_models.collision.shadows import SPACING, shadow_edges
from graspd_models.scene.emptiness import bin_is_empty
from graspd_models.scene.plane_fitting import heights_above
from graspd_models.scene.reduction import reduce_frame
from graspd_models.scene.scan import Detected, Scan
from graspd_models.scene.survey import survey
from graspd_sim.scenes.props import DRUM, Prop, block, limbs
from graspd_sim.sensors.surfaces import Mesh, Surfaces
from graspd_sim.sensors.views import orbit

LENS, SIZE = Intrinsics(280, 280, 159.5, 119.5), (240, 320)
TABLE = Prop(block((2, 2, 0.02), (0, 0, -0.01)), Kind.SUPPORT)
FLOOR = Prop(block((6, 6, 0.02), (0, 0, -0.71)), Kind.SUPPORT)


def loose(size, centre, shape=None):
    return Prop(block(size, centre) if shape is None else block(size, centre, shape=shape), Kind.LOOSE)


def tote(length, width, height, yaw=0.0, wall=0.005, dividers=()):
    parts = [block((wall, width + 2 * wall, height), (x * (length + wall) / 2, 0, height / 2)) for x in (-1, 1)]
    parts += [block((length, wall, height), (0, y * (width + wall) / 2, height / 2)) for y in (-1, 1)]
    parts += [block((0.004, width, 0.8 * height), (x, 0, 0.4 * height)) for x in dividers]
    return Prop(block((1, 1, 1), (0, 0, 0), yaw, np.concatenate(parts)), Kind.CONTAINER)


def surveyed(props, tilt=40, distance=0.7, azimuth=0.4, aim=(0, 0, 0.03)):
    """With each prop's own kind for the detector's verdict. Black ones give no depth."""
    pose = orbit(np.array(aim), distance, np.radians(tilt), azimuth)
    mesh = Mesh.of(props, pose)
    depth, index = Surfaces.of(mesh, np.ones(len(props), bool), LENS, SIZE)
    owners = np.append(mesh.owners, -1)[index]
    depth[np.array([prop.finish == "black" for prop in props] + [True])[owners]] = 0
    depth += (depth > 0) * np.random.default_rng(0).normal(0, 0.0005, SIZE).astype(np.float32)
    kinds = np.array([prop.kind for prop in props] + [Kind.FIXED], np.uint8)[owners]
    kinds[(kinds == Kind.SUPPORT) & ((mesh.normals @ pose[2, :3])[index] < 0.9)] = Kind.FIXED
    labels = np.unique(np.where(kinds == Kind.LOOSE, owners + 1, 0), return_inverse=True)[1].astype(np.int32)
    plain = reduce_frame(Frame(depth, LENS, world_from_camera=pose))
    scan = Scan(plain.depth, None, LENS, plain.camera_from_table, kinds, np.zeros(SIZE, bool))
    return survey(scan.depth, Detected(scan, labels, pose[2, :3]), pose[2, :3]), pose


def support_heights(found, pose):
    """The world z of each support, under the world's origin."""
    return sorted(-float(heights_above(each.camera_from_table, invert(pose)[:3, 3])) for each in found.supports)


def test_each_object_has_its_own_shelf():
    boards = [Prop(block((0.4, 0.9, 0.02), (0, 0, z - 0.01)), Kind.SUPPORT) for z in (0, -0.3)]
    things = [loose((0.04, 0.05, 0.08), (0.12, y, z + 0.04)) for y, z in ((0.1, 0), (-0.1, -0.3))]
    found, pose = surveyed(boards + things, tilt=70, distance=0.9, azimuth=0, aim=(0, 0, -0.1))
    assert support_heights(found, pose) == pytest.approx([-0.3, 0], abs=0.002)


def test_a_black_table_is_no_lower_than_what_stands_on_it():
    table = Prop(block((0.7, 0.7, 0.02), (0, 0, -0.01)), Kind.SUPPORT, "black")
    found, pose = surveyed([table, FLOOR, loose((0.04, 0.1, 0.03), (0, 0, 0.015))])
    (height,) = support_heights(found, pose)
    assert -0.001 < height < 0.006
    assert not found.supports[0].is_seen


@pytest.mark.parametrize(
    "thing",
    [
        loose((0.02, 0.02, 0.06), (0, 0, 0.18)),
        Prop(limbs((0, 0, 0), (0, 0, 0.9), 0.03), Kind.LOOSE),
        Prop(limbs((0, -0.05, 0.025), (0, 1, 0.025), 0.05), Kind.LOOSE),
    ],
    ids=["in the air", "a post", "a limb"],
)
def test_what_does_not_rest_or_is_part_of_more_is_not_loose(thing):
    found, _ = surveyed([TABLE, thing], tilt=55)
    assert found.has_attached
    assert not found.labels.any()


def test_stacks_overhangs_and_things_at_the_edge_are_loose():
    stack = [loose((0.05, 0.05, 0.1), (0, 0, 0.05)), loose((0.05, 0.18, 0.02), (0, 0, 0.11))]
    found, _ = surveyed([TABLE, *stack, loose((0.07, 0.07, 0.2), (0, 0.36, 0.1), DRUM)], tilt=55, azimuth=0)
    assert found.labels[:, -1].any()
    assert found.labels.max() == 3


def test_what_a_person_touches_is_not_loose():
    arm = Prop(limbs((0, 0.02, 0.02), (0, 0.6, 0.05), 0.05), Kind.PERSON)
    found, _ = surveyed([TABLE, arm, loose((0.04, 0.04, 0.05), (0, 0, 0.025)), loose((0.04,) * 3, (0, -0.12, 0.02))])
    assert found.labels.max() == 1
    assert found.scan.points[found.labels == 1].std(0).max() < 0.02


@pytest.mark.parametrize("seed", range(12))
def test_a_tote_is_measured_from_any_side(seed):
    rng = np.random.default_rng(seed)
    size, yaw = rng.uniform((0.35, 0.2, 0.06), (0.55, 0.33, 0.22)), rng.uniform(0, np.pi)
    dividers = [rng.uniform(-0.08, 0.08)] * (seed % 2)
    found, pose = surveyed([TABLE, tote(*size, yaw, dividers=dividers)], rng.uniform(0, 35), 1.1, rng.uniform(0, 6))
    (box,) = (each.box for each in found.bins)
    assert [*sorted(box.size[:2], reverse=True), box.size[2]] == pytest.approx(size, abs=0.008)
    assert (pose @ box.pose)[:3, 2:] == pytest.approx(np.array([(0, 0), (0, 0), (1, 0)]), abs=0.008)
    assert [abs(each.offset) for each in box.dividers] == pytest.approx(np.abs(dividers), abs=0.008)


@pytest.mark.parametrize(
    ("extra", "tilt", "is_empty"),
    [
        ([], 0, True),
        ([], 35, False),
        ([Prop(block((0.02, 0.02, 0.004), (0.1, 0.05, 0.002)), Kind.SUPPORT)], 0, False),
        ([Prop(block((0.03, 0.03, 0.004), (0.1, 0.05, 0.002)), Kind.SUPPORT, "black")], 0, False),
        ([Prop(block((0.025, 0.025, 0.02), (0.1875, 0.1375, 0.01)), Kind.CONTAINER)], 0, False),
        ([Prop(block((0.4, 0.3, 0.08), (0, 0, 0.04)), Kind.SUPPORT)], 0, False),
    ],
    ids=["bare", "partly hidden", "a washer", "a black one", "a part in a corner", "a layer of lids"],
)
def test_a_tote_is_empty_only_if_all_its_floor_is_seen_bare(extra, tilt, is_empty):
    """Even where the detector takes what is in it for its floor."""
    found, _ = surveyed([TABLE, tote(0.4, 0.3, 0.15), *extra], tilt, 0.8)
    assert bin_is_empty(found.bins[0], found) == is_empty


def test_the_space_behind_a_board_seen_edge_on_has_a_sheet_of_points():
    board = Prop(block((0.4, 0.9, 0.004), (0, 0, 0.2)), Kind.FIXED)
    wall = Prop(block((0.02, 3, 3), (-0.21, 0, 0)), Kind.FIXED)
    found, pose = surveyed([TABLE, wall, board, loose((0.04,) * 3, (0, 0, 0.02))], 89, 0.7, 0, (0, 0, 0.2))
    bounds = np.array([(-2, -2, -2), (2, 2, 2)], np.float32)
    sheet = transform(pose @ found.scan.camera_from_table, shadow_edges(found.graspable, bounds)[0].astype(float))
    on_board = np.random.default_rng(0).uniform((-0.15, -0.2, 0.2), (0.15, 0.2, 0.2), (200, 3))
    measured = transform(pose @ found.scan.camera_from_table, found.scan.points.reshape(-1, 3).astype(float))
    known = np.concatenate([sheet, measured[np.abs(measured[:, 2] - 0.2) < 0.02]])
    assert np.linalg.norm(on_board[:, None] - known, axis=2).min(1).max() < 2 * SPACING


def test_moving_the_world_moves_nothing_in_the_picture():
    props = [TABLE, tote(0.4, 0.3, 0.1), loose((0.04,) * 3, (0.05, 0, 0.02))]
    shift = make_pose(np.eye(3), (0.3, -0.2, 0.5))
    here, _ = surveyed(props, 20, 0.9)
    there, _ = surveyed([prop._replace(pose=shift) for prop in props], 20, 0.9, aim=(0.3, -0.2, 0.53))
    assert there.bins[0].box.size == pytest.approx(here.bins[0].box.size, abs=0.002)
    assert there.supports[0].labels == here.supports[0].labels == [1]
