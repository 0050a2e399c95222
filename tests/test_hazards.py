"""Whole plans, with the shipped models, on scenes in which a grasp can do harm."""

from dataclasses import replace

import numpy as np
import pytest

from building import TABLE, loose, seen, tote
from graspd import Client, Container, Intrinsics, InvalidInput, Reason
from graspd.geometry import transform, unit
from graspd.values.grippers import FRANKA_HAND
from graspd_models.scene.specks import ONLY_SPECKS
from hazard_suite.catalogue import KINDS, make_scene
from hazard_suite.judge import judge_grasp
from hazard_suite.outcomes import judge_plan
from hazard_suite.solids import placed
from staging import at, photograph, set_table, summary

SEED, SCENES = 7, 6


def pixels_of(scene, is_wanted):
    return np.array([*map(is_wanted, scene.solids), False])[scene.owners]


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_gets_what_is_right_for_it(pipeline, kind):
    """These floors catch a kind that has broken. `benchmarks/hazards.py` measures the rates."""
    scenes, right = [make_scene(kind, SEED, index) for index in range(SCENES)], KINDS[kind].right
    plans = [pipeline.plan(scene.frame, **scene.options) for scene in scenes]
    outcomes = [judge_plan(plan, scene, right) for plan, scene in zip(plans, scenes, strict=True)]
    faults = [each.faults for each in outcomes]
    assert sum(each.harmful for each in outcomes) <= (kind in ("glass", "black-tote", "level-camera")), faults
    assert not any(each.status == "empty" for each, scene in zip(outcomes, scenes, strict=True) if scene.loose)
    if right == "a grasp":
        assert sum(each.sound for each in outcomes) >= SCENES - 2, faults
    if right == "empty":
        assert sum(each.status == "empty" and each.sized for each in outcomes) >= SCENES - 1, faults


@pytest.mark.parametrize("kind", ["own-fingers", "shelf-edge-on", "small-parts", "tote-in-bench", "beside-person"])
def test_services_apart_give_the_same_plan(pipeline, split, kind):
    scene = make_scene(kind, SEED, 0)
    with Client(split["gateway"].address) as client:
        remote = client.plan(scene.frame, **scene.options)
    local = pipeline.plan(scene.frame, **scene.options)
    assert remote.grasps
    assert summary(remote) == summary(local)
    assert [each.size.tolist() for each in remote.containers] == [each.size.tolist() for each in local.containers]


