"""The page's web server."""

from contextlib import redirect_stdout
from io import StringIO
from typing import Any

import viser
import websockets.asyncio.server

from graspd.errors import GraspdError

HOST = "127.0.0.1"


def own_page_only(port: int) -> viser.ViserServer:
    """Any web page may open a websocket to loopback, and viser lets it in. Only this page may see the camera.

    viser takes no list of origins, so the call that it listens with is wrapped while it starts.
    """
    library: Any = websockets.asyncio.server
    serve, guarded_ports = library.serve, []

    def guarded(handler: Any, host: str, port: int, **options: Any) -> Any:
        guarded_ports.append(port)
        return serve(handler, host, port, origins=[f"http://{name}:{port}" for name in (HOST, "localhost")], **options)

    library.serve = guarded
    try:
        with redirect_stdout(StringIO()):  # Its banner would give the address twice.
            server = viser.ViserServer(HOST, port, label="graspd", verbose=False)
    finally:
        library.serve = serve
    if not guarded_ports:
        server.stop()
        raise GraspdError(f"viser {viser.__version__} cannot be kept from other web pages; install viser 1.1")
    return server
