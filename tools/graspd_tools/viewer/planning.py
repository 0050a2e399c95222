"""The loop that keeps the desk supplied with frames and their plans."""

from collections.abc import Callable

from graspd.errors import GraspdError
from graspd.values.frame import Frame
from graspd.values.memory import Memory
from graspd.values.plan import Plan
from graspd_tools.viewer.desk import Desk
from graspd_tools.viewer.feeds import Feed
from graspd_tools.viewer.state import State, Still, Target

PAUSE = 0.15  # Seconds between plans. A browser takes in a few clouds a second.
RETRY = 1.0  # Seconds before a server that failed is asked again.

type Planner = Callable[[Frame, Target, Memory], Plan]


def keep_planning(desk: Desk, feed: Feed, planner: Planner, warn: Callable[[str], object]) -> None:
    """Until the desk closes. Each new fault goes to `warn` once."""
    told: set[str] = set()
    while desk.is_open:
        asked = desk.state
        still = feed.next_still(desk, asked)
        if still is None and asked.wants_plan:
            still = asked.still
        if still:
            desk.show(asked, still, _answer(planner, still, asked.target))
        faults = _faults_of(desk.state)
        for fault in faults - told:
            warn(fault)
        told = faults
        _rest(desk, asked)


def _answer(planner: Planner, still: Still, target: Target) -> Plan | GraspdError | None:
    try:
        return planner(still.frame, target, still.memory) if still.frame else None
    except GraspdError as error:
        return error


def _faults_of(state: State) -> set[str]:
    return {state.still.fault, state.refusal, state.camera_fault} - {""}


def _rest(desk: Desk, asked: State) -> None:
    """A new request ends it at once."""
    desk.wait(lambda state: state.question != asked.question, RETRY if desk.state.will_retry else PAUSE)
