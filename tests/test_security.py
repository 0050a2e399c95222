"""TLS, mutual TLS and tokens, on real servers."""

import grpc
import pytest
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc

from graspd import Client, Credentials, InvalidInput, Unauthenticated, Unavailable
from graspd.rpc.credentials import read_tokens
from graspd_services.process import running_server
from staging import graspd, save_frame

TOKEN = "a-token-for-these-tests"


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    for prefix in ("", "other-"):
        authority = trustme.CA()
        leaf = authority.issue_cert("127.0.0.1")
        for name, blob in {
            "ca": authority.cert_pem,
            "cert": leaf.cert_chain_pems[0],
            "key": leaf.private_key_pem,
        }.items():
            blob.write_to_path(folder / f"{prefix}{name}")
    (folder / "tokens").write_text(f"{TOKEN}\n\nanother-that-is-being-retired\n")
    return folder


def tls(keys):
    return f"--tls-cert={keys / 'cert'}", f"--tls-key={keys / 'key'}"


@pytest.fixture(scope="module")
def guarded(server, keys):
    with running_server(*tls(keys), f"--client-ca={keys / 'ca'}", f"--token-file={keys / 'tokens'}") as running:
        yield running


def test_only_a_known_certificate_with_a_known_token_is_served(guarded, keys, frame):
    ours = keys / "ca", keys / "cert", keys / "key"
    with Client(guarded.address, credentials=Credentials(*ours, TOKEN)) as client:
        assert client.plan(frame).grasps
    for credentials, error in [
        (None, Unavailable),
        (Credentials(keys / "ca", token=TOKEN), Unavailable),
        (Credentials(keys / "other-ca", *ours[1:], TOKEN), Unavailable),
        (Credentials(keys / "ca", keys / "other-cert", keys / "other-key", TOKEN), Unavailable),
        (Credentials(*ours), Unauthenticated),
        (Credentials(*ours, TOKEN + "x"), Unauthenticated),
    ]:
        with Client(guarded.address, credentials=credentials) as client, pytest.raises(error):
            client.plan(frame)


def test_a_stream_needs_the_token_and_the_health_check_does_not(guarded, keys):
    with Client(guarded.address, credentials=Credentials(keys / "ca", keys / "cert", keys / "key")) as client:
        stream = client.channel.stream_stream("/graspd.v1.GatewayService/PlanStream")(iter([b""]), 10)
        assert stream.code() == grpc.StatusCode.UNAUTHENTICATED
        health = health_pb2_grpc.HealthStub(client.channel).Check(health_pb2.HealthCheckRequest(), timeout=10)
        assert health.status == health.SERVING


def test_commands_and_gateways_take_credentials_from_the_environment(guarded, keys, frame, tmp_path, monkeypatch):
    for name, file in {"TLS_CA": "ca", "TLS_CERT": "cert", "TLS_KEY": "key", "TOKEN_FILE": "tokens"}.items():
        monkeypatch.setenv(f"GRASPD_{name}", str(keys / file))
    depth, camera, _ = save_frame(frame, tmp_path)
    assert graspd("plan", depth, "--camera", camera, "--server", guarded.address).stdout.startswith("Grasps")
    stages = [f"--{name}={guarded.address}" for name in ("detection", "shape", "grasp")]
    with running_server("gateway", *stages) as gateway, Client(gateway.address) as client:
        assert client.plan(frame).grasps


def test_a_network_needs_encryption_and_authentication_or_the_flag(keys):
    for given in ((), tls(keys), (f"--token-file={keys / 'tokens'}",)):
        result = graspd("serve", "goal", "--host", "0.0.0.0", "--port", 0, *given)
        assert result.returncode == 1
        assert "or --insecure" in result.stderr


def test_a_key_that_is_not_the_certificates_is_named(keys):
    assert "not the key of" in graspd("serve", "--tls-cert", keys / "cert", "--tls-key", keys / "other-key").stderr


def test_a_token_is_sent_in_the_clear_only_on_loopback_and_never_printed():
    credentials = Credentials(token=TOKEN)
    assert [bool(credentials.encryption_for(f"{host}:1")) for host in ("127.0.0.1", "[::1]", "cell")] == [0, 0, 1]
    assert TOKEN not in repr(credentials)


def test_a_token_file_from_windows_is_read_and_an_empty_one_opens_nothing(tmp_path):
    (path := tmp_path / "tokens").write_bytes(f"\ufeff{TOKEN} \r\n".encode())
    assert read_tokens(path) == [TOKEN]
    path.write_text("\n")
    with pytest.raises(InvalidInput, match="a token is"):
        read_tokens(path)
