"""The picking loop, with a robot that cannot reach every grasp."""

import time
from itertools import islice
from types import SimpleNamespace

from graspd.picking import CannotReach, clear_table
from graspd_cli.pick import _line
from stations import Eye


class Short:
    """It turns down the first `refusals` grasps, and then has the given `luck`."""

    def __init__(self, refusals, luck=True):
        self.refusals, self.luck, self.offered = refusals, luck, []

    def pick(self, grasp):
        self.offered.append(grasp)
        if len(self.offered) <= self.refusals:
            raise CannotReach
        return self.luck


def listening(pipeline):
    """The planner, with what it was told."""

    def plan(frame, **options):
        planner.avoided.append(options["avoid"])
        return pipeline.plan(frame, **options)

    planner = SimpleNamespace(plan=plan, avoided=[], reports=[], report=lambda *told: planner.reports.append(told))
    return planner


def test_the_next_grasp_is_offered_and_only_the_one_executed_is_reported(frame, pipeline):
    planner, robot = listening(pipeline), Short(2, luck=False)
    first, second = islice(clear_table(Eye(frame), planner, robot, max_age=60), 2)
    grasps = first.plan.grasps
    assert robot.offered == [*grasps[:3], second.plan.grasps[0]]
    assert (first.grasp, first.unreachable) == (grasps[2], tuple(grasps[:2]))
    assert (planner.reports[0], planner.avoided[1]) == ((grasps[2], False), [grasps[2]])
    assert _line(first.plan, first).endswith("after 2 out of reach: failed")


def test_a_robot_that_reaches_nothing_ends_the_loop_with_no_attempt_counted(frame, pipeline):
    planner = listening(pipeline)
    picks = list(clear_table(Eye(frame), planner, Short(1000), max_age=60))
    assert [(pick.succeeded, pick.grasp) for pick in picks] == [(False, None)] * 3
    assert list(picks[0].unreachable) == picks[0].plan.grasps == planner.avoided[1] != []
    assert not planner.reports


def test_no_grasp_is_offered_once_the_frame_has_grown_old(frame, pipeline, monkeypatch):
    monkeypatch.setattr("graspd.picking.time", SimpleNamespace(monotonic=lambda: time.monotonic() + 61))
    pick = next(clear_table(Eye(frame), pipeline, robot := Short(1), max_age=60))
    assert len(pick.plan.grasps) > len(robot.offered) == 1
    assert pick.grasp is None