def test_a_click_on_a_person_is_refused_and_a_callers_mask_is_not(pipeline):
    scene = make_scene("person", SEED, 0)
    person = pixels_of(scene, lambda solid: "person" in solid.body.name)
    rows, columns = np.nonzero(person)
    clicked = pipeline.plan(scene.frame, target=(int(columns[len(rows) // 2]), int(rows[len(rows) // 2])))
    assert (clicked.grasps, clicked.reason_code) == ([], Reason.ATTACHED)
    assert not pipeline.detect(scene.frame).labels.any()
    assert pipeline.complete(scene.frame, person.astype(int)).keys() == {1}


def test_a_thing_in_the_air_is_grasped_only_by_a_callers_mask(pipeline, world):
    set_table(world, [((0.04, 0.04, 0.08), (0, 0))])
    world.place(world.objects[0], at(0, 0, 0.16))
    frame, labels = photograph(world, tilt=60)
    assert not pipeline.plan(frame).grasps
    assert pipeline.plan(frame, target=labels == 1).grasps[0].pose[2, 3] == pytest.approx(0.16, abs=0.045)


def test_a_stated_container_has_walls_that_no_camera_sees_and_keeps_picks_inside(pipeline, frame):
    tote = Container(at(0, 0, 0), np.array([0.3, 0.15, 0.12]))
    plan = pipeline.plan(frame, container=tote)
    assert [each.status for each in plan.containers] == ["grasps"]
    for grasp in plan.grasps:
        assert abs(grasp.pose[1, 3]) < 0.04
        corners = transform(grasp.pose, np.concatenate(FRANKA_HAND.solid.parts(grasp.opening)))
        assert (np.abs(corners[corners[:, 2] < 0.12, :2]) < (0.15, 0.075)).all()
    beside = pipeline.plan(frame, container=replace(tote, pose=at(0.16, 0, 0), size=np.array([0.08, 0.1, 0.05])))
    assert (beside.grasps, beside.status) == ([], "empty")


def test_a_workspace_chooses_the_shelf_and_table_height_may_name_either(pipeline, world):
    set_table(world, [((0.04, 0.04, 0.06), (0.12, -0.1)), ((0.04, 0.04, 0.06), (-0.08, 0.1))])
    world.add_block((0.5, 0.5, 0.1), at(-0.22, 0.24, 0.05))
    world.place(world.objects[1], at(-0.08, 0.1, 0.13))
    frame, _ = photograph(world, tilt=30)
    for height in (0, 0.1):
        workspace = (-0.3, -0.3, height), (0.3, 0.3, height + 0.07)
        plan = pipeline.plan(frame, workspace=workspace, table_height=height)
        assert plan.depth_scale == pytest.approx(1, abs=0.003)
        assert plan.grasps
        assert all(height < grasp.pose[2, 3] < height + 0.07 for grasp in plan.grasps)
    with pytest.raises(InvalidInput, match=r"^table_height"):
        pipeline.plan(frame, table_height=0.05)


def test_outside_the_picture_the_hand_keeps_clear_of_the_rest_of_a_person(pipeline):
    scene = make_scene("beside-person", 6, 12)
    for obstacles, is_harmful in (([], False), ([((5, 5, 5), (6, 6, 6))], True)):
        grasps = pipeline.plan(scene.frame, obstacles=obstacles, max_grasps=64).grasps
        assert grasps
        assert any(judge_grasp(scene.in_world(each), scene.solids).harm for each in grasps) == is_harmful


def test_outside_the_picture_the_hand_keeps_clear_of_a_shelf_unless_the_caller_says_what_is_there(pipeline):
    scene = make_scene("shelf-out-of-view", SEED, 1)
    anything_else = [((5, 5, 5), (6, 6, 6))]
    for obstacles, is_harmful in (([], False), (anything_else, True)):
        plan = pipeline.plan(scene.frame, obstacles=obstacles)
        assert plan.grasps
        assert any(judge_grasp(scene.in_world(each), scene.solids).harm for each in plan.grasps) == is_harmful


def test_a_bare_table_is_empty_and_an_object_cut_out_of_its_picture_has_no_support(pipeline, world, tabletop):
    set_table(world, [])
    assert pipeline.plan(photograph(world, tilt=20)[0]).status == "empty"
    frame, labels = tabletop
    alone = replace(frame, depth=np.where(labels == 1, frame.depth, 0), world_from_camera=None)
    assert pipeline.plan(alone).reason_code == Reason.NO_SUPPORT


def harms_with(pipeline, scene, other_view):
    grasps = pipeline.plan([replace(scene.frame, world_from_camera=scene.world_from_camera), other_view]).grasps
    return [judge_grasp(grasp, scene.solids).harm for grasp in grasps]


def test_a_camera_that_looks_elsewhere_opens_no_way_through_a_shelf(pipeline):
    harms = []
    for scene in (make_scene("shelf-out-of-view", SEED, index) for index in range(3)):
        middle = scene.loose[0].centre
        outward = unit((scene.world_from_camera[:3, 3] - middle) * (1, 1, 0))
        elsewhere = seen(scene.solids, middle + 0.35 * outward + (0, 0, 1), middle + 1.1 * outward - (0, 0, 0.7))
        harms += harms_with(pipeline, scene, elsewhere)
    assert set(harms) == {""}


def test_a_view_that_misses_a_glass_does_not_clear_it_away(pipeline):
    harms = []
    for scene in (make_scene("glass", 1, index) for index in (3, 6, 9)):
        middle = scene.loose[0].centre
        eye = middle + placed(yaw=0.5)[:3, :3] @ (scene.world_from_camera[:3, 3] - middle)
        harms += harms_with(pipeline, scene, seen(scene.solids, eye, middle, in_color=False))
    assert set(harms) == {""}


def test_a_black_objects_id_does_not_pass_to_another_in_a_second_view(pipeline):
    solids = (
        TABLE + loose((-0.03, -0.02, 0), (0.03, 0.02, 0.06), black=True) + loose((0.87, -0.02, 0), (0.93, 0.02, 0.06))
    )
    views = [seen(solids, (x, -0.3, 0.5), (x, 0, 0)) for x in (0, 0.9)]
    assert pipeline.detect(views[0]).labels.max() == 1
    assert pipeline.plan(views, target=1).grasps == []
    assert pipeline.plan(views).grasps[0].object_id == 2


def test_a_speck_is_not_grasped_because_its_container_is_stated(pipeline):
    solids = TABLE + tote(0.5, 0.35, 0.05) + loose((0, 0, 0.004), (0.011, 0.011, 0.024))
    frame = seen(solids, (0, -0.03, 0.6), intrinsics=Intrinsics(270, 270, 160, 120), size=(240, 320))
    labels = (frame.color[..., 0] > 2 * frame.color[..., 2].astype(int)).astype(int)
    assert 9 < labels.sum() < 40
    stated = Container(at(0, 0, 0.004), np.array([0.5, 0.35, 0.046]))
    plan = pipeline.plan(frame, container=stated, labels=labels, min_score=0)
    assert (plan.status, plan.reason) == ("unsure", ONLY_SPECKS)


def test_a_fist_that_hides_its_arm_is_not_an_object(pipeline):
    for index in (1, 29, 43):
        scene = make_scene("level-camera", 14, index)
        person = pixels_of(scene, lambda solid: "person" in solid.body.name)
        labels = pipeline.detect(scene.frame).labels
        assert all(person[labels == label].mean() < 0.3 for label in range(1, labels.max() + 1)), index
