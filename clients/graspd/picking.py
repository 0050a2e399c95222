"""The picking loop: look, plan, grasp, and look again."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Unpack

from graspd.errors import DeadlineExceeded, GraspdError, InvalidInput
from graspd.live.freshness import FrameClock
from graspd.protocols import Camera, GraspPlanner, Robot
from graspd.values.frame import Frame
from graspd.values.options import MAX_AVOIDED, PlanArguments
from graspd.values.plan import Grasp, Plan

MAX_FAILURES_IN_A_ROW = 3
MAX_AGE = 5.0  # Seconds. Longer than a stream's, as the arm waits and the scene is still.


class CannotReach(GraspdError):
    """A robot's `pick` raises this, before it moves, to be offered the plan's next grasp."""


@dataclass(frozen=True)
class Pick:
    frame: Frame
    plan: Plan
    succeeded: bool
    grasp: Grasp | None = None
    """The one that the robot executed, if any."""
    unreachable: tuple[Grasp, ...] = ()
    """Those that it turned down first."""


def clear_table(
    camera: Camera, planner: GraspPlanner, robot: Robot, *, max_age: float = MAX_AGE, **options: Unpack[PlanArguments]
) -> Iterator[Pick]:
    """Pick until three looks in a row end in no grasp or a failed one. The arm never moves on a repeated frame, or
    on one that is `max_age` seconds old. A planner with a `report` method is told each outcome.

    With an `arm`, a robot that has a `joints` method is asked where it is before each look.

    A robot that raises `CannotReach` is offered the next grasp, for as long as the frame is young enough.

    The loop's end does not mean that nothing is left: only a last plan whose `status` is "empty" says so.
    """
    shunned: list[Grasp] = []
    fruitless, first_seed, always_avoided = 0, options.get("seed", 0), list(options.get("avoid") or ())
    room = max(MAX_AVOIDED - len(always_avoided), 0)
    clock, report = FrameClock(), getattr(planner, "report", None)
    while fruitless < MAX_FAILURES_IN_A_ROW:
        if options.get("arm") and (where := getattr(robot, "joints", None)):
            options["joints"] = where()
        frame = camera.read()
        taken = clock.fresh(frame, max_age)
        if frame.world_from_camera is None:
            fix = (
                f"the camera's pose was not used: {frame.unused_pose}" if frame.unused_pose else "run graspd calibrate"
            )
            raise InvalidInput(f"world_from_camera: a robot needs grasps in its own world frame; {fix}")
        options.update({"avoid": always_avoided + shunned[:room], "seed": first_seed + fruitless})
        plan = planner.plan(frame, **options)
        if clock.since(taken) > max_age:
            raise DeadlineExceeded(f"no plan before the frame was {max_age:g} s old")
        pick = _offer(frame, plan, robot, until=taken + max_age)
        if report and pick.grasp:
            with suppress(GraspdError):  # A lost count must not hide a pick. The next plan meets the same fault.
                report(pick.grasp, pick.succeeded)
        if pick.succeeded:
            shunned, fruitless = [], 0
        else:
            shunned += [pick.grasp] if pick.grasp else pick.unreachable
            fruitless += 1
        yield pick


def _offer(frame: Frame, plan: Plan, robot: Robot, until: float) -> Pick:
    unreachable: list[Grasp] = []
    for grasp in plan.grasps:
        try:
            return Pick(frame, plan, robot.pick(grasp), grasp, tuple(unreachable))
        except CannotReach:
            unreachable.append(grasp)
        if time.monotonic() > until:
            break
    return Pick(frame, plan, False, None, tuple(unreachable))
