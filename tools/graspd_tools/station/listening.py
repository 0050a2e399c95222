"""Serving a station on its two ports."""

import asyncio
import os
import socket
import ssl
from contextlib import closing
from typing import Any

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from graspd import InvalidInput
from graspd.rpc.credentials import is_loopback
from graspd_services.server.listening import GRACE_SECONDS, address_of
from graspd_services.server.security import Security
from graspd_tools.station.connections import Connections
from graspd_tools.station.core import Station
from graspd_tools.station.desk import Desk
from graspd_tools.station.lines import LINE_SECONDS, Lines
from graspd_tools.station.web import Web

MAX_HEADERS = 16 << 10  # Bytes.


def bind(host: str, port: int, option: str) -> socket.socket:
    """Port 0 takes any free port."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise InvalidInput(f"{option}: cannot listen on {address_of(host, port)}: {cause}") from None
    # Connections inherit it. Without it, an answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Listener:
    def __init__(self, station: Station, http: socket.socket, tcp: socket.socket, security: Security) -> None:
        self._desk, self._http, self._tcp, self._tls = Desk(station), http, tcp, security.tls_context()
        self._lines = Lines(self._desk, security)
        self._web = _web_server(Web(self._desk, security, is_loopback(http.getsockname()[0])), self._tls)
        self.http_url = _url("https" if self._tls else "http", http)
        self.tcp_url = _url("tls" if self._tls else "tcp", tcp)

    def run(self) -> None:
        """Until `stop`. Questions over HTTP that were accepted by then are still answered."""
        with closing(self._desk):
            asyncio.run(self._serve())

    def stop(self, *_: object) -> None:
        """From any thread, or as a signal's handler."""
        self._web.should_exit = True

    async def _serve(self) -> None:
        tls: dict[str, Any] = {"ssl": self._tls, "ssl_handshake_timeout": LINE_SECONDS} if self._tls else {}
        with closing(await asyncio.start_server(self._lines.serve, sock=self._tcp, **tls)):
            await self._web.serve([self._http])


def _url(scheme: str, listener: socket.socket) -> str:
    return f"{scheme}://{address_of(*listener.getsockname()[:2])}"


def _web_server(web: Web, tls: ssl.SSLContext | None) -> uvicorn.Server:
    connections = Connections()

    class Limited(H11Protocol):
        """uvicorn's own limit counts connections that never send a request, and then refuses everyone."""

        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            connections.admit(transport, self._is_answering)

        def connection_lost(self, exc: Exception | None) -> None:
            connections.forget(self.transport)
            super().connection_lost(exc)

        def _is_answering(self) -> bool:
            return bool(self.cycle and not self.cycle.more_body and not self.cycle.response_complete)

    config = uvicorn.Config(
        web.app,
        http=Limited,
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        h11_max_incomplete_event_size=MAX_HEADERS,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    config.load()
    config.ssl = tls  # The same context as the other port's.
    return uvicorn.Server(config)
