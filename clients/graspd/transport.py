"""gRPC settings, and the mapping between status codes and errors. Both ends share them."""

from collections.abc import Iterator
from contextlib import contextmanager

import grpc

from graspd.errors import DeadlineExceeded, GraspdError, InvalidInput, Overloaded, ServerError, Unavailable

GATEWAY = "graspd.v1.GatewayService"
MAX_MESSAGE_BYTES = 160 << 20  # The largest frame, with colour and labels. gRPC's own 4 MiB is under one 720p frame.
MESSAGE_LIMITS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.max_send_message_length", MAX_MESSAGE_BYTES),
]

STATUS_OF: dict[type[GraspdError], grpc.StatusCode] = {
    InvalidInput: grpc.StatusCode.INVALID_ARGUMENT,
    Unavailable: grpc.StatusCode.UNAVAILABLE,
    Overloaded: grpc.StatusCode.RESOURCE_EXHAUSTED,
    DeadlineExceeded: grpc.StatusCode.DEADLINE_EXCEEDED,
    ServerError: grpc.StatusCode.INTERNAL,
}
_ERROR_OF = {status: error for error, status in STATUS_OF.items()} | {grpc.StatusCode.CANCELLED: Unavailable}


def open_channel(address: str) -> grpc.Channel:
    options = [
        *MESSAGE_LIMITS,
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 1000),  # By default a restarted server can go unnoticed for two minutes.
        ("grpc.enable_http_proxy", 0),  # A web proxy set in the environment must not be sent camera frames.
    ]
    return grpc.insecure_channel(address, options)


@contextmanager
def translated_errors(peer: str) -> Iterator[None]:
    """Raise a failed call as a `GraspdError` that names `peer`, unless the fault is the input's."""
    try:
        yield
    except grpc.RpcError as error:
        kind = _ERROR_OF.get(error.code(), ServerError)
        raise kind(error.details() if kind is InvalidInput else f"{peer}: {error.details()}") from None
