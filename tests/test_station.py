"""What a station answers, over real sockets and with the shipped models."""

import json
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace
from pathlib import Path
from shutil import which

import numpy as np
import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st

from building import TABLE, loose, seen
from graspd import CameraError, Client, InvalidInput
from graspd.files import Calibration
from graspd.geometry import invert, pose_from
from graspd.values.containers import STATUS_WORDS
from graspd.values.options import PlanOptions
from graspd_cli.app import app
from graspd_tools.plan_json import json_of
from graspd_tools.station.codes import Code
from graspd_tools.station.options import OPTIONS, narrowed, read_options
from staging import BLOCKS, at, free_port, metric, save_frame
from stations import WORKSPACE, Eye, arguments_for, numbers_of, pose_of, row_of, running_station, serving

ROOT = Path(__file__).parents[1]
FLANGE_FROM_CAMERA = pose_from((0.05, 0, 0.03), (0, 0, 0.6, 0.8), "mount")
NOTHING = [0] * 7


@pytest.fixture
def eye(frame):
    return Eye(frame)


@pytest.fixture
def cell(eye, pipeline):
    with serving(eye, pipeline) as running:
        yield running


def around(block):
    (x, y), half = BLOCKS[block][1], 0.05
    return [[x - half, y - half, 0], [x + half, y + half, 0.3]]


def inside(grasps, box):
    assert grasps
    places = np.array([grasp["pose"] for grasp in grasps])[:, :3, 3]
    return bool(((places >= box[0]) & (places <= box[1])).all())


def run(*arguments):
    typer.main.get_command(app).main([str(each) for each in arguments], standalone_mode=False)


def test_the_command_answers_for_each_of_a_folders_frames_as_graspd_plan_does(frame, tmp_path, capsys):
    moved = replace(frame, world_from_camera=at(0.03, 0, 0) @ frame.world_from_camera)
    printed = []
    for name, each in {"1": frame, "2": frame, "3": frame, "4": moved}.items():
        (tmp_path / name).mkdir()
        depth, camera, color = save_frame(each, tmp_path / name)
        if name in "14":
            run("plan", depth, "--camera", camera, "--color", color, "--workspace", *np.ravel(WORKSPACE), "--json")
            printed.append(json.loads(capsys.readouterr().out) | {"timings": None})
    assert printed[0]["grasps"] != printed[1]["grasps"]
    (tmp_path / "3/depth.png").write_text("not a picture")
    with running_station(tmp_path) as station, station.connect() as line:
        assert station.post("/pick", {}).body | {"timings": None} == printed[0]
        reply, best = line.ask("pick"), printed[0]["grasps"][0]
        assert (reply[0], reply[7]) == (1, pytest.approx(best["opening"], abs=1e-6))
        assert np.allclose(pose_of(reply), best["pose"], atol=1e-5)
        assert line.ask("pick") == [Code.CAMERA_FAULT, *NOTHING]
        assert "3/depth.png" in line.why()
        for _ in range(2):  # It stays on the last.
            assert station.post("/pick").body | {"timings": None} == printed[1]
        (tmp_path / "4/depth.png").unlink()
        assert station.post("/pick").code == Code.CAMERA_FAULT


def test_the_command_serves_a_users_own_camera_on_the_wrist_with_its_own_options(frame, server, tmp_path):
    save_frame(frame, tmp_path)
    (tmp_path / "my_cell.py").write_text(
        "from graspd.files import read_frame\n"
        "class Camera:\n"
        "    def read(self):\n"
        "        return read_frame('depth.png', 'camera.json', 'color.png')\n"
    )
    (tmp_path / "wrist.json").write_text(json.dumps({"flange_from_camera": FLANGE_FROM_CAMERA.tolist()}))
    (tmp_path / "tokens").write_text(token := "a-token-for-these-tests")
    flange = at(0, 0, 0.1) @ frame.world_from_camera @ invert(FLANGE_FROM_CAMERA)
    more = ["--camera", "wrist.json", "--token-file", "tokens", "--server", server.address]
    more += ["--options", json.dumps({"workspace": around(2)})]
    with running_station("my_cell:Camera", *more, cwd=tmp_path) as station, station.connect() as line:
        assert station.post("/pick").code == Code.DENIED
        assert line.ask(f"token {token}")[0] == Code.DONE
        assert line.ask(f"pick {row_of(flange)}")[:4] == pytest.approx([1, *BLOCKS[2][1], 0.13], abs=0.03)


