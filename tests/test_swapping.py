"""A running server and its models folder."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from graspd import Client
from graspd_models.runtime.folder import hash_of, locate
from graspd_services.process import running_server
from staging import eventually, metric


def install(models, name="grasp", weights=None, **changes):
    folder = shutil.copytree(locate(name, None), models / name, dirs_exist_ok=True)
    if weights:
        (folder / "model.onnx").write_bytes(weights)
        changes = {"sha256": hash_of(weights)} | changes
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | changes))


@pytest.mark.usefixtures("server")
def test_a_good_folder_is_swapped_in_and_bad_ones_are_not_while_no_request_fails(frame, tmp_path):
    shipped, done, scores = (locate("grasp", None) / "model.onnx").read_bytes(), Event(), []
    renamed = shipped + b"\x32\x03new"  # The same network, with a description.
    with running_server("--models", str(tmp_path)) as own, Client(own.address) as client, ThreadPoolExecutor(1) as pool:

        def keep_planning():
            while not done.wait(0.05):
                scores.append(client.plan(frame).grasps[0].score)

        planning = pool.submit(keep_planning)
        try:
            eventually(lambda: scores)
            install(tmp_path, weights=renamed, calibration=[0.4, 0])
            eventually(lambda: metric(own, "graspd_model_info", version=hash_of(renamed)[:12]))
            new = client.plan(frame).grasps[0].score
            for spoil in (
                lambda: install(tmp_path, weights=shipped[:999], sha256=hash_of(shipped)),
                lambda: install(tmp_path, weights=b"not a network"),
                lambda: install(tmp_path, calibration=[0, -9]),
                lambda: (install(tmp_path), install(tmp_path, "detection", shipped)),
                lambda: (tmp_path / "detection").rename(tmp_path / "grasp_v2") and shutil.rmtree(tmp_path / "grasp"),
                lambda: [shutil.rmtree(folder) for folder in tmp_path.iterdir()],
            ):
                count = metric(own, "graspd_model_swaps_total", outcome="refused")
                spoil()
                eventually(lambda count=count: metric(own, "graspd_model_swaps_total", outcome="refused") > count)
                assert client.plan(frame).grasps[0].score == new
        finally:
            done.set()
        planning.result()
        assert set(scores) == {scores[0], new}
        assert scores[0] != new
        assert metric(own, "graspd_models_refused") == 1
