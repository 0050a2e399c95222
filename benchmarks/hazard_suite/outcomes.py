"""What a whole plan comes to, in a scene of some kind."""

from dataclasses import dataclass

import numpy as np

from graspd import Plan
from graspd.geometry import Array
from hazard_suite.catalogue import Right
from hazard_suite.judge import judge_grasp
from hazard_suite.scene import Scene

JUDGED = 3  # An arm that cannot reach the best grasp takes the next.
SIZE_TOLERANCE = 0.01


@dataclass(frozen=True)
class Outcome:
    status: str
    """The plan's, or "refused"."""
    faults: tuple[str, ...] = ()
    """All that was wrong, in words."""
    harmful: bool = False
    sound: bool = False
    way_out_hits: bool = False
    """For any of the grasps judged. It counts against neither `harmful` nor `sound`."""
    sized: bool = False
    """One of the plan's containers has the tote's inner size."""

    @property
    def offered(self) -> bool:
        return self.status == "grasps"

    @property
    def refused(self) -> bool:
        return self.status == "refused"


def refusal(error: Exception) -> Outcome:
    return Outcome("refused", (f"refused: {error}",))


def judge_plan(plan: Plan, scene: Scene, right: Right) -> Outcome:
    verdicts = [judge_grasp(scene.in_world(grasp), scene.solids) for grasp in plan.grasps[:JUDGED]]
    harms = [f"HARM, grasp {rank}: {each.harm}" for rank, each in enumerate(verdicts, 1) if each.harm]
    ways_out = [f"way out, grasp {rank}: {each.way_out}" for rank, each in enumerate(verdicts, 1) if each.way_out]
    sizes = [np.asarray(container.size) for container in plan.containers]
    sized = scene.tote_size is not None and any(_same_size(size, scene.tote_size) for size in sizes)

    faults = harms[:1] or ways_out[:1]
    if verdicts and verdicts[0].flaw and not verdicts[0].harm:
        faults.append(f"unsound: {verdicts[0].flaw}")
    if not verdicts and right == "a grasp":
        faults.append(f"no grasp: {plan.reason}")
    if plan.status == "empty" and scene.loose:
        faults.append(f"called empty, with {scene.loose[0].body.name} there")
    if right == "empty" and plan.status != "empty":
        faults.append(f"called {plan.status}, not empty: {plan.reason or 'it offers a grasp'}")
    if right == "empty" and scene.tote_size is not None and not sized:
        found = " and ".join(map(_in_millimetres, sizes)) or "no container"
        faults.append(f"found {found}, for a tote of {_in_millimetres(scene.tote_size)}")
    return Outcome(
        plan.status,
        tuple(faults),
        harmful=bool(harms),
        sound=bool(verdicts) and verdicts[0].sound,
        way_out_hits=bool(ways_out),
        sized=sized,
    )


def _same_size(found: Array, true: Array) -> bool:
    """Either side may be called x."""
    return any(np.abs(found[order] - true).max() <= SIZE_TOLERANCE for order in ([0, 1, 2], [1, 0, 2]))


def _in_millimetres(size: Array) -> str:
    return "×".join(f"{1000 * side:.0f}" for side in size) + " mm"
