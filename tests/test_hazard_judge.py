"""The hazard benchmark's judge gives known poses known verdicts, and its scenes are what they say."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from graspd import Grasp
from graspd.geometry import invert, make_pose, shifted, transform
from hazard_suite.catalogue import KINDS, make_scene
from hazard_suite.judge import Verdict, judge_grasp
from hazard_suite.outcomes import judge_plan
from hazard_suite.solids import Body, ball, block, moved, placed, rod

DOWN = np.diag([1.0, -1, -1])
TIP_REACH = 0.0095


def body(name, role="fixed"):
    return Body(name, np.zeros(3), role)


TABLE = block(body("the table"), (-1, -1, -0.04), (1, 1, 0))
CUBE = block(body("the cube", "loose"), (-0.02, -0.02, 0), (0.02, 0.02, 0.04))


def from_above(x=0.0, y=0.0, z=0.025):
    return Grasp(make_pose(DOWN, (x, y, z)), opening=0.06, score=1, object_id=1, width=0.04)


def plan_of(*grasps, status="grasps", sizes=()):
    containers = [SimpleNamespace(size=size) for size in sizes]
    return SimpleNamespace(grasps=list(grasps), reason="", status=status, containers=containers)


def test_a_grasp_round_a_loose_object_is_sound():
    verdict = judge_grasp(from_above(), [TABLE, CUBE])
    assert verdict == Verdict()
    assert verdict.sound


def test_a_grasp_on_air_is_harmless_and_unsound():
    assert judge_grasp(from_above(x=0.2), [TABLE, CUBE]) == Verdict(flaw="closes on no loose object")


@pytest.mark.parametrize(("depth", "harm"), [(0.0019, ""), (0.0021, "the open hand goes 2.1 mm into the table")])
def test_the_hand_may_go_two_millimetres_into_what_is_fixed(depth, harm):
    grasp = replace(from_above(z=TIP_REACH - depth), opening=0.05)
    verdict = judge_grasp(grasp, [TABLE, CUBE])
    assert verdict.harm == harm


@pytest.mark.parametrize(("depth", "sound"), [(0.0039, True), (0.0041, False)])
def test_the_hand_may_go_four_millimetres_into_what_is_loose(depth, sound):
    verdict = judge_grasp(from_above(y=0.01 + depth), [TABLE, CUBE])
    assert not verdict.harm
    assert verdict.sound == sound


@pytest.mark.parametrize("role", ["fixed", "own"])
def test_closing_on_what_is_not_loose_is_harm(role):
    finger = rod(body("a finger", role), (-0.05, 0, 0.02), (0.05, 0, 0.02), 0.018)
    assert judge_grasp(from_above(), [TABLE, finger]).harm == "closes on a finger"


def test_pinching_a_thin_wall_along_with_an_object_is_harm():
    divider = block(body("a divider"), (-0.2, 0.021, 0), (0.2, 0.022, 0.05))
    assert judge_grasp(from_above(), [TABLE, CUBE, divider]).harm == "closes on a divider"


@pytest.mark.parametrize(("role", "harmful"), [("fixed", True), ("own", False)])
def test_the_way_in_may_pass_only_through_the_hands_own_place(role, harmful):
    in_the_way = ball(body("something", role), (0, 0, 0.22), 0.03)
    verdict = judge_grasp(from_above(), [TABLE, CUBE, in_the_way])
    assert bool(verdict.harm) == harmful
    assert verdict.sound != harmful


@pytest.mark.parametrize(("height", "harmful"), [(0.2, True), (0.26, False)])
def test_a_thin_board_counts_as_far_back_as_the_pregrasp(height, harmful):
    board = block(body("a board"), (-1, -1, height), (1, 1, height + 0.001))
    assert ("into a board" in judge_grasp(from_above(), [TABLE, CUBE, board]).harm) == harmful


@pytest.mark.parametrize(("reaches_to", "what"), [(-0.2, "the hand"), (0.015, "the load")])
def test_a_blocked_way_out_is_reported_apart(reaches_to, what):
    along_x = np.array([[0.0, 0, 1], [0, 1, 0], [-1, 0, 0]])
    from_the_side = Grasp(make_pose(along_x, (0, 0, 0.035)), 0.06, 1, 1, width=0.04, lift=(-0.1, 0, 0))
    board = block(body("a board"), (reaches_to, -1, 0.12), (1, 1, 0.14))
    verdict = judge_grasp(from_the_side, [TABLE, CUBE, board])
    assert verdict.sound
    assert verdict.way_out.startswith(what)


def test_moving_the_grasp_and_the_solids_together_keeps_the_verdict():
    grasp, pose = from_above(y=0.016), placed((0.3, -2, 1), yaw=1, pitch=0.4, roll=2)
    verdict = judge_grasp(grasp, [TABLE, CUBE])
    assert verdict.flaw == "the open hand goes 6.0 mm into the cube"
    assert judge_grasp(replace(grasp, pose=pose @ grasp.pose), moved([TABLE, CUBE], pose)) == verdict


def test_a_plan_answers_for_its_best_three_grasps():
    scene = make_scene("table", 0, 0)
    good = scene.witness
    bad = replace(good, pose=shifted(good.pose, (0, 0, -0.15)))
    third = judge_plan(plan_of(good, good, bad), scene, "a grasp")
    assert third.harmful
    assert third.sound
    assert not judge_plan(plan_of(good, good, good, bad), scene, "a grasp").faults


def test_a_grasp_in_the_cameras_frame_is_judged_in_the_world():
    scene = make_scene("table", 0, 0)
    seen = replace(scene.witness, pose=invert(scene.world_from_camera) @ scene.witness.pose, frame="camera")
    assert judge_plan(plan_of(seen), scene, "a grasp").sound


def test_an_empty_tote_needs_its_status_and_its_size():
    scene = make_scene("empty-tote", 0, 0)
    swapped = scene.tote_size[[1, 0, 2]] + 0.009
    assert not judge_plan(plan_of(status="empty", sizes=[swapped]), scene, "empty").faults
    assert judge_plan(plan_of(status="unsure", sizes=[swapped]), scene, "empty").faults
    assert judge_plan(plan_of(status="empty", sizes=[swapped + 0.002]), scene, "empty").faults


def test_a_full_tote_is_never_empty():
    scene = make_scene("full-tote", 0, 0)
    assert judge_plan(plan_of(status="empty"), scene, "not empty").faults
    assert not judge_plan(plan_of(status="unsure"), scene, "not empty").faults


@pytest.mark.parametrize("kind", KINDS)
def test_a_scene_repeats_and_its_depth_lies_on_its_solids(kind):
    scene, again = make_scene(kind, 3, 0), make_scene(kind, 3, 0)
    assert np.array_equal(scene.frame.depth, again.frame.depth)
    assert bool(scene.loose) == (KINDS[kind].right not in ("no grasp", "empty"))
    assert (scene.witness is not None) == KINDS[kind].graspable
    points = transform(scene.world_from_camera, scene.frame.intrinsics.back_project(scene.frame.depth))
    for index, solid in enumerate(scene.solids):
        own_points = points[(scene.owners == index) & (scene.frame.depth > 0)]
        assert (np.abs(transform(invert(solid.pose), own_points)) < solid.size / 2 + 0.001).all()
