"""The blocking client."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial, wraps
from typing import Concatenate, Self, Unpack

from graspd.errors import GraspdError
from graspd.live.freshness import FrameClock
from graspd.protocols import Camera
from graspd.rpc.calls import cloth, grasping, stacking
from graspd.rpc.connection import Call, Connection
from graspd.rpc.watching import MAX_AGE, Watch
from graspd.values.frame import Frames, as_views
from graspd.values.memory import Memory
from graspd.values.options import PlanArguments
from graspd.values.plan import Grasp, Plan


def _blocking[**Arguments, Result](
    prepare: Callable[Concatenate[Connection, Arguments], Call[Result]],
) -> Callable[Concatenate[Client, Arguments], Result]:
    @wraps(prepare, ("__doc__",))
    def method(self: Client, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return self.call(prepare(self, *args, **kwargs))

    return method


class Client(Connection, AbstractContextManager["Client"]):
    """A connection to a gateway. It reconnects by itself, and threads may share it."""

    plan = _blocking(grasping.plan)
    detect = _blocking(grasping.detect)
    complete = _blocking(grasping.complete)
    report = _blocking(grasping.report)
    embed = _blocking(cloth.embed)
    match = _blocking(cloth.match)
    flow = _blocking(cloth.flow)
    mark = _blocking(cloth.mark)
    locate = _blocking(cloth.locate)
    goal = _blocking(stacking.goal)

    def call[Result](self, call: Call[Result]) -> Result:
        method, metadata = self.stub_for(call.method), self.metadata + call.metadata
        return call.answered(partial(method, call.request, call.seconds, metadata), self.address)

    def stream(self) -> PlanStream:
        """For frames that you hand over one at a time."""
        return PlanStream(self)

    def watch(
        self,
        camera: Camera,
        *,
        max_age: float = MAX_AGE,
        on_error: Callable[[GraspdError], object] | None = None,
        **options: Unpack[PlanArguments],
    ) -> Watch:
        """Plans for the newest frames of a live camera, none older than `max_age` seconds."""
        return Watch(self, camera, max_age, on_error, options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class PlanStream(AbstractContextManager["PlanStream"]):
    """Plans for one scene as it changes, for one thread. Objects keep their ids, and the best grasp holds still."""

    def __init__(self, client: Client) -> None:
        self._client, self._clock, self._count = client, FrameClock(), 0
        self.memory = Memory()

    def plan(self, frame: Frames, *, timeout: float | None = None, **options: Unpack[PlanArguments]) -> Plan:
        taken, self._count = self._clock.taken(as_views(frame)[0]), self._count + 1
        options.setdefault("memory", self.memory)
        call = grasping.plan(self._client, frame, timeout=timeout, **options)
        plan = self._client.call(call.for_frame(self._clock.since(taken)))
        self.memory = plan.memory or self.memory
        return replace(plan, frame_number=self._count - 1, age=self._clock.since(taken))

    def report(self, grasp: Grasp, succeeded: bool) -> None:
        self._client.report(grasp, succeeded)

    def __exit__(self, *_: object) -> None:
        self.memory = Memory()
