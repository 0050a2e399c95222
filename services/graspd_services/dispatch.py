"""From calls on the event loop to blocking methods on worker threads: limits, errors and metrics, in one place."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

from graspd.errors import GraspdError, InvalidInput, Overloaded
from graspd.transport import STATUS_OF
from graspd_services import metrics
from graspd_services.service import Deadline, Method, Service

MAX_PENDING = 64
log = logging.getLogger("graspd")


class Workers:
    """A thread pool whose queue is bounded. The kernels and ONNX Runtime release the GIL."""

    def __init__(self, threads: int) -> None:
        self.pool = ThreadPoolExecutor(threads, "graspd-worker")
        self.pending = 0

    def handler_for(self, service: Service) -> grpc.GenericRpcHandler:
        # No deserialiser is given: gRPC would answer bytes that do not parse with INTERNAL.
        handlers: dict[str, Any] = {}
        for descriptor in service.descriptor.methods:
            endpoint = _Endpoint(self, descriptor, service.methods[descriptor.name])
            handlers[descriptor.name] = (
                grpc.stream_stream_rpc_method_handler(endpoint.stream)
                if descriptor.client_streaming
                else grpc.unary_unary_rpc_method_handler(endpoint.answer)
            )
        return grpc.method_handlers_generic_handler(service.descriptor.full_name, handlers)


class _Endpoint:
    def __init__(self, workers: Workers, descriptor: MethodDescriptor, method: Method) -> None:
        self.workers, self.method, self.request_type = workers, method, GetMessageClass(descriptor.input_type)
        self.labels = descriptor.containing_service.name, descriptor.name
        # A labelled series is absent until it is first named.
        self.request_seconds = metrics.REQUEST_SECONDS.labels(*self.labels)
        self.queue_seconds = metrics.QUEUE_SECONDS.labels(*self.labels)
        metrics.REQUESTS.labels(*self.labels, grpc.StatusCode.OK.name)

    async def stream(self, requests: AsyncIterator[bytes], context: Any) -> AsyncIterator[bytes]:
        async for request in requests:
            yield await self.answer(request, context)

    async def answer(self, request: bytes, context: grpc.aio.ServicerContext[bytes, bytes]) -> bytes:
        arrived, status = time.perf_counter(), grpc.StatusCode.CANCELLED
        self.workers.pending += 1
        try:
            if self.workers.pending > MAX_PENDING:
                raise Overloaded(f"{MAX_PENDING} requests are already waiting")
            deadline = Deadline(context.time_remaining())
            response = await asyncio.get_running_loop().run_in_executor(
                self.workers.pool, self._work, request, deadline, arrived
            )
            status = grpc.StatusCode.OK
            return response
        except GraspdError as error:
            status, details = STATUS_OF[type(error)], str(error)
        except Exception:
            log.exception("%s.%s failed", *self.labels)
            status, details = grpc.StatusCode.INTERNAL, "internal error; the server's log has the cause"
        finally:
            self.workers.pending -= 1
            self.request_seconds.observe(time.perf_counter() - arrived)
            metrics.REQUESTS.labels(*self.labels, status.name).inc()
        await context.abort(status, details)

    def _work(self, data: bytes, deadline: Deadline, arrived: float) -> bytes:
        self.queue_seconds.observe(time.perf_counter() - arrived)
        deadline.remaining()
        try:
            request = self.request_type.FromString(data)
        except DecodeError:
            raise InvalidInput(
                f"request: the bytes are not a whole {self.request_type.__name__}; are they truncated?"
            ) from None
        return self.method(request, deadline).SerializeToString()