def test_it_does_not_start_without_a_pose_or_a_workspace(frame, tmp_path, server):
    _, camera, _ = save_frame(frame, tmp_path)
    served = ["--server", server.address]
    for arguments, cause in [
        (["station", "--source", tmp_path], "workspace: a station needs one"),
        (arguments_for(tmp_path, *served, "--workspace", -200, -200, 0, 200, 200, 300), "give metres"),
        (arguments_for(tmp_path, "--options", '{"min_scor": 1}'), "no option 'min_scor'"),
        (arguments_for("realsense"), "--camera: a station needs the camera's pose"),
        (arguments_for(tmp_path, "--host", "0.0.0.0"), "or --insecure"),
        (
            arguments_for(tmp_path, *served, "--http-port", port := free_port(), "--tcp-port", port),
            "--tcp-port: cannot listen",
        ),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            run(*arguments)
    camera.write_text(json.dumps(vars(frame.intrinsics)))
    with pytest.raises(InvalidInput, match="needs the camera's pose"):
        run(*arguments_for(tmp_path, *served))


def test_next_walks_down_one_plan_without_looking_again(cell, eye):
    first = cell.post("/pick")
    grasps = first.body["grasps"]
    assert (first.code, len(grasps) > 2) == (1, True)
    for rank in range(1, len(grasps)):
        assert cell.post("/next", {"plan": first.plan}).body["grasps"] == grasps[rank:]
    for _ in range(2):
        spent = cell.post("/next", {"plan": first.plan})
        assert (spent.code, spent.body["grasps"], spent.body["status"]) == (Code.BLOCKED, [], "blocked")
    assert eye.reads == 1
    with cell.connect() as line:
        line.ask("pick")
        for question, moment in [("next", "pose"), ("pregrasp", "pregrasp"), ("retreat", "retreat")]:
            assert np.allclose(pose_of(line.ask(question)), grasps[1][moment], atol=1e-5)


def test_no_caller_gets_a_plan_that_is_anothers_or_has_been_overtaken(cell, eye):
    with cell.connect() as ours, cell.connect() as theirs:
        assert ours.ask("pick")[0] == 1
        assert theirs.ask("next") == theirs.ask("report 1") == [Code.STALE, *NOTHING]
        assert cell.post("/next", {"plan": "0" * 32}).http == 409
        assert ours.ask("next")[0] == 1
        later = cell.post("/pick")
        assert ours.ask("next") == ours.ask("retreat") == [Code.STALE, *NOTHING]
        assert ours.ask("report 1")[0] == Code.DONE  # The arm has been in, so no plan holds.
        assert cell.post("/next", {"plan": later.plan}).code == Code.STALE
        assert ours.ask("report 1")[0] == Code.BAD_REQUEST
        for spoiler in ("pick 1 2", "pick"):
            assert ours.ask("pick")[0] == 1
            eye.frame = eye.frame if spoiler != "pick" else CameraError("camera: unplugged")
            assert ours.ask(spoiler)[0] >= 20
            assert ours.ask("next")[0] == Code.STALE


def test_an_old_plan_is_not_handed_out(eye, pipeline, monkeypatch):
    with serving(eye, pipeline) as cell:
        key, now = cell.post("/pick").plan, time.monotonic
        monkeypatch.setattr("graspd_tools.station.core.time", type("Later", (), {"monotonic": lambda: now() + 61}))
        assert "the limit is 60 s" in cell.post("/next", {"plan": key}).body["error"]
        late = cell.post("/pick")
        assert (late.code, late.body["grasps"]) == (Code.PLANNER_FAULT, [])


def test_callers_at_once_each_get_the_answer_to_their_own_question(cell):
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda n: cell.post("/pick", {"workspace": around(n % 3)}), range(6)))
    assert all(inside(answer.body["grasps"], around(n % 3)) for n, answer in enumerate(answers))
    assert len({answer.plan for answer in answers}) == 6


def test_a_failure_is_avoided_and_counted_here_and_on_the_server(eye, server):
    with Client(server.address) as client, serving(eye, client) as cell:
        before = [metric(each, "graspd_attempts_total", outcome="failed") for each in (cell, server)]
        first = cell.post("/pick")
        assert cell.post("/pick").body["grasps"] == first.body["grasps"]
        assert cell.post("/report", {"plan": first.plan, "succeeded": "no"}).http == 400
        assert cell.post("/report", {"plan": first.plan, "succeeded": False}).body == {"status": "done", "code": 10}
        assert cell.post("/pick").body["grasps"][0]["object_id"] != first.body["grasps"][0]["object_id"]
        after = [metric(each, "graspd_attempts_total", outcome="failed") for each in (cell, server)]
        assert np.subtract(after, before).tolist() == [1, 1]
        assert metric(cell, "graspd_station_answers_total", protocol="http", status="grasps") >= 3


