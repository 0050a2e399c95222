import json
from dataclasses import replace

import numpy as np
import pytest

from graspd import GraspdError
from graspd.snapshots import list_scenes, read_snapshot, save_snapshot
from graspd_models.runtime.folder import Model
from graspd_models.scene.scan import Scan
from graspd_models.shape.training.episodes import Snapshot, associate
from graspd_sim.sensors.episodes import episodes
from staging import graspd, save_frame


def test_snapshots_read_back_whole_and_are_never_replaced(frame, tmp_path):
    saved = [save_snapshot(tmp_path, scene, frame) for scene in ("shelf 1", "shelf 1", "tote")]
    assert list_scenes(tmp_path) == [saved[:2], saved[2:]]
    read = read_snapshot(saved[1])
    assert read.intrinsics == frame.intrinsics
    for name in ("depth", "color", "world_from_camera"):
        assert np.array_equal(getattr(read, name), getattr(frame, name))


def test_what_cannot_be_a_snapshot_is_refused(frame, tmp_path):
    with pytest.raises(GraspdError, match="world_from_camera"):
        save_snapshot(tmp_path, "a", replace(frame, world_from_camera=None))
    with pytest.raises(GraspdError, match=r"^scene"):
        save_snapshot(tmp_path, "../outside", frame)
    (tmp_path / "snapshots.json").write_text('{"format": 2}')
    with pytest.raises(GraspdError, match="format 1"):
        save_snapshot(tmp_path, "a", frame)
    assert [path.name for path in tmp_path.iterdir()] == ["snapshots.json"]


def test_record_adds_a_frame_from_files(frame, tmp_path):
    depth, camera, _ = save_frame(frame, tmp_path)
    assert graspd("record", tmp_path / "mine", "--scene", "a", "--depth", depth, "--camera", camera).returncode == 0
    assert np.array_equal(read_snapshot(tmp_path / "mine/a/000").depth, frame.depth)


def test_objects_are_followed_across_views_by_depth_alone():
    rng, lengths = np.random.default_rng(0), []
    for _, views in episodes(4, 6, False, (240, 320), rng):
        # Each view numbers its objects differently, as a detector would.
        snapshots = {
            Snapshot(
                Scan.on_support(view.depth, None, view.intrinsics, None),
                (view.labels + shift) * (view.labels > 0),
                view.world_from_camera,
            ): shift
            for shift, view in enumerate(views)
        }
        for track in associate(list(snapshots)):
            assert len({sighting.label - snapshots[sighting.snapshot] for sighting in track}) == 1
            lengths.append(len(track))
    assert np.mean(lengths) > 4


@pytest.mark.slow
def test_adapting_improves_held_out_scores_and_writes_a_servable_folder(frame, tmp_path):
    pytest.importorskip("torch", reason="training needs the train extra")
    assert (
        graspd("record", tmp_path / "shots", "--source", "sim", "--unfamiliar", "--scenes", 6, "--views", 4).returncode
        == 0
    )
    models = tmp_path / "models"
    result = graspd(
        "train",
        "shape",
        "--snapshots",
        tmp_path / "shots",
        "--effort",
        0.1,
        "--out",
        models,
        "--work",
        tmp_path / "work",
    )
    assert result.returncode == 0, result.stderr
    before, after = next(
        map(float, line.split()[1:]) for line in result.stdout.splitlines() if line.startswith("mask_iou")
    )
    assert after > before
    shape, critic = Model("shape", models).manifest, Model("grasp", models).manifest
    assert critic.calibrated_with["shape"] == shape.sha256 != Model("shape").manifest.sha256
    depth, camera, _ = save_frame(frame, tmp_path)
    assert json.loads(graspd("plan", depth, "--camera", camera, "--models", models, "--json").stdout)["grasps"]
