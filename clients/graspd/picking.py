"""The picking loop: look, plan, grasp, and look again."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Unpack

from graspd.errors import InvalidInput
from graspd.frame import Frame
from graspd.plan import Grasp, Plan, PlanArguments
from graspd.protocols import Camera, GraspPlanner, Robot

MAX_FAILURES_IN_A_ROW = 3


@dataclass(frozen=True)
class Pick:
    frame: Frame
    plan: Plan
    succeeded: bool


def clear_table(
    camera: Camera, planner: GraspPlanner, robot: Robot, **options: Unpack[PlanArguments]
) -> Iterator[Pick]:
    """Pick until three looks in a row end in no grasp or a failed one."""
    failed: list[Grasp] = []
    fruitless, first_seed, always_avoided = 0, options.get("seed", 0), list(options.get("avoid") or ())
    while fruitless < MAX_FAILURES_IN_A_ROW:
        frame = camera.read()
        if frame.world_from_camera is None:
            raise InvalidInput("world_from_camera: a robot needs grasps in its own world frame")
        options.update({"avoid": always_avoided + failed, "seed": first_seed + fruitless})
        plan = planner.plan(frame, **options)
        succeeded = bool(plan.grasps) and robot.pick(plan.grasps[0])
        failed = [] if succeeded else failed + plan.grasps[:1]
        fruitless = 0 if succeeded else fruitless + 1
        yield Pick(frame, plan, succeeded)