def test_each_status_has_its_number(cell, eye):
    assert {status.upper() for status in STATUS_WORDS} <= Code.__members__.keys()
    for options, code in [({"min_score": 1}, 5), ({"target": 99}, 4)]:
        answer = cell.post("/pick", options)
        assert (answer.http, answer.code, answer.body["grasps"]) == (200, code, [])
    with cell.connect() as line:
        eye.frame = seen(TABLE, (0, -0.04, 0.8))
        assert line.ask("pick") == line.ask("next") == [2, *NOTHING]
        eye.frame = seen(TABLE + loose((-0.05, -0.05, 0), (0.05, 0.05, 0.05), black=True), (0, -0.04, 0.8))
        assert line.ask("pick") == [3, *NOTHING]
    table = dict(re.findall(r"^\| (\d+) \| `(\w+)`", (ROOT / "docs/station.md").read_text(), re.M))
    assert table == {str(code.value): code.word for code in Code}


def test_a_faulty_camera_is_named_and_may_recover(cell, eye, frame):
    for fault, cause in [
        (CameraError("camera: unplugged"), "unplugged"),
        (OSError("a secret of the driver's"), "it raised OSError; the log"),
        (replace(frame, world_from_camera=None), "needs the camera's pose"),
        (replace(frame, table_height=0.1), "table_height"),  # As after a knock.
    ]:
        eye.frame = fault
        answer = cell.post("/pick")
        assert (answer.http, answer.code, answer.body["grasps"]) == (503, Code.CAMERA_FAULT, [])
        assert cause in answer.body["error"]
    eye.frame = frame
    assert cell.post("/pick").code == 1
    assert cell.post("/pick", {"table_height": 0.1}).code == Code.BAD_REQUEST


def test_a_server_that_is_down_is_a_planner_fault(eye):
    with Client(f"127.0.0.1:{free_port()}") as client, serving(eye, client) as cell, cell.connect() as line:
        assert line.ask("pick") == [Code.PLANNER_FAULT, *NOTHING]


def test_a_wrist_cameras_grasps_follow_the_pose_that_each_question_gives(cell, frame, pipeline):
    flange = frame.world_from_camera @ invert(FLANGE_FROM_CAMERA)
    row, wrist = row_of(flange), Calibration(flange_from_camera=FLANGE_FROM_CAMERA)
    best = np.array(cell.post("/pick").body["grasps"][0]["pose"])
    assert "not on the wrist" in cell.post("/pick", {"world_from_flange": row}).body["error"]
    with serving(Eye(replace(frame, world_from_camera=None)), pipeline, wrist=wrist) as arm, arm.connect() as line:
        for pose in (row, flange.tolist()):
            assert np.allclose(
                arm.post("/pick", {"world_from_flange": pose}).body["grasps"][0]["pose"], best, atol=1e-3
            )
        for text in (" ".join(map(str, row)), f"p{row}", str(tuple(row))):
            assert np.allclose(pose_of(line.ask(f"pick {text}")), best, atol=1e-3)
        raised = arm.post("/pick", {"world_from_flange": (at(0, 0, 0.1) @ flange).tolist()})
        assert inside(raised.body["grasps"], [(-1, -1, 0.1), (1, 1, 0.2)])
        for text, cause in [
            ("", "must give the flange's pose"),
            ("400 0 300 0 3.14 0", "give metres"),
            ("0.4 0 0.3 180 0 90", "in radians"),
            ("0,4 0,1 0,3", "a point for decimals"),
            ("0.4 0 0.3 0 0 0 1", "expected x, y, z, rx"),
            ("0.4 0 nan 0 3 0", "NaN"),
        ]:
            assert line.ask(f"pick {text}") == [Code.BAD_REQUEST, *NOTHING]
            assert cause in line.why()


