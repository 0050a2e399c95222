"""Models folders of release 0.1.0: they are refused with the fix, and `graspd migrate` loses nothing of them."""

import errno
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from threading import Event

import pytest

from graspd import InvalidInput
from graspd_cli.train import train
from graspd_models.detection.detector import Detector
from graspd_models.detection.features import CHANNELS
from graspd_models.grasp.planner import jaws_critic
from graspd_models.local import load_pipeline
from graspd_models.migration.folder import migrate
from graspd_models.runtime.folder import Model, hash_of, locate
from graspd_models.runtime.inputs import OtherInputs
from graspd_services import assembly
from graspd_services.server.changes import Changes
from graspd_services.server.swapping import Serving
from staging import disk_full_at, graspd, save_frame

RELEASE = "6699324cd9f5faca0048fc78fe0a31402f5ba97a"
RELEASED = Path(__file__).parent / "released/models"
OLD_DETECTOR = json.loads((RELEASED / "detection/manifest.json").read_text())["sha256"]


def field(number, value):
    """Of a protobuf message, with a value under 128. The onnx package comes only with the train extra."""
    if isinstance(value, int):
        return bytes([number << 3, value])
    value = value.encode() if isinstance(value, str) else value
    length = [len(value)] if len(value) < 128 else [len(value) & 127 | 128, len(value) >> 7]
    return bytes([number << 3 | 2, *length]) + value


def network(**shapes):
    """An ONNX file with these float inputs, which gives back the first."""

    def tensor(name, shape):
        axes = b"".join(field(1, field(1 if isinstance(axis, int) else 2, axis)) for axis in shape)
        return field(1, name) + field(2, field(1, field(1, 1) + field(2, axes)))

    first = next(iter(shapes))
    node = field(1, field(1, first) + field(2, "same") + field(4, "Identity"))
    inputs = b"".join(field(11, tensor(*each)) for each in shapes.items())
    graph = node + field(2, "tiny") + inputs + field(12, tensor("same", shapes[first]))
    return field(1, 8) + field(7, graph) + field(8, field(2, 17))


def write(folder, source, weights, **changes):
    manifest = json.loads((source / "manifest.json").read_text()) | {"sha256": hash_of(weights)} | changes
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.onnx").write_bytes(weights)
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


def old_detector(folder, **changes):
    return write(folder, RELEASED / "detection", network(image=(1, 12, "height", "width")), **changes)


def shipped_weights(name):
    return (locate(name, None) / "model.onnx").read_bytes()


def tuned_weights(name):
    return shipped_weights(name) + field(6, "tuned")  # The same network, with a description.


def released_critic(models, weights=None, **changes):
    weights = weights or network(**Model("grasp").input_shapes | {"sides": ("rows", 2, 8)})
    return write(models / "grasp", RELEASED / "grasp", weights, **changes)


def own(models, name):
    return write(models / name, locate(name, None), tuned_weights(name))


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def report(models):
    return "\n".join(migrate(models))


def assert_serves_shipped(models, *names):
    load_pipeline(models)
    assert [locate(name, models) for name in names] == [locate(name, None) for name in names]


@pytest.fixture
def models(tmp_path):
    old_detector(tmp_path / "my models/detection")
    return tmp_path / "my models"


@pytest.fixture
def release(tmp_path):
    """A copy of every model that the release shipped."""

    def git(*arguments):
        return subprocess.check_output(["git", *arguments], cwd=Path(__file__).parent.parent, stderr=subprocess.DEVNULL)

    try:
        for name in ("detection", "shape", "grasp", "embedding", "flow", "goal"):
            (folder := tmp_path / "release" / name).mkdir(parents=True)
            tree = f"{RELEASE}:models/graspd_models/{name}/weights"
            for file in git("ls-tree", "--name-only", tree).decode().split():
                (folder / file).write_bytes(git("show", f"{tree}/{file}"))
    except OSError, subprocess.CalledProcessError:
        pytest.skip(f"the released weights are read with git from commit {RELEASE[:7]}, which is not here")
    return tmp_path / "release"


def test_the_real_release_is_refused_and_then_plans_as_the_shipped_models_do(release, frame, pipeline):
    before = files_in(release)
    with pytest.raises(InvalidInput, match=f"graspd migrate {release}$"):
        load_pipeline(release)
    assert len(report(release).splitlines()) == 7, "a line for each model, and the outcome"
    assert {name.replace(".before-migration-1", ""): kept for name, kept in files_in(release).items()} == before
    assert_serves_shipped(release, "detection", "shape", "grasp")
    old, new = ([grasp.score for grasp in each.plan(frame).grasps] for each in (load_pipeline(release), pipeline))
    assert old
    assert old == new


