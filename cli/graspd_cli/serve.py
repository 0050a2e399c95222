from functools import partial
from typing import Annotated, Any, Literal

import typer

from graspd import Credentials, InvalidInput
from graspd_cli.common import CORES, Models, starting_up
from graspd_cli.listening import (
    LOOPBACK,
    ClientCa,
    Host,
    Insecure,
    LogLevel,
    TlsCert,
    TlsKey,
    TokenFile,
    security_for,
    start_logging,
)
from graspd_services.servicers import NAMES, STAGES

MAX_WORKERS = 8  # Beyond this the GIL limits throughput; run more servers.
_LOAD: dict[str, Any] = {"rich_help_panel": "Load"}
Stage = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Where it runs.", rich_help_panel="For the gateway")]


def serve(
    service: Annotated[str, typer.Argument(help=f"all, gateway, {', '.join(NAMES)}.")] = "all",
    host: Host = LOOPBACK,
    port: Annotated[int, typer.Option(min=0, max=65535, help="For gRPC; 0 takes any free port.")] = 50051,
    metrics_host: Annotated[
        str | None, typer.Option(help="For Prometheus: loopback, or --host with --insecure.")
    ] = None,
    metrics_port: Annotated[int, typer.Option(min=0, max=65535, help="For Prometheus; 0 takes any free port.")] = 9464,
    models: Models = None,
    device: Annotated[Literal["cpu", "cuda"], typer.Option(envvar="GRASPD_DEVICE", help="Where networks run.")] = "cpu",
    log_level: LogLevel = "info",
    detection: Stage = None,
    shape: Stage = None,
    grasp: Stage = None,
    embedding: Stage = None,
    goal: Stage = None,
    tls_cert: TlsCert = None,
    tls_key: TlsKey = None,
    client_ca: ClientCa = None,
    token_file: TokenFile = None,
    insecure: Insecure = False,
    workers: Annotated[int | None, typer.Option(min=1, max=256, help="Requests worked on at once.", **_LOAD)] = None,
    queue: Annotated[
        int | None, typer.Option(min=1, max=256, help="Requests that wait under lasting load.", **_LOAD)
    ] = None,
    reconnect_after: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", min=1, max=86_400, help="So that callers find new replicas.", **_LOAD),
    ] = None,
) -> None:
    """Run the gateway and every service in one process, or one service alone."""
    given = {"detection": detection, "shape": shape, "grasp": grasp, "embedding": embedding, "goal": goal}
    addresses, forwards = {name: address for name, address in given.items() if address}, service == "gateway"
    if service not in ("all", "gateway", *NAMES):
        raise InvalidInput(f'no service "{service}"; known: all, gateway, {", ".join(NAMES)}')
    if forwards and (not addresses.keys() >= set(STAGES) or models):
        raise InvalidInput("serve gateway takes --detection, --shape and --grasp, and no --models")
    if addresses and not forwards:
        raise InvalidInput(f"--{next(iter(addresses))}: only graspd serve gateway calls other services")

    security = security_for(host, tls_cert, tls_key, client_ca, token_file, insecure)

    import asyncio
    import logging

    from graspd_services import assembly
    from graspd_services.server import listening
    from graspd_services.server.allocator import keep_freed_memory, restart_if_compiled
    from graspd_services.server.swapping import Serving

    start_logging(service, log_level)
    logging.info("Loading. The first start after an install compiles kernels for up to a minute.")
    cores = min(CORES, MAX_WORKERS)
    keep_freed_memory(*((32, 1) if cores == 1 else (16, 4 * cores)))
    with starting_up(), restart_if_compiled():
        if forwards:
            serving = Serving(lambda _: assembly.gateway_alone(addresses, Credentials.from_environment()), None)
        else:
            from graspd_models.runtime import sessions

            sessions.use(device)
            serving = Serving(
                assembly.everything if service == "all" else partial(assembly.one_service, service), models
            )
    # Threads that wait on a peer or a GPU leave their core free.
    workers = workers or (max(2 * cores, 4) if forwards or device == "cuda" else cores)
    queue = queue or (max(workers // 2, 1) if forwards else 2 * workers)
    metrics_host = metrics_host or (host if insecure else LOOPBACK)
    settings = listening.Settings(
        host, port, metrics_host, metrics_port, security, workers, queue, forwards, reconnect_after
    )
    asyncio.run(listening.serve(serving, settings))
