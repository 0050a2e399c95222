import logging
import os
import signal
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from graspd import InvalidInput
from graspd.picking import MAX_AGE
from graspd.values.options import PlanOptions
from graspd_cli.cell import Cell
from graspd_cli.common import (
    CameraFile,
    Models,
    Server,
    open_planner,
    starting_up,
)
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
from graspd_cli.sources import Source

if TYPE_CHECKING:
    from graspd.files import Calibration

READY = "graspd station is serving on"


def station(
    origin: Source,
    cell: Cell,
    http_port: Annotated[int, typer.Option(min=0, max=65535, help="For JSON; 0 takes any free port.")] = 8750,
    tcp_port: Annotated[int, typer.Option(min=0, max=65535, help="For lines of text; 0 takes any free port.")] = 8751,
    options: Annotated[str, typer.Option(metavar="JSON", help="Any other options, in the form of a pick's.")] = "{}",
    max_age: Annotated[
        float, typer.Option(metavar="SECONDS", help="How long a frame's grasps are handed out for.")
    ] = MAX_AGE,
    latency: Annotated[float, typer.Option(metavar="SECONDS", help="How much older a frame may be than it says.")] = 0,
    server: Server = None,
    models: Models = None,
    log_level: LogLevel = "info",
    host: Host = LOOPBACK,
    tls_cert: TlsCert = None,
    tls_key: TlsKey = None,
    client_ca: ClientCa = None,
    token_file: TokenFile = None,
    insecure: Insecure = False,
) -> None:
    """Own a camera, and tell a robot controller or a PLC what to pick next, over HTTP or one line of TCP."""
    security = security_for(host, tls_cert, tls_key, client_ca, token_file, insecure)
    described = cell.options()

    from rich.console import Console

    from graspd_services.server.allocator import keep_freed_memory
    from graspd_tools.station.core import Station, check_workspace
    from graspd_tools.station.frames import LiveFrames, SavedFrames
    from graspd_tools.station.listening import Listener, bind
    from graspd_tools.station.options import narrowed, read_options
    from graspd_tools.station.parsing import json_object

    more = read_options(json_object(os.fsencode(options), "--options"))
    own = PlanOptions.of(narrowed(PlanOptions.of(described), more))
    check_workspace(own)
    if origin.kind == "realsense" and origin.camera is None:  # It may not be plugged in yet, for a frame to show this.
        raise InvalidInput("--camera: a station needs the camera's pose; graspd calibrate finds it")
    wrist = _on_wrist(origin.camera)
    with ExitStack() as stack:
        eye = stack.enter_context(origin.opened(mount=wrist is None))
        frames = LiveFrames(eye, latency) if origin.is_live else SavedFrames(eye)
        keep_freed_memory(32)
        with starting_up(), Console(stderr=True).status("Loading. The first start after an install compiles kernels."):
            opened = Station(frames, stack.enter_context(open_planner(server, models)), own, wrist, max_age)
            trouble = opened.rehearse()
        # Only now, since a controller takes an open port for a station that is ready.
        http = stack.enter_context(bind(host, http_port, "--http-port"))
        tcp = stack.enter_context(bind(host, tcp_port, "--tcp-port"))
        start_logging("station", log_level)
        if trouble:
            logging.warning("%s; each question will try again", trouble)
        if not origin.is_live:
            logging.warning("source: saved frames show the past; let no real arm move on these answers")
        listener = Listener(opened, http, tcp, security)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, listener.stop)
        print(f"{READY} {listener.http_url} and {listener.tcp_url}", flush=True)
        listener.run()


def _on_wrist(camera: CameraFile) -> Calibration | None:
    from graspd.files import read_calibration

    calibration = read_calibration(camera) if camera else None
    return calibration if calibration and calibration.flange_from_camera is not None else None
