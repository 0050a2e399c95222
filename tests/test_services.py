"""Real servers on loopback."""

import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from urllib.request import urlopen

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from hypothesis import given
from hypothesis import strategies as st

from graspd import Client, DeadlineExceeded, InvalidInput, Memory
from graspd.rpc.transport import open_channel
from graspd.rpc.wire import plans
from graspd.v1 import gateway_pb2
from graspd.v1.gateway_pb2_grpc import GatewayServiceStub
from graspd.values.grippers import FRANKA_HAND, GRIPPERS
from graspd.values.options import PlanOptions
from graspd_services.server.framing import parse
from graspd_services.server.lane import TOLERATED
from malformed import statuses, valid_requests
from staging import graspd, photograph, set_table, summary

STAGES = ("detection", "shape", "grasp")
PLAN = "/graspd.v1.GatewayService/Plan"


@pytest.fixture(scope="module")
def channel(server):
    with open_channel(server.address) as opened:
        yield opened


def request_for(frame):
    request = gateway_pb2.PlanRequest()
    plans.write_request(request, [frame], PlanOptions())
    return request


def refusal(channel, method, data):
    with pytest.raises(grpc.RpcError) as caught:
        channel.unary_unary(method)(data, timeout=10)
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    return caught.value.details()


def test_in_process_one_server_and_split_servers_agree_exactly(pipeline, client, split, tabletop):
    frame, labels = tabletop
    everything = {
        "gripper": replace(GRIPPERS["robotiq_2f85"], name="mine", max_opening=0.09),
        "approach": ((0.1, 0, -1), 1.2),
        "obstacles": [((0.1, -1, 0), (0.2, 1, 0.2))],
        "reach": ((0.5, 0, 0.3), 0.85),
        "target": labels == 1,
        "workspace": ((-1, -1, 0), (1, 1, 1)),
        "table_height": 0.003,
        "avoid": pipeline.plan(frame).grasps[:2],
        "min_score": 0,
        "seed": 2**63,
    }
    with Client(split["gateway"].address) as apart:
        for options in (
            {},
            everything,
            {"memory": pipeline.plan(frame, memory=Memory(), seed=5).memory},
            {"target": (320, 240)},
            {"target": 2},
        ):
            expected = summary(pipeline.plan(frame, **options))
            for planner in (client, apart):
                assert summary(planner.plan(frame, **options)) == expected
        for planner in (client, apart):
            assert np.array_equal(planner.detect(frame).labels, pipeline.detect(frame).labels)
            assert np.array_equal(planner.complete(frame, labels * 500)[1000], pipeline.complete(frame, labels)[2])


def test_split_servers_agree_on_several_views_and_in_the_papers_mode(pipeline, split, frame, world):
    set_table(world)
    frames = [frame, photograph(world, azimuth=170)[0]]
    with Client(split["gateway"].address) as remote:
        assert summary(remote.plan(frames, mode="top_down")) == summary(pipeline.plan(frames, mode="top_down"))


def test_a_pose_typed_to_three_decimals_works_everywhere(pipeline, split, frame):
    pose = frame.world_from_camera.copy()
    pose[:3, :3] = pose[:3, :3] @ (np.eye(3) + 0.0009)
    rough = replace(frame, world_from_camera=pose)
    avoid = pipeline.plan(rough).grasps[:1]
    with Client(split["gateway"].address) as apart:
        assert summary(apart.plan(rough, avoid=avoid)) == summary(pipeline.plan(rough, avoid=avoid))


def test_concurrent_requests_do_not_disturb_one_another(client, frame):
    def plan(seed):
        return summary(client.plan(frame, seed=seed))

    with ThreadPoolExecutor(TOLERATED) as pool:  # A slow machine may refuse more at once.
        assert list(pool.map(plan, range(12))) == list(map(plan, range(12)))


@pytest.mark.parametrize("name", [*STAGES, "gateway"])
def test_each_service_has_health_reflection_and_histograms(split, frame, name):
    running, service = split[name], f"graspd.v1.{name.title()}Service"
    with Client(split["gateway"].address) as client:
        client.plan(frame)
    with open_channel(running.address) as channel:
        health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=service), timeout=5)
        reflected = ProtoReflectionDescriptorDatabase(channel)
        assert health.status == health.SERVING
        assert service in reflected.get_services()
        assert reflected.FindFileContainingSymbol(service).name == f"graspd/v1/{name}.proto"
    with urlopen(running.metrics_url) as page:
        counts = [line for line in page.read().decode().splitlines() if line.startswith("graspd_request_seconds_count")]
    assert sum(float(line.split()[-1]) for line in counts) >= 1
    assert running.address.startswith("127.0.0.1:")


