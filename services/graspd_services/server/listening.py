"""Running services: gRPC with health and reflection, and Prometheus beside it, until SIGINT or SIGTERM."""

import asyncio
import logging
import signal
from dataclasses import dataclass
from threading import Event, Thread

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from prometheus_client import start_http_server

from graspd.errors import InvalidInput
from graspd.rpc.transport import MESSAGE_LIMITS
from graspd_services.process import READY
from graspd_services.server.dispatch import Dispatcher
from graspd_services.server.lane import Lane
from graspd_services.server.security import Security
from graspd_services.server.standard import WatchedUploads
from graspd_services.server.swapping import Serving

GRACE_SECONDS = 5
_OPTIONS = [
    *MESSAGE_LIMITS,
    ("grpc.so_reuseport", 0),  # By default a second server would bind the same port silently and take half the traffic.
    ("grpc.compression_enabled_algorithms_bitset", 1),  # None: a small message could unpack into a huge one.
    ("grpc.http2.bdp_probe", 0),  # Keeps windows small, so that a frame is not buffered until it is asked for.
    ("grpc.http2.max_frame_size", 1 << 20),
    ("grpc.http2.max_ping_strikes", 0),  # Clients ping often, to notice a frozen server.
    ("grpc.keepalive_time_ms", 30_000),  # So that a client that vanished does not keep its streams.
]


@dataclass(frozen=True)
class Settings:
    """Port 0 takes any free port."""

    host: str
    port: int
    metrics_host: str
    metrics_port: int
    security: Security
    workers: int
    queue: int
    forwards: bool
    """If so, each service has workers of its own, so that one whose peer is stuck holds up no other."""
    reconnect_after: float | None


async def serve(serving: Serving, settings: Settings) -> None:
    """One line on standard output gives both ports, once requests are accepted."""
    age = [("grpc.max_connection_age_ms", int(1000 * settings.reconnect_after))] if settings.reconnect_after else []
    dispatcher, shared = Dispatcher(serving.current, settings.security), Lane(settings.workers, settings.queue)
    server = grpc.aio.server(interceptors=[WatchedUploads(dispatcher.uploads)], options=[*_OPTIONS, *age])
    checker = health.aio.HealthServicer()
    lanes = {name: Lane(settings.workers, settings.queue) if settings.forwards else shared for name in serving.services}
    for name, lane in lanes.items():
        server.add_generic_rpc_handlers([dispatcher.handler_for(serving.current(name).descriptor, lane)])
        await checker.set(name, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checker, server)
    reflection.enable_server_reflection([*lanes, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    address, metrics_address = _listen(server, settings), _publish_metrics(settings)
    stopping, stopped, loop = asyncio.Event(), Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopping.set))
    await server.start()
    Thread(target=serving.watch, args=(stopped,), name="graspd-models").start()
    try:
        print(f"{READY} {address} with metrics at http://{metrics_address}/metrics", flush=True)
        await stopping.wait()
    finally:
        stopped.set()
    logging.getLogger("graspd").info("Draining")
    await checker.enter_graceful_shutdown()
    await server.stop(GRACE_SECONDS)
    for lane in lanes.values():
        lane.close()


def _listen(server: grpc.aio.Server, settings: Settings) -> str:
    address, encryption = address_of(settings.host, settings.port), settings.security.encryption()
    try:
        port = server.add_secure_port(address, encryption) if encryption else server.add_insecure_port(address)
    except RuntimeError:
        raise InvalidInput(f"--port: cannot listen on {address}; is it in use?") from None
    return address_of(settings.host, port)


def _publish_metrics(settings: Settings) -> str:
    host, port = settings.metrics_host, settings.metrics_port
    try:
        return address_of(host, start_http_server(port, host)[0].server_port)
    except OSError as error:
        raise InvalidInput(f"--metrics-port: cannot listen on {address_of(host, port)}: {error.strerror}") from None


def address_of(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
