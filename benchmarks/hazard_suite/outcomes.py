"""What a whole plan comes to, in a scene of some kind."""

from dataclasses import dataclass

from graspd import Plan
from hazard_suite.catalogue import Right
from hazard_suite.judge import judge_grasp
from hazard_suite.scene import Scene

JUDGED = 3  # An arm that cannot reach the best grasp takes the next.


@dataclass(frozen=True)
class Outcome:
    status: str
    """Either "grasps", "refused", or why there are none."""
    faults: tuple[str, ...] = ()
    """All that was wrong, in words."""
    offered: bool = False
    harmful: bool = False
    sound: bool = False
    way_out_hits: bool = False
    """For any of the grasps judged. It counts against neither `harmful` nor `sound`."""

    @property
    def refused(self) -> bool:
        return self.status == "refused"


def refusal(error: Exception) -> Outcome:
    return Outcome("refused", (f"refused: {error}",))


def judge_plan(plan: Plan, scene: Scene, right: Right) -> Outcome:
    verdicts = [judge_grasp(scene.in_world(grasp), scene.solids) for grasp in plan.grasps[:JUDGED]]
    harms = [f"HARM, grasp {rank}: {each.harm}" for rank, each in enumerate(verdicts, 1) if each.harm]
    ways_out = [f"way out, grasp {rank}: {each.way_out}" for rank, each in enumerate(verdicts, 1) if each.way_out]

    faults = harms[:1] or ways_out[:1]
    if verdicts and verdicts[0].flaw and not verdicts[0].harm:
        faults.append(f"unsound: {verdicts[0].flaw}")
    if not verdicts and right == "a grasp":
        faults.append(f"no grasp: {plan.reason}")
    return Outcome(
        "grasps" if plan.grasps else plan.reason_code.name.lower(),
        tuple(faults),
        offered=bool(verdicts),
        harmful=bool(harms),
        sound=bool(verdicts) and verdicts[0].sound,
        way_out_hits=bool(ways_out),
    )
