"""Bounded queues, shared fairly."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Queue
from threading import Event

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from graspd import Client, Overloaded
from graspd.rpc.calls import grasping
from graspd_services.server import lane
from graspd_services.server.dispatch import MAX_OPEN_PER_CALLER
from staging import eventually, metric


@pytest.fixture
def held():
    """A lane whose one worker is busy until the event is set."""
    made, started, release = lane.Lane(workers=1, standing=2), Event(), Event()
    made.submit("first", lambda: (started.set(), release.wait()), 0)
    started.wait()
    yield made, release
    release.set()
    made.close()


def test_a_burst_waits_and_callers_take_turns(held, monkeypatch):
    monkeypatch.setattr(lane, "BURST_SECONDS", 60)
    (made, release), order = held, []
    answers = [made.submit(name, lambda name=name: order.append(name), 0) for name in "aaaabbc"]
    answers.pop(3).cancel()
    release.set()
    for each in answers:
        each.result()
    assert "".join(order) == "abcaba"


def test_under_lasting_load_the_excess_is_refused_and_a_greedy_caller_gives_way(held, monkeypatch):
    monkeypatch.setattr(lane, "BURST_SECONDS", 0)
    made, release = held
    kept, *_, displaced = (made.submit("greedy", lambda: b"done", 0) for _ in range(lane.TOLERATED))
    with pytest.raises(Overloaded):
        made.knock("greedy")
    modest = made.submit("modest", lambda: b"done", 0)
    assert isinstance(displaced.exception(), Overloaded)
    release.set()
    assert kept.result() == modest.result() == b"done"


def test_a_few_callers_are_never_refused_but_after_a_flood_the_queue_stays_short(held, monkeypatch):
    monkeypatch.setattr(lane, "BURST_SECONDS", 0)
    made = held[0]
    waiting = [made.submit(str(caller), bytes, 0) for caller in range(lane.TOLERATED)]
    monkeypatch.setattr(lane, "CALM_SECONDS", 60)
    for leaving in ([], waiting[2:]):
        for each in leaving:
            each.cancel()
        with pytest.raises(Overloaded):
            made.knock("one more")
    waiting[0].cancel()
    made.knock("one more")


def test_waiting_bytes_are_bounded(held):
    held[0].submit("a", bytes, lane.MAX_WAITING_BYTES)
    with pytest.raises(Overloaded, match="MiB"):
        held[0].submit("b", bytes, 1)


def test_a_flood_starves_neither_another_client_nor_the_health_check(server, client, frame):
    done, before = Event(), metric(server, "graspd_requests_total", code="RESOURCE_EXHAUSTED")
    with Client(server.address, timeout=60) as greedy, ThreadPoolExecutor(24) as pool:
        call = grasping.plan(greedy, frame)

        def flood():
            while not done.wait(0.02):
                with suppress(Overloaded):
                    greedy.call(call)

        floods = [pool.submit(flood) for _ in range(24)]
        try:
            eventually(lambda: metric(server, "graspd_requests_total", code="RESOURCE_EXHAUSTED") > before)
            assert all(client.plan(frame).grasps for _ in range(8))
            health = health_pb2_grpc.HealthStub(greedy.channel).Check(health_pb2.HealthCheckRequest(), timeout=10)
            assert health.status == health.SERVING
        finally:
            done.set()
        assert [each.exception() for each in floods] == [None] * 24
    time.sleep(lane.CALM_SECONDS)  # The tests that follow may send bursts.


def test_idle_streams_are_limited_and_hold_no_worker(server, client, frame):
    silence = Queue()
    with Client(server.address) as idle:
        open_stream = idle.channel.stream_stream("/graspd.v1.GatewayService/PlanStream")
        streams = [open_stream(iter(silence.get, None)) for _ in range(MAX_OPEN_PER_CALLER + 1)]
        try:
            (refused,) = eventually(lambda: [each for each in streams if each.done()])
            assert refused.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
            assert client.plan(frame).grasps
        finally:
            for _ in streams:
                silence.put(None)
