"""Options and steps of the commands that listen on a port."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from graspd.rpc.credentials import read_tokens

if TYPE_CHECKING:
    from graspd_services.server.security import Security

LOOPBACK = "127.0.0.1"
_SECURITY: dict[str, Any] = {"rich_help_panel": "Security"}

Host = Annotated[str, typer.Option(help="The address to listen on.")]
LogLevel = Annotated[Literal["info", "warning", "error"], typer.Option(help="info logs every request.")]
TlsCert = Annotated[Path | None, typer.Option(metavar="PEM", help="This server's certificate.", **_SECURITY)]
TlsKey = Annotated[Path | None, typer.Option(metavar="PEM", help="Its private key.", **_SECURITY)]
ClientCa = Annotated[Path | None, typer.Option(metavar="PEM", help="Callers need its signature.", **_SECURITY)]
TokenFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Bearer tokens, one a line.", **_SECURITY)]
Insecure = Annotated[bool, typer.Option("--insecure", help="Listen on a network without those.", **_SECURITY)]


def security_for(
    host: str, certificate: TlsCert, key: TlsKey, client_ca: ClientCa, token_file: TokenFile, insecure: bool
) -> Security:
    from graspd_services.server.security import Security

    security = Security(certificate, key, client_ca, read_tokens(token_file) if token_file else ())
    if not insecure:
        security.check_host(host)
    return security


def start_logging(service: str, level: str) -> None:
    from graspd_services.server.logs import JsonLines

    logging.basicConfig(level=level.upper(), format="%(message)s", handlers=[JsonLines(service)])
