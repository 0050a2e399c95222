"""Uploads that never finish hold up nobody, and hold bounded memory."""

import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from queue import SimpleQueue
from threading import Event, Thread

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from graspd import Client
from graspd.rpc.calls import grasping
from graspd.rpc.transport import GATEWAY, MESSAGE_LIMITS
from graspd_services.process import READY
from graspd_services.server.dispatch import MAX_OPEN, MAX_OPEN_PER_CALLER
from staging import eventually

GROWTH = 64 << 20


class Link:
    """A channel to a loopback server, whose upload halts after `size` bytes until it is resumed."""

    def __init__(self, stack, address, size):
        self.halted, self.resume = Event(), Event()
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        far = stack.enter_context(socket.create_connection(address.split(":")))
        self.channel = grpc.insecure_channel(f"127.0.0.1:{listener.getsockname()[1]}", MESSAGE_LIMITS)
        grpc.channel_ready_future(self.channel)
        near = stack.enter_context(listener.accept()[0])
        stack.callback(self.resume.set)
        stack.callback(far.shutdown, socket.SHUT_RDWR)
        stack.enter_context(self.channel)
        Thread(target=self._relay, args=(near, far, size), daemon=True).start()
        Thread(target=self._relay, args=(far, near, float("inf")), daemon=True).start()

    def _relay(self, source, sink, size):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)
                if (size := size - len(data)) < 0:
                    self.halted.set()
                    self.resume.wait()

    def upload(self, method, data):
        call = self.channel.stream_stream(method)(iter([data]), timeout=60)
        eventually(lambda: self.halted.is_set() or call.done())
        return call


@pytest.fixture
def stack():
    with ExitStack() as made:
        yield made


def stall(stack, client, method, count):
    """Calls that never send their message."""
    silence = SimpleQueue()
    stack.callback(lambda: [silence.put(None) for _ in range(count)])
    start = client.channel.stream_stream(f"/{GATEWAY}/{method}")
    return [start(iter(silence.get, None), timeout=600) for _ in range(count)]


@pytest.mark.parametrize("method", ["Plan", "PlanStream"])
@pytest.mark.parametrize(("connections", "each"), [(1, 32), (40, 2)])
def test_stalled_uploads_hold_up_no_other_call_nor_a_slow_link(server, client, frame, stack, method, connections, each):
    call = grasping.plan(client, frame)
    slow = Link(stack, server.address, len(call.request) // 2)
    answers = slow.upload(f"/{GATEWAY}/Plan", call.request)
    callers = [stack.enter_context(Client(server.address)) for _ in range(connections)]
    stalled = [upload for caller in callers for upload in stall(stack, caller, method, each)]
    assert callers[-1].plan(frame).grasps
    assert client.plan(frame).grasps
    slow.resume.set()
    assert call.decode(next(answers)).grasps
    assert not any(upload.done() for upload in stalled)


@pytest.mark.parametrize("method", ["Plan", "PlanStream"])
def test_at_the_limit_of_open_calls_the_connection_with_most_uploads_gives_way(server, client, frame, stack, method):
    (modest,) = stall(stack, stack.enter_context(Client(server.address)), method, 1)
    callers = [stack.enter_context(Client(server.address)) for _ in range(MAX_OPEN // MAX_OPEN_PER_CALLER + 1)]
    stalled = [upload for caller in callers for upload in stall(stack, caller, method, MAX_OPEN_PER_CALLER)]
    eventually(lambda: sum(not upload.done() for upload in stalled) < MAX_OPEN)
    assert client.plan(frame).grasps
    assert {upload.code() for upload in stalled if upload.done()} == {grpc.StatusCode.RESOURCE_EXHAUSTED}
    assert not modest.done()


@pytest.fixture(scope="module")
def frugal():
    """A server that gives uploads little memory, and its address."""
    patch = f"from graspd_services.server import uploads; uploads.MAX_GROWTH = {GROWTH}"
    command = [sys.executable, "-c", f"{patch}; from graspd_cli import main; main()", "serve", "goal"]
    with psutil.Popen([*command, "--port=0", "--metrics-port=0"], stdout=subprocess.PIPE, text=True) as process:
        yield process, process.stdout.readline().removeprefix(READY).split()[0]
        process.terminate()


@pytest.mark.parametrize(
    "method",
    [
        "/graspd.v1.GoalService/PredictGoal",
        "/grpc.health.v1.Health/Check",
        "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
    ],
)
def test_uploads_that_fill_the_memory_are_dropped_and_freed(frugal, stack, method):
    (process, address), data = frugal, bytes(GROWTH // 4)
    before = process.memory_info().rss
    uploads = [Link(stack, address, 0.9 * len(data)).upload(method, data) for _ in range(14)]
    assert {upload.code() for upload in uploads[:4]} == {grpc.StatusCode.RESOURCE_EXHAUSTED}
    eventually(lambda: process.memory_info().rss - before < 1.5 * GROWTH, 10)


def test_health_can_be_watched_and_services_listed(client):
    health = health_pb2_grpc.HealthStub(client.channel)
    assert (
        next(health.Watch(health_pb2.HealthCheckRequest(), timeout=10)).status == health_pb2.HealthCheckResponse.SERVING
    )
    assert GATEWAY in ProtoReflectionDescriptorDatabase(client.channel).get_services()
