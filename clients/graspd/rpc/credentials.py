"""What a client shows a server, and trusts it by."""

import os
import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path
from typing import Self

import grpc

from graspd.errors import InvalidInput

MIN_TOKEN, MAX_TOKEN = 16, 4096
_TOKEN = re.compile(rf"[A-Za-z0-9._~+/=-]{{{MIN_TOKEN},{MAX_TOKEN}}}")


@dataclass(frozen=True)
class Credentials:
    """Paths of PEM files, and a bearer token. With no `ca`, the server's certificate must be a public one."""

    ca: Path | str | None = None
    certificate: Path | str | None = None
    key: Path | str | None = None
    token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if bool(self.certificate) != bool(self.key):
            raise InvalidInput("certificate, key: expected both or neither")
        if self.token is not None:
            checked_token(self.token, "token")

    @classmethod
    def from_environment(cls) -> Self | None:
        names = ("TLS_CA", "TLS_CERT", "TLS_KEY", "TOKEN_FILE")
        ca, certificate, key, tokens = given = [os.environ.get(f"GRASPD_{name}") or None for name in names]
        return cls(ca, certificate, key, tokens and read_tokens(Path(tokens))[0]) if any(given) else None

    def encryption_for(self, address: str) -> grpc.ChannelCredentials | None:
        """A token never leaves this machine in the clear."""
        if not (self.ca or self.key) and is_loopback(address.rpartition(":")[0]):
            return None
        return grpc.ssl_channel_credentials(
            read_pem(self.ca, "CERTIFICATE"),
            read_pem(self.key, "PRIVATE KEY"),
            read_pem(self.certificate, "CERTIFICATE"),
        )


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def read_pem(path: Path | str | None, kind: str) -> bytes | None:
    if path is None:
        return None
    if f"{kind}-----" not in (text := _read(Path(path))) or "ENCRYPTED" in text:
        raise InvalidInput(f"{path}: expected a PEM {kind.lower()}, with no passphrase")
    return "\n".join(line.strip() for line in text.splitlines()).encode() + b"\n"


def read_tokens(path: Path) -> list[str]:
    """One on each line."""
    lines = [line.strip() for line in _read(path).splitlines()]
    return [checked_token(line, str(path)) for line in [line for line in lines if line] or [""]]


def checked_token(token: str, name: str) -> str:
    if not (isinstance(token, str) and _TOKEN.fullmatch(token)):
        raise InvalidInput(
            f"{name}: a token is {MIN_TOKEN} to {MAX_TOKEN} letters, digits and ._~+/=-, "
            "such as openssl rand -hex 32 gives"
        )
    return token


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise InvalidInput(f"{path}: {error.strerror}") from None
    except UnicodeError:
        raise InvalidInput(f"{path}: expected UTF-8 text") from None
