"""The asyncio client."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, suppress
from contextvars import copy_context
from functools import cached_property, wraps
from typing import Any, Concatenate, Self, Unpack

from graspd.errors import GraspdError
from graspd.protocols import Camera
from graspd.rpc.calls import cloth, grasping, stacking
from graspd.rpc.connection import Call, Connection
from graspd.rpc.watching import MAX_AGE, Watch
from graspd.values.options import PlanArguments
from graspd.values.plan import Plan


def _awaiting[**Arguments, Result](
    prepare: Callable[Concatenate[Connection, Arguments], Call[Result]],
) -> Callable[Concatenate[AsyncClient, Arguments], Coroutine[Any, Any, Result]]:
    @wraps(prepare, ("__doc__",))
    async def method(self: AsyncClient, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return await self.call(prepare(self, *args, **kwargs))

    return method


class AsyncClient(Connection, AbstractAsyncContextManager["AsyncClient"]):
    """`Client`, with each call awaited. Cancelling a task cancels its call."""

    plan = _awaiting(grasping.plan)
    detect = _awaiting(grasping.detect)
    complete = _awaiting(grasping.complete)
    report = _awaiting(grasping.report)
    embed = _awaiting(cloth.embed)
    match = _awaiting(cloth.match)
    flow = _awaiting(cloth.flow)
    mark = _awaiting(cloth.mark)
    locate = _awaiting(cloth.locate)
    goal = _awaiting(stacking.goal)

    async def call[Result](self, call: Call[Result]) -> Result:
        loop, done, future = asyncio.get_running_loop(), asyncio.Event(), self.send(call)

        def wake(_: object) -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(done.set)

        future.add_done_callback(wake)
        try:
            await done.wait()
        finally:
            future.cancel()
        return call.answered(future.result, self.address)

    def watch(
        self,
        camera: Camera,
        *,
        max_age: float = MAX_AGE,
        on_error: Callable[[GraspdError], object] | None = None,
        **options: Unpack[PlanArguments],
    ) -> AsyncWatch:
        """As `Client.watch`, for `async with` and `async for`. The camera is read on a thread of its own."""
        return AsyncWatch(self, camera, max_age, on_error, options)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()


class AsyncWatch(Watch, AsyncIterator[Plan], AbstractAsyncContextManager["AsyncWatch"]):
    @cached_property
    def _thread(self) -> ThreadPoolExecutor:
        """Its own: a cancelled wait leaves its thread running, and those would fill the loop's pool."""
        return ThreadPoolExecutor(1, "graspd-watch")

    async def __anext__(self) -> Plan:
        context = copy_context()
        plan = await asyncio.get_running_loop().run_in_executor(self._thread, lambda: context.run(next, self, None))
        for variable, value in context.items():  # So that `save_last_call` finds this plan's request.
            variable.set(value)
        if plan is None:
            raise StopAsyncIteration
        return plan

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self.close)
        self._thread.shutdown(wait=False)
