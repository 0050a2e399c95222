"""gRPC settings, and the mapping between status codes and errors. Both ends share them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import grpc

from graspd.errors import (
    DeadlineExceeded,
    GraspdError,
    InvalidInput,
    Overloaded,
    ServerError,
    Unauthenticated,
    Unavailable,
)
from graspd.rpc.credentials import Credentials, is_loopback

GATEWAY = "graspd.v1.GatewayService"
REQUEST_ID, FRAME_AGE, FRAMES_DROPPED = "x-request-id", "graspd-frame-age", "graspd-frames-dropped"
Metadata = tuple[tuple[str, str], ...]
MAX_MESSAGE_BYTES = 160 << 20  # The largest frame, with colour and labels. gRPC's own 4 MiB is under one 720p frame.
MESSAGE_LIMITS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.max_send_message_length", MAX_MESSAGE_BYTES),
]

STATUS_OF: dict[type[GraspdError], grpc.StatusCode] = {
    InvalidInput: grpc.StatusCode.INVALID_ARGUMENT,
    Unauthenticated: grpc.StatusCode.UNAUTHENTICATED,
    Unavailable: grpc.StatusCode.UNAVAILABLE,
    Overloaded: grpc.StatusCode.RESOURCE_EXHAUSTED,
    DeadlineExceeded: grpc.StatusCode.DEADLINE_EXCEEDED,
    ServerError: grpc.StatusCode.INTERNAL,
}
_ERROR_OF = {status: error for error, status in STATUS_OF.items()} | {grpc.StatusCode.CANCELLED: Unavailable}


_HINTS = {
    "^Method not found": " It runs another service; a gateway has them all.",
    "^failed to connect.*(Socket closed|Connection reset)": "; if it uses TLS, give credentials",
}
_CHANNEL_OPTIONS = [
    *MESSAGE_LIMITS,
    # By default a restarted server can go unnoticed for two minutes, and a frozen one for a minute.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    ("grpc.dns_min_time_between_resolutions_ms", 500),
    ("grpc.keepalive_time_ms", 200),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.lb_policy_name", "round_robin"),  # Over every replica that the name resolves to.
    ("grpc.use_local_subchannel_pool", 1),  # A server shares itself out by connection.
    ("grpc.enable_http_proxy", 0),  # A web proxy set in the environment must not be sent camera frames.
]
# Milliseconds of silence before a server counts as frozen. On a slow link, a ping waits behind the frame.
NEAR_PATIENCE, FAR_PATIENCE = 1000, 10_000
# Despite its name, the last is the time allowed for connecting.
_PATIENCES = ("grpc.keepalive_timeout_ms", "grpc.http2.ping_timeout_ms", "grpc.min_reconnect_backoff_ms")


def open_channel(address: str, credentials: Credentials | None = None, near: bool = False) -> grpc.Channel:
    patience = NEAR_PATIENCE if near or is_loopback(address.rpartition(":")[0]) else FAR_PATIENCE
    options = [*_CHANNEL_OPTIONS, *((name, patience) for name in _PATIENCES)]
    if encryption := credentials and credentials.encryption_for(address):
        return grpc.secure_channel(address, encryption, options)
    return grpc.insecure_channel(address, options)


@contextmanager
def translated_errors(peer: str) -> Iterator[None]:
    """Raise a failed call as a `GraspdError` that names `peer`, unless the fault is the input's."""
    try:
        yield
    except grpc.RpcError as error:
        kind = _ERROR_OF.get(error.code(), ServerError)
        details = error.details() or ""
        hint = "".join(text for words, text in _HINTS.items() if re.search(words, details))
        raise kind(details if kind is InvalidInput else f"{peer}: {details}{hint}") from None
