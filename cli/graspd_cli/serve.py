from typing import Annotated, Literal

import typer

from graspd import InvalidInput
from graspd_cli.common import CORES, Models

MAX_THREADS = 8  # Beyond this the GIL limits throughput; run more servers.
FORWARDING_THREADS = 16  # A gateway's threads mostly wait for its stages.
Stage = Annotated[str | None, typer.Option(metavar="ADDRESS", help="For the gateway: where this stage runs.")]


def serve(
    service: Annotated[
        Literal["all", "gateway", "detection", "shape", "grasp", "embedding", "goal"],
        typer.Argument(help="What to run."),
    ] = "all",
    host: Annotated[
        str, typer.Option(help="The address to listen on. Traffic is neither encrypted nor authenticated.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="For gRPC; 0 takes any free port.")] = 50051,
    metrics_port: Annotated[int, typer.Option(min=0, max=65535, help="For Prometheus; 0 takes any free port.")] = 9464,
    detection: Stage = None,
    shape: Stage = None,
    grasp: Stage = None,
    embedding: Stage = None,
    goal: Stage = None,
    models: Models = None,
) -> None:
    """Run the gateway and every stage in one process, or one service alone."""
    given = {"detection": detection, "shape": shape, "grasp": grasp, "embedding": embedding, "goal": goal}
    addresses = {stage: address for stage, address in given.items() if address}
    if service == "gateway" and (not (detection and shape and grasp) or models):
        raise InvalidInput("serve gateway takes --detection, --shape and --grasp, and no --models")
    if service != "gateway" and addresses:
        raise InvalidInput(f"--{next(iter(addresses))}: only graspd serve gateway calls other services")

    import asyncio
    import logging

    from graspd_models.memory import keep_freed_memory, restart_if_compiled
    from graspd_services import assembly, server

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    logging.info("Loading %s. The first start after an install compiles kernels for up to a minute.", service)
    keep_freed_memory(32)
    with restart_if_compiled():
        if service == "gateway":
            services, threads = assembly.gateway_alone(addresses), FORWARDING_THREADS
        else:
            services = assembly.everything(models) if service == "all" else assembly.one_stage(service, models)
            threads = min(CORES, MAX_THREADS)
    asyncio.run(server.serve(services, host, port, metrics_port, threads))
