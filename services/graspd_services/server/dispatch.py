"""From calls on the event loop to blocking methods on worker threads: admission, errors, metrics and logs."""

import asyncio
import logging
import re
import secrets
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import ExitStack, asynccontextmanager, contextmanager
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass

from graspd.errors import DeadlineExceeded, GraspdError, InvalidInput, Overloaded
from graspd.rpc.transport import FRAME_AGE, FRAMES_DROPPED, REQUEST_ID, STATUS_OF
from graspd_models.runtime.deadline import Deadline
from graspd_services.server import metrics
from graspd_services.server.framing import parse
from graspd_services.server.lane import Lane
from graspd_services.server.security import Security
from graspd_services.server.service import Context, Service
from graspd_services.server.uploads import Uploads

LONGEST_CALL = 30.0  # Seconds, for a caller that set no deadline.
LATE = 0.005  # A caller that leaves this near its deadline left because of it.
MAX_OPEN, MAX_OPEN_PER_CALLER = 512, 96  # Streams, and calls not yet answered.
# A connection's calls are received two at a time, so that a flood is refused before most of its frames are read.
TURNS, TURN_SECONDS = 2, 0.05
MAX_DETAILS = 1000  # A status travels in a header, and gRPC fails a call whose headers are large.
_ID, _NUMBER = re.compile(r"[\w.:-]{1,64}", re.ASCII), re.compile(r"\d{1,5}(\.\d{1,9})?", re.ASCII)
log = logging.getLogger("graspd")


class Dispatcher:
    """`current` gives a service by its name. It is asked for each request, so that models can be swapped."""

    def __init__(self, current: Callable[[str], Service], security: Security) -> None:
        self.current, self.security, self._open = current, security, Counter[str]()
        self.uploads, self._turns = Uploads(), WeakValueDictionary[str, asyncio.Semaphore]()

    def handler_for(self, service: ServiceDescriptor, lane: Lane) -> grpc.GenericRpcHandler:
        # No deserialiser is given: gRPC would answer bytes that do not parse with INTERNAL. And a unary call is taken
        # as a stream of one, so that it can be refused before its body is received.
        handlers: dict[str, Any] = {}
        for method in service.methods:
            endpoint = _Endpoint(self, method, lane)
            handlers[method.name] = (
                grpc.stream_stream_rpc_method_handler(endpoint.stream)
                if method.client_streaming
                else grpc.stream_unary_rpc_method_handler(endpoint.unary)
            )
        return grpc.method_handlers_generic_handler(service.full_name, handlers)

    async def receive(self, call: Any, lane: Lane, caller: str) -> bytes:
        async with self.uploads.awaited(caller), self._turn(caller):
            lane.knock(caller)
            data = await call.read()
        if not isinstance(data, bytes):
            raise InvalidInput("request: the call ended before a whole message had come")
        return data

    @asynccontextmanager
    async def _turn(self, caller: str) -> AsyncIterator[None]:
        """An upload that outlasts its turn carries on, and no longer holds up the next."""
        turns = self._turns.setdefault(caller, asyncio.Semaphore(TURNS))
        await turns.acquire()
        with ExitStack() as turn:
            turn.callback(turns.release)
            turn.callback(asyncio.get_running_loop().call_later(TURN_SECONDS, turn.close).cancel)
            yield

    @contextmanager
    def opened(self, caller: str, headers: Mapping[str, Any]) -> Iterator[None]:
        self.security.check_token(headers.get("authorization", ""))
        is_full = self._open.total() >= MAX_OPEN
        if self._open[caller] >= MAX_OPEN_PER_CALLER or (is_full and not self.uploads.make_room_for(caller)):
            raise Overloaded(
                f"at most {MAX_OPEN_PER_CALLER} calls and streams may be open on a connection, and {MAX_OPEN} in all"
            )
        self._open[caller] += 1
        try:
            yield
        finally:
            self._open -= Counter([caller])


