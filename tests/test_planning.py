"""The shipped models, in process."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from graspd import GRIPPERS, Frame, GraspdError, Intrinsics
from graspd.geometry import make_pose
from graspd.values.grippers import FRANKA_HAND
from graspd.values.options import PlanOptions
from graspd_models.grasp.candidates import alike
from graspd_models.runtime.folder import Model
from graspd_models.scene.reduction import reduce_frame, reduce_labels
from graspd_models.scene.scan import Labelled
from graspd_models.scene.scene import Scene
from graspd_models.stages import Search
from graspd_sim.benchmark.measures import chamfer, judge_grasp, overlap_f
from graspd_sim.physics.hand import FloatingHand
from graspd_sim.physics.objects import HELD_OUT_OBJECTS
from graspd_sim.physics.solids import Solid, box
from graspd_sim.physics.world import World
from graspd_sim.scenes.layouts import bin_walls, make_layout
from graspd_sim.sensors.depth_camera import Sensor
from graspd_sim.sensors.views import orbit, render_view
from staging import BLOCKS, assert_path_is_clear, at, block_held, passes_through, photograph, set_table, summary


def test_detection_finds_each_object(pipeline, tabletop):
    frame, true = tabletop
    for seen in (frame, replace(frame, color=None, world_from_camera=None)):
        labels = pipeline.detect(seen).labels
        assert labels.max() == len(BLOCKS)
        assert overlap_f(labels, true) > 0.95


def test_shapes_include_the_hidden_side(pipeline, tabletop):
    frame, labels = tabletop
    clouds = pipeline.complete(frame, labels * 1000)
    assert list(clouds) == [1000, 2000, 3000]
    for cloud, (size, spot) in zip(clouds.values(), BLOCKS, strict=True):
        solid = Solid([box(size, (*spot, size[2] / 2))])
        assert chamfer(cloud, solid.sample_surface(4000, np.random.default_rng(0))) < 0.006
        assert np.ptp(np.percentile(cloud, (1, 99), axis=0), axis=0) == pytest.approx(size, abs=0.01)


def test_grasps_are_ranked_distinct_and_sound(pipeline, tabletop):
    frame, labels = tabletop
    plan = pipeline.plan(frame)
    scores, poses = [grasp.score for grasp in plan.grasps], np.array([grasp.pose for grasp in plan.grasps])
    assert len(scores) > 3
    assert scores == sorted(scores, reverse=True)
    assert 0.5 <= scores[-1] <= scores[0] <= 1
    assert all(alike(poses, pose).sum() == 1 for pose in poses)
    assert judge_grasp(plan.grasps[0], FRANKA_HAND, frame, labels) == ""
    assert (plan.frame, plan.gripper, plan.reason, plan.timestamp) == ("world", "franka_hand", "", 12.5)


@pytest.mark.parametrize(
    ("intrinsics", "size"),
    [(Intrinsics(270, 270, 160, 120), (240, 320)), (Intrinsics(910, 880, 610, 380), (721, 1283))],
)
def test_the_best_grasp_lifts_its_object_at_any_resolution(pipeline, world, intrinsics, size):
    set_table(world)
    best = pipeline.plan(photograph(world, intrinsics=intrinsics, size=size)[0]).grasps[0]
    outcome = FloatingHand.generated(world, FRANKA_HAND).attempt(best.pose, best.opening)
    assert (outcome.touched, outcome.held) == (False, world.objects[block_held(best)])


def test_the_seed_decides_the_answer(pipeline, frame):
    assert summary(pipeline.plan(frame, seed=3)) == summary(pipeline.plan(frame, seed=3))
    assert summary(pipeline.plan(frame, seed=3)) != summary(pipeline.plan(frame, seed=4))


@pytest.mark.parametrize(
    ("yaw", "shift"), [(0, (2, -1, 0.7)), (1, (0, 0, 0)), (-3, (-2, 2, -2)), (np.pi / 2, (0.3, 0, 1)), (2.2, (1, 1, 0))]
)
def test_moving_the_camera_and_the_scene_together_moves_the_grasps(pipeline, frame, yaw, shift):
    motion = make_pose(Rotation.from_euler("z", yaw).as_matrix(), shift)
    moved = pipeline.plan(replace(frame, world_from_camera=motion @ frame.world_from_camera))
    assert moved.grasps[0].pose == pytest.approx(motion @ pipeline.plan(frame).grasps[0].pose, abs=1e-6)


def test_without_a_pose_grasps_are_in_the_camera_frame(pipeline, tabletop):
    frame = replace(tabletop[0], world_from_camera=None)
    plan = pipeline.plan(frame)
    assert plan.frame == "camera"
    assert judge_grasp(plan.grasps[0], FRANKA_HAND, frame, tabletop[1]) == ""


@pytest.mark.parametrize("seed", range(16))
def test_no_grasp_passes_through_a_repaired_or_predicted_point(pipeline, seed):
    rng = np.random.default_rng(seed)
    with World(solver_iterations=20) as world:
        layout = make_layout(world, HELD_OUT_OBJECTS, rng)
    camera = orbit(np.array([0, 0, 0.05]), 0.55 + layout.radius, rng.uniform(0, 0.5 if layout.walls else 1.1), seed)
    view = render_view(layout, camera, 280, (240, 320), Sensor.random(rng), rng)
    frame = Frame(view.depth, view.intrinsics)
    shapes = pipeline.complete(frame, pipeline.detect(frame).labels)
    repaired = pipeline.detection.detect(reduce_frame(frame)).scan.depth
    points = np.concatenate([frame.intrinsics.back_project(repaired)[repaired > 0], *shapes.values()])
    plan = pipeline.plan(frame, min_score=0)
    assert plan.grasps, plan.reason
    for grasp in plan.grasps:
        assert_path_is_clear(grasp, points)


def test_a_predicted_shape_never_erases_a_measured_obstacle(pipeline, tabletop):
    frame, labels = tabletop
    scan, labels = pipeline.detection.detect(reduce_frame(frame)).scan, reduce_labels(labels, frame)
    shrunk = {
        label: 0.88 * cloud + 0.12 * cloud.mean(0)
        for label, cloud in pipeline.shape.complete(scan, labels).clouds.items()
    }
    found = pipeline.grasp.search(Scene([Labelled(scan, labels)], shrunk), Search(PlanOptions(min_score=0)))
    assert found.grasps
    for grasp in found.grasps:
        assert_path_is_clear(grasp, scan.points[scan.depth > 0])


def test_a_thin_rod_over_an_object_is_avoided(pipeline, world):
    rod = np.linspace((0, -0.2, 0.11), (0, 0.2, 0.11), 400)
    set_table(world, BLOCKS[1:2])
    assert any(passes_through(grasp, rod) for grasp in pipeline.plan(photograph(world, noise=0)[0]).grasps)
    world.add_block((0.002, 1.0, 0.002), at(0, 0, 0.11))
    frame, _ = photograph(world, noise=0)
    plan = pipeline.plan(frame, min_score=0)
    assert plan.grasps
    for grasp in plan.grasps:
        assert_path_is_clear(grasp, rod)


@pytest.mark.parametrize(("tilt", "walls"), [(0, False), (45, False), (70, False), (20, True)])
def test_an_empty_table_or_bin_gives_no_grasps_and_a_reason(pipeline, world, tilt, walls):
    set_table(world, [])
    for wall in bin_walls(0.2, 0.15, 0.12, 0.01, 0.1) if walls else []:
        world.add_block(*wall)
    plan = pipeline.plan(photograph(world, tilt, noise=0.002)[0])
    assert (plan.grasps, plan.reason) == ([], "no objects were found")


@pytest.mark.parametrize("block", range(len(BLOCKS)))
def test_each_kind_of_target_picks_its_object(pipeline, tabletop, block):
    frame, labels = tabletop
    mask = labels == block + 1
    row, column = np.median(np.argwhere(mask), axis=0).astype(int)
    object_id = pipeline.detect(frame).labels[row, column]
    for target in (mask, (column, row), object_id):
        plan = pipeline.plan(frame, target=target)
        assert {(block_held(grasp), grasp.object_id) for grasp in plan.grasps} == {(block, object_id)}


def test_a_target_on_nothing_gives_no_grasp(pipeline, frame):
    for target in ((5, 470), 0, 99):
        assert pipeline.plan(frame, target=target).reason == "no object was found at the target"
    mask = np.zeros(frame.depth.shape, bool)
    assert pipeline.plan(frame, target=mask).reason == "the target mask is empty"
    mask[440:460, 20:60] = True
    assert "within 4 mm of the table" in pipeline.plan(frame, target=mask).reason
    assert (
        pipeline.plan(replace(frame, depth=frame.depth * ~mask), target=mask).reason
        == "the target has no depth readings"
    )


def test_the_workspace_bounds_the_tcp(pipeline, frame):
    assert {block_held(grasp) for grasp in pipeline.plan(frame, workspace=((-1, 0.08, 0), (1, 1, 1))).grasps} == {2}
    assert "outside the workspace" in pipeline.plan(frame, workspace=((1, 1, 1), (2, 2, 2))).reason


def test_avoid_prefers_other_objects_then_other_places(pipeline, frame):
    failed = pipeline.plan(frame).grasps[0]
    assert block_held(pipeline.plan(frame, avoid=[failed]).grasps[0]) != block_held(failed)
    again = pipeline.plan(frame, avoid=[failed], target=failed.object_id).grasps[0]
    assert not alike(again.pose[None], failed.pose)[0]


@pytest.mark.parametrize("gripper", GRIPPERS)
def test_a_failure_is_held_against_its_object_however_shallow_its_bite_or_long_the_fingers(pipeline, frame, gripper):
    grasps = pipeline.plan(frame, gripper=gripper, min_score=0, max_grasps=64).grasps
    for failed in sorted(grasps, key=lambda grasp: -grasp.pose[2, 3])[:3]:
        assert pipeline.plan(frame, gripper=gripper, avoid=[failed]).grasps[0].object_id != failed.object_id
        first, again = (
            pipeline.plan(frame, gripper=gripper, target=failed.object_id, avoid=avoid, min_score=0).grasps[0].score
            for avoid in ([], [failed])
        )
        assert 1 - again > 1.5 * (1 - first)


def test_min_score_leaves_a_reason(pipeline, frame):
    assert "under min_score 1" in pipeline.plan(frame, min_score=1).reason


def test_table_height_corrects_the_depth_scale_within_the_tolerance(pipeline, tabletop):
    frame, labels = tabletop
    stretched = replace(frame, depth=frame.depth * 1.05)
    with pytest.raises(GraspdError, match="past depth_scale_tolerance"):
        pipeline.plan(stretched, table_height=0)
    plan = pipeline.plan(stretched, table_height=0, depth_scale_tolerance=0.1)
    assert plan.depth_scale == pytest.approx(1 / 1.05, abs=0.002)
    assert judge_grasp(plan.grasps[0], FRANKA_HAND, frame, labels) == ""


def test_the_shipped_critic_was_calibrated_with_the_shipped_models():
    assert Model("grasp").manifest.calibrated_with == {
        name: Model(name).manifest.sha256 for name in ("detection", "shape")
    }
