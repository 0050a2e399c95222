"""What reaches the terminal: no name's escape codes, and one line for a full disk."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from graspd import Client, GraspdError
from graspd.errors import printable
from graspd.rpc.transport import GATEWAY
from graspd_models.runtime.folder import Manifest, Model, write_folder
from graspd_models.training.shards import cached_shards
from staging import disk_full_at, graspd, save_frame

NAME, SHOWN = "a\x1b]0;title\x07\x9b2J\r\u202eb", r"a\x1b]0;title\x07\x9b2J\r\u202eb"


def test_ordinary_text_is_left_alone():
    text = "Größe 4×4, 杯子 and 👩\u200d🔧\n\tC:\\frames"
    assert printable(text) == text


def test_a_files_name_is_shown_as_text_in_results_and_errors(frame, tmp_path):
    depth, camera, _ = save_frame(frame, tmp_path)
    folder = tmp_path / f"{NAME}\udcff"
    saved = graspd("record", folder, "--scene=bench", "--depth", depth, "--camera", camera)
    assert saved.stdout == f"saved {tmp_path}/{SHOWN}\\udcff/bench/000\n"
    refused = graspd("replay", folder)
    assert refused.stderr.startswith(f"graspd: {tmp_path}/{SHOWN}\\udcff: ")


def test_a_models_name_is_shown_as_text(tmp_path):
    manifest = Manifest(format=1, model=NAME, sha256="", command="", seed=0, scores={}, limits="")
    write_folder(tmp_path / "grasp", manifest, b"")
    with pytest.raises(GraspdError) as caught:
        Model("grasp", tmp_path)
    assert f"holds a {SHOWN} model" in str(caught.value)


def test_a_servers_message_is_shown_as_text(frame):
    refuse = grpc.unary_unary_rpc_method_handler(lambda _, call: call.abort(grpc.StatusCode.INVALID_ARGUMENT, NAME))
    server = grpc.server(ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler(GATEWAY, {"Plan": refuse})])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with Client(f"127.0.0.1:{port}") as client, pytest.raises(GraspdError) as caught:
        client.plan(frame)
    server.stop(0)
    assert str(caught.value) == SHOWN


def test_a_progress_bar_obeys_neither_codes_nor_markup(tmp_path, capsys):
    cached_shards(tmp_path / "[red]\x1b[2J", [int], 1)
    assert r"Generating [red]\x1b[2J" in capsys.readouterr().out


DRAWING = """
from rich.progress import track
from graspd_cli.terminal import escape_output
escape_output()
for _ in track([0]):
    print("\\x1b[8mhidden")
"""


def test_a_progress_bar_still_draws_while_what_is_printed_is_escaped():
    environment = {**os.environ, "FORCE_COLOR": "1", "TERM": "xterm"}
    shown = subprocess.check_output([sys.executable, "-c", DRAWING], env=environment, text=True)
    assert r"\x1b[8mhidden" in shown
    assert shown.count(r"\x1b") == 1
    assert "\x1b[2K" in shown


def test_output_to_a_full_disk_gives_one_line(frame, tmp_path):
    depth, camera, _ = save_frame(frame, tmp_path)
    command = [
        sys.executable,
        "-m",
        "graspd_cli",
        "record",
        tmp_path,
        "--scene=a",
        "--depth",
        depth,
        "--camera",
        camera,
    ]
    with (tmp_path / "log").open("wb") as log, disk_full_at(log.seek(10**7)):
        done = subprocess.run(command, stdout=log, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "graspd: cannot write its output: File too large\n")