class _Endpoint:
    def __init__(self, dispatcher: Dispatcher, method: MethodDescriptor, lane: Lane) -> None:
        self._dispatcher, self._lane, self._name = dispatcher, lane, method.name
        self._service, self._request_type = method.containing_service.full_name, GetMessageClass(method.input_type)
        self._metrics = metrics.OfMethod(method.containing_service.name, method.name)

    async def unary(self, _: object, call: Any) -> bytes:
        headers, caller = dict(call.invocation_metadata() or ()), call.peer()
        context = _context(call, headers, _request_id(call, headers))
        async with _Outcome(self._metrics, call, context, caller):
            with self._dispatcher.opened(caller, headers):
                async with asyncio.timeout(context.deadline.remaining()):
                    body = [await self._dispatcher.receive(call, self._lane, caller)]
                metrics.DROPPED_FRAMES.inc(_number(headers, FRAMES_DROPPED) or 0)
                return await self._answer(body, context, caller)

    async def stream(self, _: object, call: Any) -> None:
        headers, caller = dict(call.invocation_metadata() or ()), call.peer()
        request_id = _request_id(call, headers)
        with ExitStack() as stack:
            async with _Outcome(self._metrics, call, Context(request_id=request_id), caller, quiet=True):
                stack.enter_context(self._dispatcher.opened(caller, headers))
            while body := await self._next_body(call, request_id, caller):
                context = _context(call, {}, request_id)
                async with _Outcome(self._metrics, call, context, caller):
                    self._lane.knock(caller)
                    await call.write(await self._answer(body, context, caller))

    async def _next_body(self, call: Any, request_id: str, caller: str) -> list[bytes]:
        """Empty at the stream's end."""
        try:
            async with self._dispatcher.uploads.awaited(caller):
                data = await call.read()
        except Overloaded:
            async with _Outcome(self._metrics, call, Context(request_id=request_id), caller):
                raise
        return [data] if isinstance(data, bytes) else []

    async def _answer(self, body: list[bytes], context: Context, caller: str) -> bytes:
        """`body` is emptied, since an error's traceback would keep the frame until the next garbage collection."""
        size, work = len(body[0]), partial(self._work, body, context, time.perf_counter())
        try:
            with self._metrics.pending.track_inprogress():
                return await asyncio.wrap_future(self._lane.submit(caller, work, size))
        finally:
            body[0] = b""

    def _work(self, body: list[bytes], context: Context, queued: float) -> bytes:
        self._metrics.queue_seconds.observe(time.perf_counter() - queued)
        context.deadline.remaining()
        try:
            with self._metrics.compute_seconds.time():
                method = self._dispatcher.current(self._service).methods[self._name]
                return method(parse(self._request_type, body[0]), context).SerializeToString()
        except GraspdError as error:
            without_traceback = type(error)(str(error))
        raise without_traceback


class _Outcome:
    """Counts and logs how a request ends, and gives an error its status. `quiet` leaves out a success."""

    def __init__(self, counts: metrics.OfMethod, call: Any, context: Context, caller: str, quiet: bool = False) -> None:
        self._counts, self._call, self._context, self._caller, self._quiet = counts, call, context, caller, quiet

    async def __aenter__(self) -> None:
        pass

    async def __aexit__(self, _: object, error: BaseException | None, __: object) -> None:
        if self._quiet and error is None:
            return
        status, details = self._status_of(error)
        seconds, failed = self._context.deadline.elapsed(), status is grpc.StatusCode.INTERNAL
        self._counts.ended(status.name, seconds)
        fields = {"request_id": self._context.request_id, "method": self._counts.name, "code": status.name}
        fields |= {"peer": self._caller, "seconds": round(seconds, 5)}  # type: ignore[dict-item]
        log.log(
            logging.ERROR if failed else logging.INFO,
            "%s",
            details[:MAX_DETAILS] or "answered",
            exc_info=error if failed else None,
            extra={"fields": fields},
        )
        if error is not None:
            self._context.deadline.cancel()
        if isinstance(error, Exception):
            await self._call.abort(status, details[:MAX_DETAILS])

    def _status_of(self, error: BaseException | None) -> tuple[grpc.StatusCode, str]:
        if error is None:
            return grpc.StatusCode.OK, ""
        if isinstance(error, GraspdError) and type(error) in STATUS_OF:
            return STATUS_OF[type(error)], str(error)
        if isinstance(error, asyncio.CancelledError | TimeoutError | grpc.aio.BaseError):
            left = self._call.time_remaining()
            if isinstance(error, TimeoutError) or (left is not None and left < LATE):
                return STATUS_OF[DeadlineExceeded], "the deadline passed"
            return grpc.StatusCode.CANCELLED, "the caller has gone"
        return (
            grpc.StatusCode.INTERNAL,
            f"internal error; the server's log has the cause, under {self._context.request_id}",
        )


def _request_id(call: Any, headers: Mapping[str, Any]) -> str:
    given = headers.get(REQUEST_ID, "")
    request_id = given if _ID.fullmatch(given) else secrets.token_hex(8)
    call.set_trailing_metadata(((REQUEST_ID, request_id),))
    return request_id


def _context(call: Any, headers: Mapping[str, Any], request_id: str) -> Context:
    seconds = call.time_remaining()
    return Context(Deadline(LONGEST_CALL if seconds is None else seconds), request_id, _number(headers, FRAME_AGE))


def _number(headers: Mapping[str, Any], name: str) -> float | None:
    return float(headers[name]) if _NUMBER.fullmatch(headers.get(name, "")) else None
