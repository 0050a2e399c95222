"""Who may ask a station, and how much."""

import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, suppress
from itertools import islice

import pytest
import trustme

from graspd_services.server.security import Security
from graspd_tools.station.codes import Code
from graspd_tools.station.connections import MAX_CONNECTIONS
from graspd_tools.station.origins import Foreign, check_origin
from stations import Eye, numbers_of, serving

TOKEN = "a-token-for-these-tests"


@pytest.fixture(scope="module")
def eye(frame):
    return Eye(frame)


@pytest.fixture(scope="module")
def cell(eye, pipeline):
    with serving(eye, pipeline) as running:
        yield running


def rest_of(line):
    """All that comes before the station closes the connection."""
    with suppress(ConnectionError):
        return line.file.read()
    return b""


def test_both_ports_want_a_known_certificate_and_a_known_token(frame, pipeline, tmp_path):
    authority = trustme.CA()
    leaf = authority.issue_cert("127.0.0.1")
    for name, blob in {"cert": leaf.cert_chain_pems[0], "key": leaf.private_key_pem, "ca": authority.cert_pem}.items():
        blob.write_to_path(tmp_path / name)
    known, nameless, stranger = (ssl.create_default_context(cafile=tmp_path / "ca") for _ in range(3))
    leaf.configure_cert(known)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(stranger)
    security, bearer = Security(tmp_path / "cert", tmp_path / "key", tmp_path / "ca", [TOKEN]), f"Bearer {TOKEN}"
    with serving(eye := Eye(frame), pipeline, security) as cell:
        for tls in (None, nameless, stranger):
            with pytest.raises(OSError):
                cell.post("/pick", headers={"authorization": bearer}, tls=tls)
            with suppress(OSError), cell.connect(tls) as line:
                assert not line.send(f"token {TOKEN}\npick\n".encode()).startswith("(")
        for headers in ({}, {"authorization": bearer + "x"}):
            assert cell.post("/pick", headers=headers, tls=known).http == 401
            assert cell.post("/metrics", headers=headers, tls=known, method="GET").http == 401
        for first in ("pick", "why", f"token {TOKEN}x"):
            with cell.connect(known) as line:
                assert line.ask(f"{first}\ntoken {TOKEN}\npick")[0] == Code.DENIED
                assert not rest_of(line)
        assert eye.reads == 0
        assert cell.post("/health", tls=known, method="GET").http == 200
        assert cell.post("/pick", headers={"authorization": bearer}, tls=known).code == 1
        with cell.connect(known) as line:
            assert [line.ask(f"token {TOKEN}")[0], line.ask("pick")[0]] == [Code.DONE, 1]


def test_a_web_page_from_elsewhere_cannot_make_it_look(cell, eye):
    before, renamed = eye.reads, f"shop.example:{cell.http.port}"
    for headers in [
        {"origin": "https://shop.example", "content-type": "text/plain"},
        {"origin": "null"},
        {"origin": f"http://127.0.0.1:{cell.http.port + 1}"},
        {"origin": f"http://{renamed}", "host": renamed},
        {"host": renamed},
    ]:
        answer = cell.post("/pick", b"{}", headers)
        assert (answer.http, answer.headers["access-control-allow-origin"]) == (403, None)
    assert cell.post("/pick", method="GET").http == cell.post("/pick", method="OPTIONS").http == 405
    for opening in (b"POST / HTTP/1.1\r\nHost: here\r\n\r\n", b"\x16\x03\x01\n", b"POST /" + b"x" * 9000 + b"\n"):
        with cell.connect() as line:
            assert numbers_of(line.send(opening + b"pick\n"))[0] == Code.BAD_REQUEST
            assert not rest_of(line)
    assert eye.reads == before
    assert cell.post("/pick", headers={"origin": cell.http.geturl()}).code == 1


def test_on_a_network_a_page_is_not_trusted_for_its_name():
    check_origin({"host": "cell:8750"}, "http", on_loopback=False)
    with pytest.raises(Foreign):
        check_origin({"host": "cell:8750", "origin": "http://cell:8750"}, "http", on_loopback=False)


@pytest.mark.parametrize(
    ("body", "http", "cause"),
    [
        (b"min_score=1", 400, "expected JSON"),
        (b"\xff\xfe{", 400, "expected JSON"),
        (b"[]", 400, "expected a JSON object"),
        (b'{"seed": 1, "Seed": 2}', 400, "given twice"),
        (b'{"min_score": NaN}', 400, "min_score: holds NaN"),
        (b'{"min_score": true}', 400, "true or false"),
        (b'{"seed": ' + b"9" * 4000 + b"}", 400, "seed: expected"),
        (b'{"gripper": "hands/wsg50.toml"}', 400, "no gripper"),
        (b'{"details": true}', 400, "no option 'details'; known: gripper"),
        (b'{"\\u001b[2J\\ud800": 1}', 400, "no option '\\x1b"),
        (b'{"target": ' + b"[" * 9 + b"]" * 9 + b"}", 400, "nested over 8"),
        (b"[" * 60_000, 400, "nested over 8"),
        (b" " * 70_000, 413, "over 64 KiB"),
        ([b" " * 35_000] * 2, 413, "over 64 KiB"),
    ],
    ids=range(14),
)
def test_a_bad_body_is_refused_with_its_cause_before_the_camera_is_read(cell, eye, body, http, cause):
    before, answer = eye.reads, cell.post("/pick", body)
    assert (answer.http, answer.code, eye.reads) == (http, Code.BAD_REQUEST, before)
    assert cause in answer.body["error"]
    assert len(answer.body["error"]) <= 500


def test_a_question_that_is_cut_short_is_refused(cell, eye, monkeypatch):
    monkeypatch.setattr("graspd_tools.station.lines.LINE_SECONDS", 0.1)
    monkeypatch.setattr("graspd_tools.station.web.BODY_SECONDS", 0.1)
    before = eye.reads
    with cell.connect() as line:
        assert numbers_of(line.send(b"pick"))[0] == Code.BAD_REQUEST
    assert "did not all arrive" in cell.post("/pick", b"{", {"content-length": "2"}).body["error"]
    assert eye.reads == before


def test_idle_connections_do_not_shut_a_controller_out(cell):
    with cell.connect() as robot, ExitStack() as stack:
        assert robot.ask("pick")[0] == 1
        for port in (cell.http.port, cell.tcp.port):
            idle = [socket.create_connection(("127.0.0.1", port), 60) for _ in range(MAX_CONNECTIONS + 1)]
            stack.callback(lambda idle=idle: [each.close() for each in idle])
            with suppress(ConnectionError):
                assert idle[0].recv(1) == b""
        assert robot.ask("next")[0] == cell.post("/pick").code == 1
        with cell.connect() as newcomer:
            assert newcomer.ask("pick")[0] == 1


def test_a_full_queue_is_refused_at_once_and_the_rest_are_answered(frame, pipeline, monkeypatch):
    monkeypatch.setattr("graspd_tools.station.desk.MAX_WAITING", 2)
    eye, released = Eye(frame), threading.Event()
    eye.read = lambda read=eye.read: released.wait() and read()
    with serving(eye, pipeline) as cell, ThreadPoolExecutor(6) as pool:
        answers = as_completed([pool.submit(cell.post, "/pick") for _ in range(6)])
        refused = [each.result() for each in islice(answers, 3)]
        assert cell.post("/health", method="GET").http == 200
        released.set()
        assert [(each.http, each.code) for each in refused] == [(429, Code.BUSY)] * 3
        assert [each.result().code for each in answers] == [1] * 3
