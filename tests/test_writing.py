"""Every write is whole or absent. The failures are the system's own."""

import os
import re
import stat
from pathlib import Path

import numpy as np
import pytest

from graspd import Frame, Intrinsics, InvalidInput
from graspd.arms.handeye.folder import add_view
from graspd.arms.handeye.poses import append_pose
from graspd.files.attempts import write_attempt
from graspd.rpc.saved_calls import SavedCall
from graspd.snapshots import list_scenes, save_snapshot
from graspd.values.actions import ACTIONS
from graspd.writing import write_file, write_files
from graspd_models.runtime.folder import Manifest, write_folder
from graspd_models.training.shards import cached_shards
from graspd_tools.pictures import save_pictures
from staging import disk_full_at

NOISE = np.random.default_rng(0).integers(256, size=(96, 128, 3), dtype=np.uint8)
FRAME = Frame(0.5 + NOISE[..., 0] / 1000, Intrinsics(100, 100, 64, 48), NOISE, np.eye(4))
MANIFEST = Manifest(format=1, model="grasp", sha256="", command="", seed=0, scores={}, limits="")
WRITERS = {
    "picture": lambda folder: save_pictures([NOISE], folder / "plan.png"),
    "call": lambda folder: SavedCall("Plan", NOISE.tobytes()).write(folder / "call.zip"),
    "snapshot": lambda folder: save_snapshot(folder, "bench", FRAME),
    "attempt": lambda folder: write_attempt(
        folder / "one.success.h5f", [(NOISE, FRAME.depth)], np.eye(4)[None], np.zeros(1), ACTIONS[:1]
    ),
    "camera file": lambda folder: write_file(folder / "camera.json", NOISE.tobytes(), overwrite=False),
    "calibration view": lambda folder: add_view(folder, FRAME, np.eye(4)),
    "model": lambda folder: write_folder(folder / "grasp", MANIFEST, b"weights", NOISE.tobytes()),
    "shard": lambda folder: cached_shards(folder, [lambda: NOISE], 1),
}


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("room", [0, 1000])
@pytest.mark.parametrize("name", WRITERS)
def test_a_failed_write_leaves_nothing_partial_and_can_be_tried_again(tmp_path, name, room, capsys):
    write, folder = WRITERS[name], tmp_path / "full"
    write(tmp_path / "roomy")
    whole = files_in(tmp_path / "roomy")
    with pytest.raises(InvalidInput, match=r"cannot write \S+: File too large$"), disk_full_at(room):
        write(folder)
    assert files_in(folder).items() < whole.items()
    assert not (folder / "grasp").exists()
    assert not list(folder.rglob(".*"))
    write(folder)
    assert files_in(folder).keys() == whole.keys()


@pytest.mark.parametrize("name", ["picture", "snapshot", "attempt", "calibration view", "model"])
def test_a_failed_write_keeps_what_was_there(tmp_path, name):
    WRITERS[name](tmp_path)
    before = files_in(tmp_path)
    with pytest.raises(InvalidInput), disk_full_at(10):
        WRITERS[name](tmp_path)
    assert files_in(tmp_path) == before


def test_half_a_pose_is_never_appended(tmp_path):
    append_pose(tmp_path / "poses.csv", "000.png", np.eye(4))
    before = files_in(tmp_path)
    with pytest.raises(InvalidInput), disk_full_at(len(before["poses.csv"]) + 20):
        append_pose(tmp_path / "poses.csv", "001.png", np.eye(4))
    assert files_in(tmp_path) == before


def test_an_empty_snapshot_index_is_mended(tmp_path):
    (tmp_path / "snapshots.json").touch()
    view = save_snapshot(tmp_path, "bench", FRAME)
    assert list_scenes(tmp_path) == [[view]]
    assert (tmp_path / "snapshots.json").read_text() == '{"format": 1}\n'


@pytest.mark.parametrize("has_links", [True, False])
def test_a_name_that_another_writer_takes_meanwhile_is_not_overwritten(tmp_path, monkeypatch, has_links):
    def refuse(*_):
        raise PermissionError

    if not has_links:
        monkeypatch.setattr(Path, "hardlink_to", refuse)
    write_file(tmp_path / "free", b"ours", overwrite=False)
    monkeypatch.setattr(os, "fsync", lambda _: (tmp_path / "taken").write_bytes(b"theirs"))
    for name in ("taken", "free"):
        with pytest.raises(InvalidInput, match=re.escape(f"{tmp_path / name}: File exists")):
            write_file(tmp_path / name, b"late", overwrite=False)
    assert files_in(tmp_path) == {"free": b"ours", "taken": b"theirs"}


def test_permissions_are_ordinary_and_links_and_pipes_stay_what_they_are(tmp_path):
    (tmp_path / "plain").mkdir()
    (tmp_path / "plain/file").touch()
    write_files(tmp_path / "ours", {"file": b"old"}, overwrite=False)
    write_file(tmp_path / "ours/alone", b"", overwrite=False)
    for ours, plain in (("ours", "plain"), ("ours/file", "plain/file"), ("ours/alone", "plain/file")):
        assert (tmp_path / ours).stat().st_mode == (tmp_path / plain).stat().st_mode

    (tmp_path / "ours/file").chmod(0o640)
    (tmp_path / "link").symlink_to("ours/file")
    write_file(tmp_path / "link", b"new", overwrite=True)
    assert (tmp_path / "ours/file").read_bytes() == b"new"
    assert stat.S_IMODE((tmp_path / "ours/file").stat().st_mode) == 0o640

    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        write_file(tmp_path / "pipe", b"through", overwrite=True)
        assert pipe.read() == b"through"


def test_files_join_a_folder_that_exists(tmp_path):
    write_files(tmp_path, {"goal/a": b"kept", "grasp/a": b"old"}, overwrite=True)
    write_files(tmp_path, {"grasp/a": b"1", "shape/a": b"2", "shape/b": b"3"}, overwrite=True)
    assert files_in(tmp_path) == {"goal/a": b"kept", "grasp/a": b"1", "shape/a": b"2", "shape/b": b"3"}
