"""Questions from every connection take turns at the one station, and each is counted and logged."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Literal, get_args

from prometheus_client import Counter, Gauge, Histogram

from graspd import GraspdError, Overloaded, Plan, ServerError
from graspd.geometry import Array
from graspd_services.server import metrics
from graspd_tools.station.codes import Code, code_of, message_of
from graspd_tools.station.core import Offer, Station

MAX_WAITING = 32
MAX_WAIT = 5.0  # Seconds in the queue. Behind a dead camera, each question ahead takes four.

Protocol = Literal["http", "tcp"]

ANSWERS = Counter("graspd_station_answers", "Answers by their status.", ["protocol", "status"])
PICK_SECONDS = Histogram("graspd_station_pick_seconds", "From a pick's arrival to its plan.", buckets=metrics.BUCKETS)
PENDING = Gauge("graspd_station_pending_questions", "Questions that are waiting or being answered.")
for _protocol in get_args(Protocol):
    for _code in Code:
        ANSWERS.labels(_protocol, _code.word)

log = logging.getLogger("graspd")


class Desk:
    """The station's methods, for the event loop. They raise nothing but `GraspdError`."""

    def __init__(self, station: Station) -> None:
        self._station, self._pending = station, 0
        self.has_arm, self.grippers = station.options.arm is not None, station.options.gripper
        self._worker = ThreadPoolExecutor(1, "graspd-station")
        PENDING.set_function(lambda: self._pending)

    async def pick(self, asked: Mapping[str, Any], world_from_flange: Array | None) -> Offer:
        start = time.monotonic()
        offer = await self._in_turn(partial(self._station.pick, asked, world_from_flange))
        PICK_SECONDS.observe(time.monotonic() - start)
        metrics.observe_plan(offer.plan, time.monotonic() - offer.taken)
        return offer

    async def current(self, offer: Offer) -> Plan:
        return await self._in_turn(partial(self._station.current, offer))

    async def next(self, offer: Offer) -> Plan:
        return await self._in_turn(partial(self._station.next, offer))

    async def report(self, offer: Offer, succeeded: bool) -> None:
        await self._in_turn(partial(self._station.report, offer, succeeded))
        grasp = offer.plan.grasps[0]
        metrics.observe_attempt(grasp.gripper.name, grasp.score, succeeded)

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    async def _in_turn[Result](self, work: Callable[[], Result]) -> Result:
        if self._pending > MAX_WAITING:
            raise Overloaded(f"station: {MAX_WAITING} questions are waiting already")
        self._pending += 1
        try:
            return await asyncio.wrap_future(self._worker.submit(_answer, work, time.monotonic()))
        finally:
            self._pending -= 1


def _answer[Result](work: Callable[[], Result], asked: float) -> Result:
    if time.monotonic() - asked > MAX_WAIT:
        raise Overloaded(f"station: the question waited over {MAX_WAIT:g} s behind others")
    try:
        return work()
    except GraspdError:
        raise
    except Exception:
        log.exception("The station failed")
        raise ServerError("internal error; the station's log has the cause") from None


def record(protocol: Protocol, question: str, outcome: Plan | GraspdError | None) -> Code:
    code = code_of(outcome)
    ANSWERS.labels(protocol, code.word).inc()
    level = logging.WARNING if code in (Code.CAMERA_FAULT, Code.PLANNER_FAULT) else logging.INFO
    text = message_of(outcome) if isinstance(outcome, GraspdError) else "answered"
    log.log(level, "%s", text, extra={"fields": {"protocol": protocol, "question": question, "status": code.word}})
    return code
