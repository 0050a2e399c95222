"""Where the hand may go: the caller's limits, unseen space, and the way out."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.spatial.transform import Rotation

from graspd import InvalidInput
from graspd.geometry import make_pose, unit
from graspd.values.grippers import FRANKA_HAND, GRIPPERS
from graspd_models.collision.sweeps import hits_boxes
from graspd_sim.physics.hand import FloatingHand
from staging import (
    BLOCKS,
    assert_keeps_out,
    assert_would_enter,
    at,
    block_held,
    graspd,
    photograph,
    save_frame,
    set_table,
)

SEEDS = st.integers(0, 2**32)
SIDEWAYS = ((-1, 0, -0.2), 0.15)
TALL = [((0.04, 0.04, 0.16), (0, 0))]


def test_a_grasp_carries_its_width_and_its_way_in_and_out(client, frame):
    for options in ({}, {"approach": SIDEWAYS}):
        best = client.plan(frame, **options).grasps[0]
        assert min(abs(best.width - side) for side in BLOCKS[block_held(best)][0]) < 0.008
        assert best.width < best.opening
        assert best.pregrasp[:3, 3] == pytest.approx(best.pose[:3, 3] - 0.1 * best.pose[:3, 2])
        lift = (0, 0, 0.1) if options else -0.1 * best.pose[:3, 2]
        assert best.retreat[:3, 3] == pytest.approx(best.pose[:3, 3] + lift, abs=0.001)


def test_the_opening_narrows_in_clutter(pipeline, world):
    def opening(neighbours):
        world.reset()
        set_table(world, [((0.14, 0.03, 0.06), (0, y)) for y in (0, *neighbours)])
        frame, labels = photograph(world, tilt=15, azimuth=0)
        return pipeline.plan(frame, target=labels == 1).grasps[0].opening

    assert opening([-0.062, 0.062]) < opening([]) - 0.005


@pytest.mark.parametrize("angle", [0, 0.05, 0.6])
@pytest.mark.parametrize("seed", range(4))
def test_every_approach_is_in_the_cone(pipeline, frame, seed, angle):
    direction = unit(np.append(np.random.default_rng(seed).uniform(-0.6, 0.6, 2), -1))
    grasps = pipeline.plan(frame, approach=(3 * direction, angle)).grasps
    assert grasps
    assert max(np.linalg.norm(grasp.pose[:3, 2] - direction) for grasp in grasps) <= angle + 1e-5


@pytest.mark.parametrize("seed", range(10))
def test_the_hand_keeps_out_of_a_box_on_a_path_that_it_would_take(pipeline, frame, seed):
    rng, free = np.random.default_rng(seed), pipeline.plan(frame, min_score=0)
    pose = rng.choice(free.grasps).pose
    middle = pose[:3, 3] - rng.uniform(0.06, 0.15) * pose[:3, 2] + rng.uniform(-0.015, 0.015, 3)
    box = middle + np.outer((-1, 1), rng.uniform(0.002, 0.04, 3))
    assert_would_enter(free, *box)
    assert_keeps_out(pipeline.plan(frame, obstacles=[box], min_score=0), *box)


@given(SEEDS)
def test_swept_boxes_meet_exactly_when_a_linear_program_says_so(seed):
    rng = np.random.default_rng(seed)
    pose, move = make_pose(Rotation.random(None, rng).as_matrix(), rng.normal(0, 0.05, 3)), rng.normal(0, 0.1, 3)
    part, box = np.sort(rng.normal(0, 0.07, (2, 1, 2, 3)), axis=2)
    terms = np.column_stack([pose[:3, :3], pose[:3, :3] @ move, -np.eye(3)])
    meet = linprog(np.zeros(7), A_eq=terms, b_eq=-pose[:3, 3], bounds=[*part[0].T, (0, 1), *box[0].T]).success
    assert hits_boxes(part.astype(np.float32), pose, tuple(move.astype(np.float32)), np.float32(0.0), box) == meet


def test_reach_bounds_the_whole_motion(pipeline, frame):
    centre = np.array([0, 0.6, 0.2])
    grasps = pipeline.plan(frame, reach=(centre, 0.55)).grasps
    assert {block_held(grasp) for grasp in grasps} == {2}
    for grasp in grasps:
        assert max(np.linalg.norm(pose[:3, 3] - centre) for pose in (grasp.pregrasp, grasp.pose, grasp.retreat)) <= 0.55


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"reach": ((2, 0, 0), 0.5)}, "out of reach"),
        ({"obstacles": [((-1, -1, 0.11), (1, 1, 0.12))]}, "hit an obstacle box"),
        ({"approach": ((0, 0, 1), 0.2)}, "came from below"),
        ({"approach": SIDEWAYS, "mode": "top_down"}, "outside the approach cone"),
    ],
)
def test_a_limit_that_leaves_nothing_is_named_with_its_count(client, frame, options, cause):
    plan = client.plan(frame, **options)
    total, *counts = [int(part.removeprefix("of ").split()[0]) for part in plan.reason.split(", ")]
    assert not plan.grasps
    assert cause in plan.reason
    assert sum(counts) == total


def test_nothing_is_lifted_into_a_shelf(pipeline, world):
    for height, lifts in ((0.4, True), (0.19, False)):
        world.reset()
        set_table(world, TALL)
        world.add_block((0.3, 0.6, 0.01), at(-0.05, 0, height))
        world.add_block((0.01, 3, 2), at(-0.2, 0, 0))
        frame, labels = photograph(world, tilt=80, azimuth=0)
        plan = pipeline.plan(frame, labels=labels, approach=SIDEWAYS)
        assert bool(plan.grasps) == lifts
    assert "no room to lift" in plan.reason


def test_a_held_object_is_not_carried_into_a_bar_or_a_box_above_it(pipeline, world):
    set_table(world, [((0.03, 0.24, 0.04), (0, 0))])
    down, rod = {"approach": ((0, 0, -1), 0.2)}, ((-0.3, 0.07, 0.07), (0.3, 0.075, 0.075))
    frame, _ = photograph(world, 35, 0)
    assert pipeline.plan(frame, **down).grasps
    assert not pipeline.plan(frame, obstacles=[rod], **down).grasps
    world.add_block((0.5, 0.008, 0.008), at(0, 0.1, 0.07))
    frame, labels = photograph(world, 35, 0)
    plan = pipeline.plan(frame, labels=labels, **down)
    assert not plan.grasps
    assert "no room to lift" in plan.reason


def test_rising_fingers_start_above_the_table(pipeline, world):
    set_table(world, [((0.06, 0.06, 0.12), (0, 0))])
    plan = pipeline.plan(
        photograph(world, 50, 0)[0],
        gripper="robotiq_2f140",
        approach=((-1, 0, 0.09), 0.005),
        min_score=0,
        obstacles=[((2, 2, 0), (3, 3, 1))],
    )
    assert_keeps_out(plan, (-0.1, -0.15, -0.02), (0.35, 0.15, 0), GRIPPERS["robotiq_2f140"])


def test_the_papers_mode_finds_a_low_object_among_tall_wide_ones(pipeline, world):
    wide = [((0.1, 0.1, 0.1), (x, y)) for x in (-0.25, -0.12) for y in (-0.15, 0, 0.15)]
    set_table(world, [((0.03, 0.03, 0.03), (0.08, 0)), *wide])
    frame, labels = photograph(world, 30, 0)
    assert pipeline.plan(frame, labels=labels, mode="top_down").grasps[0].object_id == 1


@pytest.mark.parametrize(
    ("target", "size", "spot", "tilt"),
    [
        ((0.04, 0.04, 0.04), (0.06, 0.06, 0.14), (0, 0.075), 5),
        ((0.04, 0.04, 0.04), (0.06, 0.06, 0.14), (0, 0.075), 45),
        ((0.04, 0.04, 0.06), (0.03, 0.03, 0.1), (0.06, 0), 45),
        ((0.04, 0.12, 0.06), (0.03, 0.03, 0.1), (0.04, 0), 45),
    ],
    ids=["beside, from above", "beside", "in front", "close in front"],
)
def test_a_thing_that_gives_no_depth_is_avoided(pipeline, world, target, size, spot, tilt):
    inside = np.array([*spot, size[2] / 2]) + np.outer((-1, 1), np.divide(size, 2) - 0.0025)
    set_table(world, [(target, (0, 0)), (size, spot)])
    frame, labels = photograph(world, tilt, azimuth=0)
    plan = pipeline.plan(replace(frame, depth=frame.depth * (labels != 2)), min_score=0)
    # With the two almost touching, all that the hole could hold leaves the palm no room.
    if plan.grasps or spot[0] - (target[0] + size[0]) / 2 > 0.01 or spot[1]:
        assert_keeps_out(plan, *inside)
    world.remove(world.objects[1])
    assert_would_enter(pipeline.plan(photograph(world, tilt, azimuth=0)[0], min_score=0), *inside)


def test_the_space_behind_a_wall_is_not_entered(pipeline, world):
    def plan():
        frame, labels = photograph(world, tilt=65, azimuth=0)
        return pipeline.plan(frame, labels=labels, min_score=0)

    behind = (-0.1, 0.08, 0), (0.09, 0.3, 0.17)
    set_table(world, [((0.04, 0.04, 0.1), (0, 0))])
    assert_would_enter(plan(), *behind)
    world.add_block((0.01, 0.3, 0.25), at(0.1, 0.19, 0.125))
    assert_keeps_out(plan(), *behind)


def test_the_papers_mode_goes_straight_down_and_lifts_its_target(client, world):
    set_table(world)
    frame, labels = photograph(world)
    grasps = client.plan(frame, mode="top_down", target=labels == 2).grasps
    assert np.array([grasp.pose[:3, 2] for grasp in grasps]) == pytest.approx(
        np.tile((0, 0, -1), (len(grasps), 1)), abs=0.005
    )
    assert (
        FloatingHand.generated(world, FRANKA_HAND).attempt(grasps[0].pose, grasps[0].opening).held == world.objects[1]
    )


@pytest.mark.parametrize(
    "options", [{"obstacles": [((20, 100, 0), (60, 140, 80))]}, {"workspace": ((-300, -300, 0), (300, 300, 200))}]
)
def test_boxes_in_millimetres_are_refused(pipeline, frame, options):
    with pytest.raises(InvalidInput, match=f"{next(iter(options))}.*give metres"):
        pipeline.plan(frame, **options)


def test_a_pose_in_a_robots_link_axes_is_refused(pipeline, frame):
    optical_from_link = make_pose([[0, -1, 0], [0, 0, -1], [1, 0, 0]], (0, 0, 0))
    with pytest.raises(InvalidInput, match="world_from_camera: it tilts the table"):
        pipeline.plan(replace(frame, world_from_camera=frame.world_from_camera @ optical_from_link))


def test_the_command_takes_the_same_constraints(pipeline, server, frame, tmp_path):
    depth, camera, color = save_frame(frame, tmp_path)
    flags = "--approach", 0, 0, -1, 0.5, "--reach", 0, 0, 0, 1, "--obstacle=-1,0.06,0,1,1,0.3", "--json"
    printed = graspd("plan", depth, "--camera", camera, "--color", color, "--server", server.address, *flags).stdout
    plan = pipeline.plan(
        frame, approach=((0, 0, -1), 0.5), reach=((0, 0, 0), 1), obstacles=[((-1, 0.06, 0), (1, 1, 0.3))]
    )
    assert (
        [each["pose"] for each in json.loads(printed)["grasps"]] == [each.pose.tolist() for each in plan.grasps] != []
    )