@pytest.mark.parametrize(
    ("spoil", "field"),
    [
        (lambda view: setattr(view.depth, "data", bytes(len(view.depth.data))), "depth: no pixel"),
        (lambda view: setattr(view.depth, "data", view.depth.data[:-1]), "depth.data"),
        (lambda view: setattr(view.depth, "metres_per_unit", 1), "depth: the nearest"),
        (lambda view: setattr(view.depth, "metres_per_unit", 0), "depth.metres_per_unit"),
        (lambda view: setattr(view.depth, "width", 2**31), "depth: "),
        (lambda view: view.depth.ClearField("encoding"), "depth.encoding"),
        (lambda view: view.color.MergeFrom(type(view.color)(width=480, height=640)), "color: "),
        (lambda view: setattr(view.intrinsics, "fx", 0), "intrinsics.fx"),
        (lambda view: view.world_from_camera.matrix.__setitem__(0, 3), "world_from_camera: not rigid"),
        (lambda view: view.world_from_camera.matrix.pop(), "world_from_camera: expected 16"),
    ],
)
def test_bad_input_is_named_and_the_server_carries_on(channel, client, frame, spoil, field):
    request = request_for(frame)
    spoil(request.views[0])
    assert refusal(channel, PLAN, request.SerializeToString()).startswith(field)
    assert client.plan(frame).grasps


def test_truncated_and_empty_requests_are_invalid(channel, frame):
    assert "truncated" in refusal(channel, PLAN, request_for(frame).SerializeToString()[:5000])
    assert refusal(channel, PLAN, b"").startswith("views")


def test_spoiled_requests_of_every_method_are_answered_or_refused(client):
    ends = list(statuses(client, valid_requests(client), range(1200)))
    assert [each for each in ends if each[2] not in ("OK", "INVALID_ARGUMENT")] == []
    assert {status for *_, status in ends} == {"OK", "INVALID_ARGUMENT"}


UNKNOWN_FIELDS = st.lists(
    st.one_of(
        st.just(b"\xf8\x07\xff\xff\x01"),  # Field 127 in each wire type: a varint, 64 bits, 32 bits, and bytes.
        st.binary(min_size=8, max_size=8).map(lambda value: b"\xf9\x07" + value),
        st.binary(min_size=4, max_size=4).map(lambda value: b"\xfd\x07" + value),
        st.binary(max_size=40).map(lambda value: b"\xfa\x07" + bytes([len(value)]) + value),
    )
).map(b"".join)


@given(UNKNOWN_FIELDS, UNKNOWN_FIELDS)
def test_a_large_message_with_unknown_fields_is_parsed_as_protobuf_would(frame, before, after):
    data = before + request_for(frame).SerializeToString() + after
    assert parse(gateway_pb2.PlanRequest, data) == gateway_pb2.PlanRequest.FromString(data)


@given(st.binary(max_size=40), st.binary(max_size=40))
def test_a_large_message_among_stray_bytes_is_never_misread(frame, before, after):
    data = before + request_for(frame).SerializeToString() + after
    try:
        parsed = parse(gateway_pb2.PlanRequest, data)
    except InvalidInput as error:
        assert before or after
        assert str(error).startswith("request: ")
    else:
        assert parsed == gateway_pb2.PlanRequest.FromString(data)


def test_a_message_that_would_swell_or_must_be_unpacked_is_refused_unread(channel, frame):
    assert "over 8192 fields" in refusal(channel, PLAN, b"\x0a\x00" * 20_000_000)
    packed = channel.unary_unary(PLAN).future(bytes(10**6), 10, compression=grpc.Compression.Gzip)
    assert packed.code() == grpc.StatusCode.UNIMPLEMENTED


def test_the_streaming_call_answers_each_request_as_plan_does(channel, client, frame):
    requests = [gateway_pb2.PlanStreamRequest(request=request_for(replace(frame, timestamp=n))) for n in (1, 2)]
    answers = [
        plans.decode_plan(each.response, [FRANKA_HAND])
        for each in GatewayServiceStub(channel).PlanStream(iter(requests))
    ]
    assert [answer.timestamp for answer in answers] == [1, 2]
    assert summary(answers[1]) == summary(client.plan(frame))


def test_a_stream_recovers_from_a_bad_frame(client, frame):
    with client.stream() as stream:
        with pytest.raises(InvalidInput, match="table_height") as caught:
            stream.plan(frame, table_height=0.3)
        assert not caught.value.retryable
        assert stream.plan(replace(frame, timestamp=13)).timestamp == 13


def test_a_frozen_server_times_out_and_its_late_answer_is_dropped(server, client, frame):
    with client.stream() as stream:
        stream.plan(frame)
        server.process.send_signal(signal.SIGSTOP)
        try:
            for planner in (client, stream):
                with pytest.raises(DeadlineExceeded):
                    planner.plan(frame, timeout=0.1)
        finally:
            server.process.send_signal(signal.SIGCONT)
        assert stream.plan(replace(frame, timestamp=14)).timestamp == 14


def test_a_second_server_cannot_share_a_port(server):
    result = graspd("serve", "shape", "--port", server.address.split(":")[1], "--metrics-port", 0)
    assert result.returncode == 1
    assert "is it in use?" in result.stderr
