"""gRPC's own services, health and reflection. They need no token, so their uploads must be watched as ours are."""

from collections.abc import AsyncIterator
from typing import Any

import grpc

from graspd.errors import Overloaded
from graspd_services.server.uploads import Uploads


class WatchedUploads(grpc.aio.ServerInterceptor):
    """Takes each of their calls as a stream, since gRPC receives a unary call's body before any code of ours runs."""

    def __init__(self, uploads: Uploads) -> None:
        self._uploads = uploads

    async def intercept_service(self, continuation: Any, details: Any) -> Any:
        handler = await continuation(details)
        if handler is None or not details.method.startswith("/grpc."):
            return handler

        async def one_request(_: object, call: Any) -> Any:
            async for request in self._requests(call):
                return await (handler.unary_unary or handler.unary_stream)(request, call)
            await call.abort(grpc.StatusCode.INVALID_ARGUMENT, "the call ended before a whole message had come")

        async def many_requests(_: object, call: Any) -> None:
            async for response in handler.stream_stream(self._requests(call), call):
                await call.write(response)

        answer = many_requests if handler.request_streaming else one_request
        codecs = handler.request_deserializer, handler.response_serializer
        if handler.response_streaming:
            return grpc.stream_stream_rpc_method_handler(answer, *codecs)
        return grpc.stream_unary_rpc_method_handler(answer, *codecs)

    async def _requests(self, call: Any) -> AsyncIterator[Any]:
        while True:
            try:
                async with self._uploads.awaited(call.peer()):
                    request = await call.read()
            except Overloaded as error:
                await call.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, str(error))
            if request is grpc.aio.EOF:
                return
            yield request
