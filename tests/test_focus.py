"""A closer look changes what can be seen, and none of the rules."""

from dataclasses import replace

import numpy as np
import pytest

from graspd import Container, Frame, Intrinsics, InvalidInput
from graspd.geometry import make_pose, shifted
from staging import at

LENS, HEIGHT = Intrinsics(1200, 1200, 639.5, 479.5), 1.3
MIDDLE = (-0.08, -0.08, 0), (0.08, 0.08, 0.1)


def from_above(*blocks):
    """A frame of the tops of blocks, each a size and an x; and labels that number them from 1."""
    depth, labels = np.full((960, 1280), HEIGHT), np.zeros((960, 1280), int)
    for label, (size, x) in enumerate(blocks, 1):
        points = LENS.back_project(np.full(depth.shape, HEIGHT - size[2]))
        top = (np.abs(points[..., :2] - (x, 0)) < np.divide(size[:2], 2)).all(2)
        depth[top], labels[top] = HEIGHT - size[2], label
    return Frame(depth, LENS, None, make_pose(np.diag([1, -1, -1]), (0, 0, HEIGHT))), labels


def test_a_mask_beside_a_callers_labels_is_the_thing_grasped(pipeline):
    frame, labels = from_above(((0.03,) * 3, 0.4), ((0.045,) * 3, 0))
    for options in ({}, {"workspace": MIDDLE}):
        plan = pipeline.plan(frame, labels=labels * (labels == 1), target=labels == 2, min_score=0, **options)
        assert plan.grasps
        assert all(abs(grasp.pose[0, 3]) < 0.03 for grasp in plan.grasps)


def test_the_end_of_something_too_long_is_not_an_object(pipeline):
    frame, _ = from_above(((0.7, 0.035, 0.04), 0.3))
    assert not pipeline.plan(frame, workspace=MIDDLE, min_score=0).grasps


def test_views_that_disagree_are_still_refused(pipeline):
    frame, _ = from_above(((0.045,) * 3, 0))
    moved = replace(frame, world_from_camera=shifted(frame.world_from_camera, (0.08, 0, 0)))
    with pytest.raises(InvalidInput, match=r"^views"):
        pipeline.plan([frame, moved], workspace=MIDDLE)


@pytest.mark.parametrize("floor", [0, -0.003, 0.003])
def test_a_stated_floor_that_is_a_little_out_hides_no_part(pipeline, floor):
    tote = Container(at(0, 0, floor), np.array([0.3, 0.2, 0.1]))
    assert pipeline.plan(from_above()[0], container=tote).status == "empty"
    assert pipeline.plan(from_above(((0.008, 0.008, 0.005), 0))[0], container=tote).status != "empty"


def test_an_empty_container_says_nothing_of_a_workspace_under_it(pipeline):
    tote = Container(at(0, 0, 0), np.array([0.3, 0.2, 0.1]))
    under = (-0.1, -0.1, -0.6), (0.1, 0.1, -0.3)
    assert pipeline.plan(from_above()[0], container=tote, workspace=under).status == "unsure"
