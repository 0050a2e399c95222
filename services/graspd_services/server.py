"""Running services: gRPC with health and reflection, and Prometheus beside it, until SIGINT or SIGTERM."""

import asyncio
import signal
from collections.abc import Sequence

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from prometheus_client import start_http_server

from graspd.errors import InvalidInput
from graspd.transport import MESSAGE_LIMITS
from graspd_services.dispatch import Workers
from graspd_services.service import Service

GRACE_SECONDS = 5
READY = "graspd is serving on"


async def serve(services: Sequence[Service], host: str, port: int, metrics_port: int, threads: int) -> None:
    """Port 0 takes any free port. One line on standard output gives both once requests are accepted."""
    # With gRPC's default, a second server would bind the same port silently and take half the traffic.
    server = grpc.aio.server(options=[*MESSAGE_LIMITS, ("grpc.so_reuseport", 0)])
    workers, checker = Workers(threads), health.aio.HealthServicer()
    server.add_generic_rpc_handlers([workers.handler_for(service) for service in services])
    health_pb2_grpc.add_HealthServicer_to_server(checker, server)
    names = [service.descriptor.full_name for service in services]
    reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    for name in names:
        await checker.set(name, health_pb2.HealthCheckResponse.SERVING)
    where = f"[{host}]" if ":" in host else host
    try:
        port = server.add_insecure_port(f"{where}:{port}")
    except RuntimeError:
        raise InvalidInput(f"--port: cannot listen on {where}:{port}; is it in use?") from None
    try:
        metrics_port = start_http_server(metrics_port, host)[0].server_port
    except OSError as error:
        raise InvalidInput(f"--metrics-port: cannot listen on {where}:{metrics_port}: {error.strerror}") from None
    stopping, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopping.set))
    await server.start()
    print(f"{READY} {where}:{port} with metrics at http://{where}:{metrics_port}/metrics", flush=True)
    await stopping.wait()
    await checker.enter_graceful_shutdown()
    await server.stop(GRACE_SECONDS)
    workers.pool.shutdown(cancel_futures=True)
