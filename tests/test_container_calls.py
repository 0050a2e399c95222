"""Containers and a plan's status through clients, commands and pictures, with a server that plans nothing."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import grpc
import numpy as np
import pytest
from typer.testing import CliRunner

from graspd import AsyncClient, Client, InvalidInput, Plan, Reason
from graspd.geometry import invert, transform
from graspd.picking import clear_table
from graspd.rpc.wire import plans
from graspd.v1 import gateway_pb2_grpc
from graspd_cli.app import app
from graspd_tools.pictures import CONTAINER, draw_plan
from staging import TOTE, at, contents, save_frame

NOTHING = Plan([], "no objects were found", "world", "franka_hand", reason_code=Reason.NO_OBJECTS)
STATED = ["--container", 0.1, -0.2, 0, 90, 0.6, 0.4, 0.2]


class Echo(gateway_pb2_grpc.GatewayServiceServicer):
    """It gives back the stated container, with its own `status`. With none, it answers as release 0.1.0 would."""

    status = "empty"

    def Plan(self, request, context):
        _, options = plans.decode_request(request)
        containers = [replace(options.container or TOTE, status=self.status)] if self.status else []
        response = plans.encode_plan(replace(NOTHING, memory=options.memory, status=self.status, containers=containers))
        if not self.status:
            response.ClearField("status")
        return response


@pytest.fixture
def echo():
    servicer = Echo()
    with ThreadPoolExecutor(2) as threads:
        server = grpc.server(threads)
        gateway_pb2_grpc.add_GatewayServiceServicer_to_server(servicer, server)
        servicer.address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
        server.start()
        yield servicer
        server.stop(None).wait()


@pytest.fixture
def files(frame, tmp_path):
    return save_frame(frame, tmp_path)[:2]


def camera_of(frame):
    return SimpleNamespace(read=lambda: replace(frame, timestamp=None))


def run(echo, *arguments):
    return CliRunner().invoke(app, [*map(str, arguments), "--server", echo.address], catch_exceptions=False)


def test_every_client_sends_the_container_and_reads_the_answer(echo, frame):
    stated = replace(TOTE, pose=at(0.1, 0, 0))

    async def awaited():
        async with AsyncClient(echo.address) as client:
            return await client.plan(frame, container=stated)

    with Client(echo.address) as client, client.watch(camera_of(frame), max_age=10, container=stated) as watch:
        answers = [client.plan(frame, container=stated), client.stream().plan(frame, container=stated), next(watch)]
        watch.options["container"] = TOTE
        assert np.array_equal(next(watch).containers[0].pose, TOTE.pose)
    for plan in (*answers, asyncio.run(awaited())):
        assert (plan.status, contents(*plan.containers)) == ("empty", contents(replace(stated, status="empty")))


def test_a_server_that_ignored_the_container_is_not_believed(echo, frame):
    echo.status = None
    with Client(echo.address) as client:
        assert client.plan(frame).status == "unsure"
        with pytest.raises(InvalidInput, match=r"^container: .*too old"):
            client.plan(frame, container=TOTE)


def test_a_container_is_refused_where_the_pose_was_not_used(echo, frame):
    with Client(echo.address) as client, pytest.raises(InvalidInput, match="container cannot be placed"):
        client.plan(replace(frame, world_from_camera=None, unused_pose="it is on the flange"), container=TOTE)


@pytest.mark.parametrize("status", ["empty", "unsure"])
def test_the_picking_loop_ends_with_the_status(echo, frame, status):
    echo.status = status
    with Client(echo.address) as client:
        picks = list(clear_table(camera_of(frame), client, robot=None, container=TOTE))
    assert [each.plan.status for each in picks] == [status] * 3


def test_the_command_states_a_turned_container_and_prints_it(echo, files):
    printed = json.loads(run(echo, "plan", files[0], "--camera", files[1], "--json", *STATED).stdout)
    (container,) = printed["containers"]
    assert np.allclose(container.pop("pose"), [[0, -1, 0, 0.1], [1, 0, 0, -0.2], [0, 0, 1, 0], [0, 0, 0, 1]])
    assert (printed["status"], container) == ("empty", {"size": [0.6, 0.4, 0.2], "dividers": [], "status": "empty"})
    printed = json.loads(run(echo, "plan", files[0], "--camera", files[1], "--json").stdout)
    assert printed["containers"][0]["dividers"] == [each._asdict() for each in TOTE.dividers]


def test_no_command_calls_an_unsure_place_empty(echo, files):
    echo.status = "unsure"
    planned = run(echo, "plan", files[0], "--camera", files[1], *STATED).stdout
    picked = run(echo, "pick", "--source", files[0].parent, "--camera", files[1], *STATED).stdout
    assert "Container of 0.600 × 0.400 × 0.200 m at 0.100 -0.200 0.000" in planned
    for text in (planned, picked):
        assert "no objects were found (unsure: something may be there)" in text
        assert "empty" not in text


def test_the_commands_container_needs_a_pose_and_metres(echo, files):
    depth, camera = files
    for index, value, cause in ((4, "inf", "--container: holds NaN"), (5, 600, "millimetres")):
        with pytest.raises(InvalidInput, match=cause):
            run(echo, "plan", depth, "--camera", camera, *STATED[:index], value, *STATED[index + 1 :])
    with pytest.raises(InvalidInput, match=r"^--source sim"):
        run(echo, "pick", "--source", "sim", *STATED)
    settings = json.loads(camera.read_text())
    del settings["world_from_camera"]
    camera.write_text(json.dumps(settings))
    for command in (["plan", depth], ["pick", "--source", depth.parent]):
        with pytest.raises(InvalidInput, match=r"^--container: .*needs the camera's pose"):
            run(echo, *command, "--camera", camera, *STATED)


def test_a_saved_call_keeps_its_container_and_its_status(echo, files, tmp_path):
    run(echo, "plan", files[0], "--camera", files[1], "--save", call := tmp_path / "call.zip", *STATED)
    assert "the same answer" in run(echo, "replay", call).stdout
    echo.status = "unsure"
    assert "the answer differs in containers, status" in run(echo, "replay", call).stdout


def test_a_call_saved_with_no_status_replays_to_the_same_answer(echo, frame, tmp_path):
    echo.status = None
    with Client(echo.address) as client:
        client.plan(frame)
        client.save_last_call(tmp_path / "call.zip")
    echo.status = "empty"
    assert "the same answer" in run(echo, "replay", tmp_path / "call.zip").stdout


def drawn(frame, *containers):
    picture = draw_plan(frame, replace(NOTHING, labels=np.zeros(frame.depth.shape, int), containers=list(containers)))
    return (picture[:, : frame.depth.shape[1]] == CONTAINER).all(2)


def test_a_containers_inner_box_is_drawn_in_thin_lines(frame):
    lines = drawn(frame, replace(TOTE, size=(0.3, 0.2, 0.1), dividers=()))
    middles = np.array([(0.15, 0, 0), (0, -0.1, 0.1), (-0.15, 0.1, 0.05)])
    pixels = frame.intrinsics.project(transform(invert(frame.world_from_camera), middles))
    for column, row in np.rint(pixels).astype(int):
        assert 0 < lines[row - 2 : row + 3, column - 2 : column + 3].sum() <= 10
    assert not drawn(frame).any()


def test_what_is_behind_the_camera_is_not_drawn(frame):
    assert not drawn(frame, replace(TOTE, pose=frame.world_from_camera @ at(0, 0, -1))).any()
    # The camera is inside, facing the rim, which is 162 by 108 pixels each way. The uprights run outwards from it.
    around = drawn(frame, replace(TOTE, pose=frame.world_from_camera @ at(0, 0, -1), size=(0.6, 0.4, 2)))
    assert around[438:443, 618:623].any()
    assert not around[140:340, 165:475].any()
