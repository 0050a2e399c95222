"""Who may call a server, and whether others can listen."""

import hmac
import ssl
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import grpc

from graspd.errors import InvalidInput, Unauthenticated
from graspd.rpc.credentials import is_loopback, read_pem


@dataclass(frozen=True)
class Security:
    certificate: Path | None = None
    key: Path | None = None
    client_ca: Path | None = None
    tokens: Sequence[str] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if bool(self.certificate) != bool(self.key) or (self.client_ca and not self.key):
            raise InvalidInput("--tls-cert, --tls-key: expected both, and --client-ca only with them")
        if self.encryption():
            try:  # gRPC would say only that it cannot listen.
                self.tls_context()
            except ssl.SSLError as error:
                raise InvalidInput(f"--tls-key: it is not the key of {self.certificate}: {error.reason}") from None

    def check_host(self, host: str) -> None:
        if not (is_loopback(host) or (self.key and (self.client_ca or self.tokens))):
            raise InvalidInput(
                f"--host: listening on {host} needs --tls-cert and --tls-key, with --client-ca or --token-file; "
                "or --insecure, on a network where everyone may see the frames and move the arm"
            )

    def encryption(self) -> grpc.ServerCredentials | None:
        key, chain = read_pem(self.key, "PRIVATE KEY"), read_pem(self.certificate, "CERTIFICATE")
        if not (key and chain):
            return None
        return grpc.ssl_server_credentials(
            [(key, chain)], read_pem(self.client_ca, "CERTIFICATE"), bool(self.client_ca)
        )

    def tls_context(self) -> ssl.SSLContext | None:
        """`encryption`, for the standard library's sockets."""
        if not (self.certificate and self.key):
            return None
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate, self.key)
        if authority := read_pem(self.client_ca, "CERTIFICATE"):
            try:
                context.load_verify_locations(cadata=authority.decode("ascii", "ignore"))
            except ssl.SSLError:
                raise InvalidInput(f"--client-ca: {self.client_ca} holds no certificate that can be read") from None
            context.verify_mode = ssl.CERT_REQUIRED
        return context

    def check_token(self, authorization: str) -> None:
        scheme, _, given = authorization.partition(" ")
        known = any(hmac.compare_digest(given.encode(), token.encode()) for token in self.tokens)
        if self.tokens and not (known and scheme.lower() == "bearer"):
            raise Unauthenticated("authorization: expected Bearer and one of this server's tokens")
