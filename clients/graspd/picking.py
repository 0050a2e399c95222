"""The picking loop: look, plan, grasp, and look again."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Unpack

from graspd.errors import DeadlineExceeded, GraspdError, InvalidInput
from graspd.live.freshness import FrameClock
from graspd.protocols import Camera, GraspPlanner, Robot
from graspd.values.frame import Frame
from graspd.values.options import PlanArguments
from graspd.values.plan import Grasp, Plan

MAX_FAILURES_IN_A_ROW = 3
MAX_AGE = 5.0  # Seconds. Longer than a stream's, as the arm waits and the scene is still.


@dataclass(frozen=True)
class Pick:
    frame: Frame
    plan: Plan
    succeeded: bool


def clear_table(
    camera: Camera, planner: GraspPlanner, robot: Robot, *, max_age: float = MAX_AGE, **options: Unpack[PlanArguments]
) -> Iterator[Pick]:
    """Pick until three looks in a row end in no grasp or a failed one. The arm never moves on a repeated frame, or
    on one that is `max_age` seconds old. A planner with a `report` method is told each outcome.

    The loop's end does not mean that nothing is left: only a last plan whose `status` is "empty" says so.
    """
    failed: list[Grasp] = []
    fruitless, first_seed, always_avoided = 0, options.get("seed", 0), list(options.get("avoid") or ())
    clock, report = FrameClock(), getattr(planner, "report", None)
    while fruitless < MAX_FAILURES_IN_A_ROW:
        frame = camera.read()
        taken = clock.fresh(frame, max_age)
        if frame.world_from_camera is None:
            fix = (
                f"the camera's pose was not used: {frame.unused_pose}" if frame.unused_pose else "run graspd calibrate"
            )
            raise InvalidInput(f"world_from_camera: a robot needs grasps in its own world frame; {fix}")
        options.update({"avoid": always_avoided + failed, "seed": first_seed + fruitless})
        plan = planner.plan(frame, **options)
        if clock.since(taken) > max_age:
            raise DeadlineExceeded(f"no plan before the frame was {max_age:g} s old")
        succeeded = bool(plan.grasps) and robot.pick(plan.grasps[0])
        if report and plan.grasps:
            with suppress(GraspdError):  # A lost count must not hide a pick. The next plan meets the same fault.
                report(plan.grasps[0], succeeded)
        failed = [] if succeeded else failed + plan.grasps[:1]
        fruitless = 0 if succeeded else fruitless + 1
        yield Pick(frame, plan, succeeded)
