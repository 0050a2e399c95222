import json
import re
import shutil

import numpy as np
import pytest
from PIL import Image

from graspd_models.runtime.folder import locate
from staging import graspd, save_frame


@pytest.fixture
def arguments(frame, tmp_path):
    depth, camera, color = save_frame(frame, tmp_path)
    return ["plan", depth, "--camera", camera, "--color", color]


def test_plan_prints_the_pipelines_grasps_in_process_and_through_a_server(arguments, server, pipeline, frame, tmp_path):
    best = pipeline.plan(frame).grasps[0]
    for extra in (["--picture", tmp_path / "new/plan.png"], ["--server", server.address]):
        printed = json.loads(graspd(*arguments, "--json", *extra).stdout)
        first = printed["grasps"][0]
        assert first.pop("load")["size"] == pytest.approx(best.load.size)
        assert first.pop("gripper") == "franka_hand"
        assert first.keys() == {"pose", "opening", "score", "object_id", "width", "pregrasp", "retreat", "hang"}
        for name, value in first.items():
            assert np.allclose(value, getattr(best, name), rtol=0, atol=1e-12)
        assert (printed["reason"], printed["frame"]) == ("", "world")
    picture = np.asarray(Image.open(tmp_path / "new/plan.png"))
    assert (picture == (0, 230, 60)).all(2).any(), "the best grasp is drawn in green"
    assert f"{best.score:.3f}" in graspd(*arguments, "--server", server.address).stdout


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        (["--depth-scale", 1], "not millimetres"),
        (["--camera", "absent.json"], "absent.json"),
        (["--models", "absent"], "no model folder"),
    ],
)
def test_bad_input_is_one_line(arguments, extra, cause):
    result = graspd(*arguments, *extra)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (1, "", 1)
    assert cause in result.stderr


def test_the_picture_never_replaces_an_input(arguments):
    before = arguments[1].read_bytes()
    result = graspd(*arguments, "--picture", arguments[1])
    assert result.returncode == 1
    assert result.stderr.count("--picture") == len(result.stderr.splitlines()) == 1
    assert arguments[1].read_bytes() == before


@pytest.mark.parametrize(("file", "cause"), [("model.onnx", "hash"), ("manifest.json", "format")])
def test_a_damaged_or_newer_model_folder_is_refused(arguments, tmp_path, file, cause):
    path = shutil.copytree(locate("shape", None), tmp_path / "models/shape") / file
    path.write_bytes(path.read_bytes().replace(b'"format": 1', b'"format": 2') + b" ")
    assert cause in graspd(*arguments, "--models", tmp_path / "models").stderr


def test_the_demo_clears_the_table_through_a_server(tmp_path):
    result = graspd("demo", "--picture", tmp_path / "demo.png")
    cleared, total = map(int, re.search(r"cleared (\d+) of (\d+)", result.stdout).groups())
    assert cleared == total >= 5
    assert Image.open(tmp_path / "demo.png").height >= 3 * 480
