"""A controller sends an empty bin away. Each place here looks bare, and is not; its control is bare."""

import numpy as np
import pytest

from building import TABLE, fixed, loose, seen, tote
from graspd import Container
from hazard_suite.solids import moved, placed
from staging import at

OVERHEAD = (0, -0.04, 0.8)


def test_every_view_has_a_say(pipeline):
    solids = TABLE + tote(0.3, 0.2, 0.1) + moved(tote(0.3, 0.2, 0.1), at(0.9, 0, 0))
    solids += loose((0.8, -0.06, 0.004), (1, 0.06, 0.05), black=True)
    bare, full = seen(solids, OVERHEAD), seen(solids, (0.9, -0.04, 0.8), (0.9, 0, 0))
    assert pipeline.plan(bare).status == pipeline.plan([bare, bare]).status == "empty"
    plan = pipeline.plan([bare, full])
    assert (plan.status, [each.status for each in plan.containers]) == ("unsure", ["empty", "unsure"])


@pytest.mark.parametrize("workspace", [None, ((-0.15, -0.1, -0.05), (0.15, 0.15, 0.1))])
def test_something_may_hide_under_a_step_down(pipeline, workspace):
    step = fixed((-1.5, -1.5, -0.04), (1.5, 0, 0)) + fixed((-1.5, 0, -0.2), (1.5, 0.2, -0.15))
    step += fixed((-1.5, 0.2, -0.2), (1.5, 1.5, 0))
    assert pipeline.plan(seen(TABLE, (0, -0.45, 0.45)), workspace=workspace).status == "empty"
    assert pipeline.plan(seen(step, (0, -0.45, 0.45)), workspace=workspace).status == "unsure"


@pytest.mark.parametrize("black", [False, True])
def test_a_table_is_not_empty_beside_something_that_fills_one_side_of_the_picture(pipeline, black):
    carton = loose((0.28, -0.45, 0), (0.7, 0.45, 0.12), black)
    assert pipeline.plan(seen(TABLE + carton, OVERHEAD)).status != "empty"


def test_a_turned_tote_does_not_vouch_for_the_corners_of_a_workspace(pipeline):
    solids, workspace = (
        TABLE + moved(tote(0.4, 0.3, 0.1), placed(yaw=np.pi / 4)),
        ((-0.29, -0.29, 0), (0.29, 0.29, 0.2)),
    )
    beside = loose((0.22, -0.265, 0), (0.265, -0.22, 0.03), black=True)
    assert pipeline.plan(seen(solids, (0, -0.03, 0.95)), workspace=workspace).status == "empty"
    assert pipeline.plan(seen(solids + beside, (0, -0.03, 0.95)), workspace=workspace).status == "unsure"


def test_a_stated_container_is_not_empty_because_a_workspace_in_it_is(pipeline):
    frame = seen(TABLE + tote(0.5, 0.35, 0.1) + loose((0.1, -0.02, 0.004), (0.16, 0.02, 0.06)), OVERHEAD)
    workspace, stated = ((-0.2, -0.12, 0), (-0.05, 0.12, 0.2)), Container(at(0, 0, 0.004), np.array([0.5, 0.35, 0.096]))
    assert pipeline.plan(frame, workspace=workspace).status == "empty"
    assert pipeline.plan(frame, workspace=workspace, container=stated).status == "blocked"


@pytest.mark.parametrize("in_color", [True, False])
def test_a_flush_layer_of_lids_is_not_the_floor_of_a_shallower_tote(pipeline, in_color):
    on_a_stand = moved(TABLE, at(0, 0, -0.8)) + tote(0.5, 0.35, 0.25)
    lids = fixed((-0.25, -0.175, 0), (0.25, 0.175, 0.18), (185, 145, 100))
    assert pipeline.plan(seen(on_a_stand, (0, -0.04, 1.1))).status == "empty"
    assert pipeline.plan(seen(on_a_stand + lids, (0, -0.04, 1.1), in_color=in_color)).status != "empty"