@pytest.mark.parametrize("command", ["plan", "serve"])
def test_a_command_names_the_migration_in_one_line(models, command, frame, tmp_path):
    depth, camera, _ = save_frame(frame, tmp_path)
    options = {"plan": [depth, "--camera", camera], "serve": ["--port=0", "--metrics-port=0", "--log-level=error"]}
    result = graspd(command, *options[command], "--models", models)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert shlex.split(result.stderr.partition("; run ")[2]) == ["graspd", "migrate", str(models)]


@pytest.mark.parametrize("name", ["shape", "grasp"])
def test_training_against_an_old_detector_stops_before_any_work(models, name, tmp_path, monkeypatch):
    monkeypatch.setattr("graspd_services.server.allocator.prepare_to_train", lambda: None)
    with pytest.raises(InvalidInput, match="graspd migrate"):
        train(name, out=models, work=tmp_path / "work", effort=1e-6, jobs=1)
    assert not (tmp_path / "work").exists()


def test_a_reload_keeps_the_running_model_until_the_folder_is_migrated(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(Changes, "settled", lambda *_: [None])
    serving = Serving(lambda models: assembly.one_service("detection", models), tmp_path)
    running = serving.services
    old_detector(tmp_path / "detection")
    serving.watch(Event())
    assert serving.services is running
    assert f"graspd migrate {tmp_path}" in caplog.text
    report(tmp_path)
    serving.watch(Event())
    assert serving.services is not running


def test_the_network_decides_and_not_its_manifest(tmp_path):
    write(tmp_path / "detection", RELEASED / "detection", network(image=(1, CHANNELS, "height", "width")))
    assert Detector(tmp_path).model.folder == tmp_path / "detection"
    write(tmp_path / "detection", locate("detection", None), network(image=(1, 12, "height", "width")))
    with pytest.raises(OtherInputs, match=f"1×12×N×N, not 1×{CHANNELS}×N×N"):
        Detector(tmp_path)


@pytest.mark.parametrize("change", [{"hand": ("rows", 4)}, {"scalars": ("rows", 3)}, {"scalars": ("rows",)}])
def test_a_critic_of_other_inputs_is_refused_and_migrated_in_the_same_way(tmp_path, change):
    released_critic(tmp_path, network(**Model("grasp").input_shapes | change))
    with pytest.raises(OtherInputs, match=f"graspd migrate {tmp_path}$"):
        jaws_critic(tmp_path)
    report(tmp_path)
    assert_serves_shipped(tmp_path, "grasp")


def test_a_lone_detector_is_kept_whole_and_nothing_shipped_is_copied_in(models):
    (models / "detection/notes.txt").write_text("mine")
    before = files_in(models / "detection")
    assert "detection: moved to the shipped model" in report(models)
    assert names_in(models) == ["detection.before-migration-1"]
    assert files_in(models / "detection.before-migration-1") == before
    assert_serves_shipped(models, "detection")


def test_a_second_run_changes_nothing_and_a_later_one_keeps_the_first_backup(models):
    report(models)
    first = files_in(models)
    assert "nothing was changed" in report(models)
    assert files_in(models) == first
    old_detector(models / "detection", seed=1)
    report(models)
    assert files_in(models).items() > first.items()
    assert names_in(models) == ["detection.before-migration-1", "detection.before-migration-2"]


@pytest.mark.parametrize("names", [(), ("detection", "shape", "grasp")])
def test_a_current_or_empty_folder_is_not_changed(tmp_path, names):
    for name in names:
        shutil.copytree(locate(name, None), tmp_path / name)
    before, result = files_in(tmp_path), graspd("migrate", tmp_path)
    assert (result.returncode, result.stderr, files_in(tmp_path)) == (0, "", before)
    assert "nothing was changed" in result.stdout


def test_the_users_own_models_stay_and_are_served(models):
    folders = [own(models, name) for name in ("shape", "goal", "embedding", "flow")]
    for name in ("naming", "goal_rotation", "cornell"):
        folders.append(write(models / name, RELEASED / "detection", network(image=(1, 3)), model=name))
    before, said = [files_in(folder) for folder in folders], report(models)
    assert [files_in(folder) for folder in folders] == before
    for folder in folders:
        assert f"{folder.name}: left as it is" in said
        assert Model(folder.name, models).folder == folder


def test_shapes_that_the_release_adapted_are_still_served_with_the_shipped_critic(release, frame):
    adapted = write(release / "shape", release / "shape", (release / "shape/model.onnx").read_bytes() + field(6, "own"))
    said = report(release)
    assert "shape: left as it is, and served" in said
    assert "graspd train grasp --calibrate" in said
    pipeline = load_pipeline(release)
    assert pipeline.shape.model.folder == adapted
    plan = pipeline.plan(frame, details=True)
    assert plan.grasps
    assert plan.doubts.keys() == plan.shapes.keys()


@pytest.mark.parametrize("is_trained", [False, True], ids=["recalibrated", "trained"])
def test_the_users_critic_stays_and_they_are_told_how_to_refit_it(models, is_trained):
    own(models, "shape")
    partners = {"detection": OLD_DETECTOR, "shape": hash_of(tuned_weights("shape"))}
    weights = (tuned_weights if is_trained else shipped_weights)("grasp")
    before = files_in(released_critic(models, weights, calibration=[1.1, 1.4], calibrated_with=partners))
    for said in (report(models), report(models)):
        assert "Your critic was calibrated with another detection model" in said
        assert f"graspd train grasp {'--calibrate ' * (not is_trained)}--out '{models}'" in said
    assert files_in(jaws_critic(models).model.folder) == before


def test_a_server_sends_the_owner_of_a_stale_calibration_to_the_migration(tmp_path, caplog):
    released_critic(tmp_path, shipped_weights("grasp"))
    assembly.one_service("grasp", tmp_path)
    assert f"another detection model; graspd migrate {tmp_path}" in caplog.text


def test_a_spare_does_not_leave_the_folder_refused(models):
    old_detector(models / "detection_v1", seed=1)
    before = sorted(files_in(models).values())
    assert "detection_v1: a spare" in report(models)
    assert sorted(files_in(models).values()) == before
    assert_serves_shipped(models, "detection")


@pytest.mark.parametrize("link", ["", "detection", "detection/model.onnx"])
def test_relative_links_still_lead_to_the_old_files(models, tmp_path, link):
    before, store = files_in(models / "detection"), (models / link).rename(tmp_path / "store")
    (models / link).symlink_to(os.path.relpath(store, (models / link).parent))
    report(models)
    assert store.exists(), "other folders may share it"
    assert files_in(models / "detection.before-migration-1") == before
    assert_serves_shipped(models, "detection")


@pytest.mark.parametrize("failing", ["grasp", "detection"])
@pytest.mark.parametrize("cause", [errno.EROFS, errno.ENOSPC, None], ids=["read-only", "full", "interrupted"])
def test_a_run_that_stops_loses_nothing_and_the_next_finishes(models, monkeypatch, failing, cause):
    released_critic(models)
    before, rename = sorted(files_in(models).values()), Path.rename

    def rename_or_fail(path, target):
        if path.name == failing:
            raise OSError(cause, os.strerror(cause)) if cause else KeyboardInterrupt
        return rename(path, target)

    expected = pytest.raises(InvalidInput, match=os.strerror(cause)) if cause else pytest.raises(KeyboardInterrupt)
    with monkeypatch.context() as patch, expected:
        patch.setattr(Path, "rename", rename_or_fail)
        report(models)
    with pytest.raises(OtherInputs):
        load_pipeline(models)
    report(models)
    assert sorted(files_in(models).values()) == before
    assert names_in(models) == ["detection.before-migration-1", "grasp.before-migration-1"]


def test_it_writes_no_file_so_needs_no_room(models):
    with disk_full_at(0):
        report(models)
    assert_serves_shipped(models, "detection")


@pytest.mark.parametrize("name", ["detection", "shape"])
def test_a_damaged_model_is_reported_before_anything_moves(models, name):
    own(models, "shape")
    released_critic(models)
    (models / name / "model.onnx").write_bytes(b"cut short")
    before = files_in(models)
    with pytest.raises(InvalidInput, match=f"{name}/model.onnx: its hash"):
        report(models)
    assert files_in(models) == before


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("absent", "No such file"),
        ("my models/detection/model.onnx", "Not a directory"),
        (".", "holds no model folder"),
        ("my models/detection", "is one model's folder.*graspd migrate '.*/my models'$"),
    ],
)
def test_a_path_that_is_no_models_folder_is_refused(models, tmp_path, path, cause):
    with pytest.raises(InvalidInput, match=cause):
        report(tmp_path / path)
    assert names_in(models) == ["detection"]


def test_it_needs_only_the_cpu_extra(models):
    absent = ["torch", "onnx", "pybullet", "mujoco", "trimesh", "joblib", "h5py", "graspd_sim"]
    program = f"import sys; sys.modules.update(dict.fromkeys({absent})); from graspd_cli import main; main()"
    subprocess.run([sys.executable, "-c", program, "migrate", models], check=True)
    assert_serves_shipped(models, "detection")
