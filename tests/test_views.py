"""Several views of one scene in one request."""

from dataclasses import replace

import numpy as np
import pytest

from graspd import GraspdError, Intrinsics
from graspd.geometry import shifted
from graspd.values.grippers import FRANKA_HAND
from graspd_sim.physics.hand import FloatingHand
from staging import block_held, enters, photograph, set_table, summary

SCREEN = ((0.04, 0.2, 0.2), (0.05, 0))
HIDDEN = ((0.04, 0.04, 0.05), (-0.07, 0))


def test_each_object_keeps_the_first_views_id(pipeline, client, world):
    set_table(world)
    frames = [photograph(world)[0], photograph(world, 30, 190, Intrinsics(910, 910, 640, 360), (720, 1280))[0]]
    plan = client.plan(frames)
    assert summary(plan) == summary(pipeline.plan(frames))
    ids = {block_held(grasp): grasp.object_id for grasp in pipeline.plan(frames[0]).grasps}
    assert all(ids[block_held(grasp)] == grasp.object_id for grasp in plan.grasps)
    assert not FloatingHand.generated(world, FRANKA_HAND).attempt(plan.grasps[0].pose, plan.grasps[0].opening).fault


def test_an_object_that_only_the_second_view_shows_can_be_grasped(pipeline, world):
    set_table(world, [SCREEN, HIDDEN])
    (front, labels), (back, _) = photograph(world, 55, 0), photograph(world, 45, 180)
    assert not (labels == 2).any()
    behind = {"workspace": ((-0.2, -0.1, 0), (-0.03, 0.1, 0.08))}
    assert not pipeline.plan(front, **behind).grasps
    assert pipeline.plan([front, back], **behind).grasps[0].object_id > pipeline.detect(front).labels.max()
    assert not pipeline.plan([front, back], labels=labels, **behind).grasps, "it is not among the caller's objects"


def test_an_object_that_only_the_second_view_shows_is_avoided(pipeline, world):
    set_table(world, [((0.04, 0.2, 0.1), (0.02, 0)), ((0.02, 0.06, 0.07), (-0.02, 0))])
    (front, labels), (back, _) = photograph(world, 65, 0), photograph(world, 45, 180)
    assert not (labels == 2).any()
    far = [((5, 5, 5), (6, 6, 6))]  # So that the hand may come from any side.

    def hits(views):
        plans = [pipeline.plan(views, target=1, min_score=0, seed=seed, obstacles=far) for seed in range(3)]
        return {enters(grasp, (-0.03, -0.03, 0), (-0.01, 0.03, 0.07)) for plan in plans for grasp in plan.grasps}

    assert True in hits([front])
    assert hits([front, back]) == {False}
    assert len(pipeline.plan([front, back], details=True).shapes) == 2, "the two sides of the large one are one object"


def test_a_later_view_does_not_merge_the_callers_objects(pipeline, world):
    set_table(world, [((0.04, 0.05, 0.05), (0, -0.025)), ((0.04, 0.12, 0.05), (0, 0.06))])
    (first, labels), (second, _) = photograph(world), photograph(world, azimuth=200)
    for options in ({"labels": labels, "target": 1}, {"labels": labels == 1}, {"target": labels == 1}):
        grasps = pipeline.plan([first, second], **options).grasps
        assert grasps
        assert max(grasp.pose[1, 3] for grasp in grasps) < 0


def test_views_that_cannot_be_one_scene_are_refused(client, world):
    set_table(world)
    first, second = photograph(world)[0], photograph(world, azimuth=140)[0]
    misplaced = replace(second, world_from_camera=shifted(second.world_from_camera, np.array([0.08, 0, 0])))
    for views, message in (
        ([first, misplaced], "check each world_from_camera"),
        ([first, replace(second, world_from_camera=None)], "each of several views needs it"),
        ([first] * 9, "1 to 8"),
        ([], "1 to 8"),
    ):
        with pytest.raises(GraspdError, match=message):
            client.plan(views)