def test_a_request_can_tighten_the_cells_limits_but_never_lift_them(eye, pipeline, cell):
    def held(answer):
        return {round(grasp["pose"][1][3] / 0.12) + 1 for grasp in answer.body["grasps"]}

    assert held(cell.post("/pick")) == {0, 1, 2}
    with serving(eye, pipeline, obstacles=[around(0)], reach=((0, 0, 0), 1)) as fenced:
        assert held(fenced.post("/pick", {"obstacles": []})) <= {1, 2}
        assert held(fenced.post("/pick", {"obstacles": [around(1)], "min_score": 0})) <= {2}
        assert held(fenced.post("/pick", {"obstacles": None, "workspace": None})) in ({2}, {1, 2})
        assert "cannot change" in fenced.post("/pick", {"reach": [0, 0, 0, 5]}).body["error"]
        assert "outside the station's" in fenced.post("/pick", {"workspace": [1, 1, 1, 2, 2, 2]}).body["error"]
        assert "give metres" in fenced.post("/pick", {"workspace": [-50, -50, 0, 50, 50, 300]}).body["error"]
    wider = narrowed(PlanOptions(workspace=WORKSPACE), {"workspace": [(-9, -9, 0.1), (9, 9, 9)]})
    assert np.array_equal(wider["workspace"], [(-0.2, -0.25, 0.1), WORKSPACE[1]])


def test_options_mean_what_they_do_in_python_however_they_are_typed(cell, frame, pipeline):
    options = {"gripper": "wsg50", "mode": "top_down", "seed": 7, "approach": [[0, 0, -1], 0.5], "workspace": around(2)}
    expected = json.loads(json_of(pipeline.plan(frame, **options)))["grasps"]
    assert expected
    typed = {" Gripper": "WSG50 ", "MODE": "Top_Down", "seed": "7", "approach": "0, 0, -1, 0.5", "min-score": None}
    text = json.dumps(typed | {"workspace": np.ravel(around(2)).tolist()}, indent=1).replace("\n", "\r\n")
    for body in (options, text.encode("utf-8-sig"), text.encode("utf-16")):
        assert cell.post("/pick", body).body["grasps"] == expected
    tote = {
        "pose": np.eye(4).tolist(),
        "size": [0.4, 0.5, 0.02],
        "dividers": [{"axis": 0, "offset": 0.15, "height": 0.01}],
    }
    (stated,) = cell.post("/pick", {"container": tote}).body["containers"]
    assert (stated["size"], stated["dividers"]) == (tote["size"], tote["dividers"])


def test_a_line_means_the_same_however_a_controller_sends_it(cell):
    with cell.connect() as line:
        clean = line.send(b"pick\n")
        assert numbers_of(clean)[0] == 1
        for data in (b"PICK\r\n", b"\xef\xbb\xbf  Pick \t\r", b"\n\r\npick\0\0\n\0\0"):
            assert line.send(data) == clean
        line.socket.sendall(b"pi")
        assert line.send(b"ck\nhello\n") == clean
        assert numbers_of(line.file.readline().decode()) == [Code.BAD_REQUEST, *NOTHING]
        assert "no question 'hello'; known: pick" in line.why()


def test_the_page_lists_every_option_that_a_pick_takes(cell):
    described = cell.post("/openapi.json", method="GET").body
    body = described["paths"]["/pick"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    left_out = {option.name for option in fields(PlanOptions)} - body["properties"].keys()
    assert left_out == {"labels", "avoid", "memory", "details", "arm"}
    page = cell.post("/docs", method="GET").body
    assert all(f"<td>{name}<" in page for name in OPTIONS)
    assert "<script" not in page


NUMBERS = st.floats() | st.integers() | st.just(10**400)
VALUES = st.recursive(
    st.booleans() | NUMBERS | st.text(max_size=8) | st.lists(NUMBERS, max_size=8),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["pose", "size", "dividers"]), inner),
    max_leaves=8,
)


@given(VALUES)
def test_any_value_of_any_option_is_taken_or_refused_by_name(value):
    for name in OPTIONS:
        try:
            options = narrowed(PlanOptions(workspace=WORKSPACE), read_options({name: value}))
        except InvalidInput as error:
            assert str(error).startswith(name)
        else:
            box = PlanOptions.of(options).workspace
            assert (box[0] >= WORKSPACE[0]).all() and (box[1] <= WORKSPACE[1]).all()


@pytest.mark.skipif(which("curl") is None, reason="curl is not installed")
def test_the_curl_example_picks_and_reports(cell):
    before = metric(cell, "graspd_attempts_total", outcome="lifted")
    done = subprocess.run(
        [ROOT / "examples/station.sh", cell.http.geturl()], capture_output=True, text=True, check=True
    )
    first, second, report = map(json.loads, done.stdout.splitlines())
    assert second["grasps"] == first["grasps"][1:] != []
    assert (report["code"], metric(cell, "graspd_attempts_total", outcome="lifted")) == (10, before + 1)
