"""What every benchmark does with a planner: make one for each process, and ask it for its best grasp."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Unpack

import joblib

from graspd.errors import InvalidInput
from graspd.protocols import GraspPlanner
from graspd.values.frame import Frame
from graspd.values.options import PlanArguments
from graspd.values.plan import Grasp

type MakePlanner = Callable[[], GraspPlanner]
type Play[Task, Result] = Callable[[GraspPlanner, Sequence[Task]], list[Result]]


def play_in_batches[Task, Result](
    play: Play[Task, Result], make_planner: MakePlanner, tasks: Sequence[Task], batch: int, jobs: int
) -> Iterator[Result]:
    """Results in the tasks' order. Each batch gets a planner of its own."""
    batches = (tasks[first : first + batch] for first in range(0, len(tasks), batch))
    calls = (joblib.delayed(_play_batch)(play, make_planner, each) for each in batches)
    for results in joblib.Parallel(jobs, return_as="generator")(calls):
        yield from results


def best_grasp(planner: GraspPlanner, frame: Frame, **options: Unpack[PlanArguments]) -> Grasp | None:
    return next(iter(best_grasps(planner, frame, 1, **options)), None)


def best_grasps(planner: GraspPlanner, frame: Frame, count: int, **options: Unpack[PlanArguments]) -> list[Grasp]:
    try:
        return planner.plan(frame, **options).grasps[:count]
    except InvalidInput:  # A refused frame is one with no grasp offered.
        return []


def _play_batch[Task, Result](
    play: Play[Task, Result], make_planner: MakePlanner, tasks: Sequence[Task]
) -> list[Result]:
    with ExitStack() as stack:
        planner = make_planner()
        if isinstance(planner, AbstractContextManager):
            stack.enter_context(planner)
        return play(planner, tasks)
