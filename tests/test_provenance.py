"""A manifest says what was run and by which code, and gives away nothing private."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import typer

from graspd_cli.app import app
from graspd_models.local import load_pipeline
from graspd_models.runtime.folder import TRAINABLE, Model, read_checked, read_manifest
from graspd_models.training import provenance, revision
from graspd_models.training.provenance import command_line
from graspd_models.training.revision import Revision, revision_of
from graspd_models.training.run import Run
from graspd_models.training.shards import cached_shards

SHIPPED = ("detection", "shape", "grasp", "cup", "embedding", "flow", "goal")
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


def git(root, *arguments):
    settings = "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"
    return subprocess.check_output(["git", *settings, *arguments], cwd=root, text=True).strip()


def commit_all(root):
    git(root, "init", "--quiet")
    git(root, "add", ".")
    git(root, "commit", "--quiet", "--allow-empty", "--message", "All")
    return git(root, "rev-parse", "HEAD")


def package_in(folder):
    (package := folder / "graspd_models").mkdir(parents=True)
    (package / "__init__.py").touch()
    return package


@pytest.fixture
def start_at(monkeypatch):
    """As a new process would, at the given commit."""

    def start(commit):
        monkeypatch.setattr(revision, "RUNNING", Revision(commit))
        monkeypatch.setattr(provenance, "_reused", set())

    return start


def publish(folder):
    Run("lids", folder, folder).publish(b"weights", "")
    return read_manifest(folder / "lids/manifest.json")


@needs_git
@pytest.mark.parametrize(
    ("touched", "suffix"),
    [("snapshots.json", ""), ("models/graspd_models/__init__.py", "-dirty"), ("models/graspd_models/new.py", "-dirty")],
)
def test_a_clone_gives_its_commit_and_whether_its_code_had_changed(tmp_path, monkeypatch, touched, suffix):
    package = package_in(tmp_path / "models")
    commit = commit_all(tmp_path)
    (tmp_path / touched).write_text("1")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "another"))
    assert revision_of(package) == Revision(commit + suffix)


@needs_git
@pytest.mark.parametrize("folder", ["vendor", "vendor/graspd/models", ".venv/lib/site-packages"])
def test_a_repository_around_a_copy_lends_it_no_commit(tmp_path, folder):
    package = package_in(tmp_path / folder)
    commit_all(tmp_path)
    assert revision_of(package) == Revision()


def test_a_clone_without_git_has_no_known_commit(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.setenv("PATH", "")
    assert revision_of(package_in(tmp_path / "models")) == Revision()


@pytest.mark.parametrize(
    ("origin", "commit"),
    [
        (None, None),
        ({"url": "file:///home/ada/graspd", "dir_info": {}}, None),
        ({"url": "https://ada:secret@example.com/graspd", "vcs_info": {"vcs": "git", "commit_id": "abc"}}, "abc"),
    ],
)
def test_an_installed_package_gives_what_pip_recorded(tmp_path, origin, commit):
    (records := tmp_path / "graspd-1.2.dist-info").mkdir()
    (records / "METADATA").write_text("Name: graspd\nVersion: 1.2\n")
    if origin:
        (records / "direct_url.json").write_text(json.dumps(origin))
    assert revision_of(package_in(tmp_path)) == Revision(commit, "1.2")


def test_a_command_keeps_every_digit_and_no_path():
    line = command_line("train", "goal", attempts=Path("/home/ada"), garment=None, seed=0, effort=0.123456789)
    assert line == "graspd train goal --attempts DIR --seed 0 --effort 0.123456789"


def test_a_model_made_from_python_claims_no_command(tmp_path):
    assert publish(tmp_path).command.startswith("none: ")


def test_data_made_at_other_commits_is_declared_however_indirectly_it_is_used(tmp_path, start_at):
    start_at("first")
    cached_shards(tmp_path / "scenes", [int], 1)
    assert publish(tmp_path).resumed_from == []
    start_at("second")
    cached_shards(tmp_path / "scenes", [int], 1)
    cached_shards(tmp_path / "attempts", [int], 1)
    start_at("third")
    assert publish(tmp_path).resumed_from == [], "what lies unread in the work folder does not count"
    cached_shards(tmp_path / "attempts", [int], 1)
    assert (publish(tmp_path).commit, publish(tmp_path).resumed_from) == ("third", ["first", "second"])


def test_data_of_unknown_origin_is_declared(tmp_path, start_at):
    start_at("first")
    cached_shards(tmp_path / "scenes", [int], 1)
    (stamp,) = (tmp_path / "scenes").glob("*.revisions")
    stamp.unlink()
    cached_shards(tmp_path / "scenes", [int], 1)
    assert publish(tmp_path).resumed_from == ["unknown"]


def test_a_checkpoint_from_another_commit_is_declared(tmp_path, start_at):
    torch = pytest.importorskip("torch", reason="training needs the train extra")
    from graspd_models.training.loop import fit

    network = torch.nn.Linear(1, 1)
    for commit in ("first", "second"):
        start_at(commit)
        fit(network, lambda *_: network.weight.sum(), 2, 0.1, tmp_path / "lids.pt", seed=0)
    assert publish(tmp_path).resumed_from == ["first"]


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_manifest_names_a_commit_and_its_trainable_weights(name):
    model = Model(name)
    assert re.fullmatch(r"[0-9a-f]{40}(-dirty)?", model.manifest.commit or model.manifest.committed_in)
    assert read_checked(model.folder / TRAINABLE, model.manifest.trainable_sha256)


def test_the_shipped_weights_fit_their_budget():
    assert 0 < sum(path.stat().st_size for name in SHIPPED for path in Model(name).folder.iterdir()) <= 40e6


def test_folders_as_release_0_1_wrote_them_plan_the_same(tmp_path, pipeline, frame):
    """Its detector read other inputs, and is left to test_migrate.py."""
    released = {"format", "model", "sha256", "seed", "scores", "limits", "calibrated_with", "calibration"}
    for name in ("shape", "grasp"):
        model = Model(name)
        fields = {key: value for key, value in model.manifest.model_dump().items() if key in released}
        (folder := tmp_path / name).mkdir()
        (folder / "manifest.json").write_text(json.dumps(fields | {"command": f"graspd train {name} --seed 0"}))
        shutil.copy(model.folder / "model.onnx", folder)
        assert Model(name, tmp_path).folder == folder
    old, new = (
        [(grasp.score, grasp.pose.tolist()) for grasp in planner.plan(frame).grasps]
        for planner in (load_pipeline(tmp_path), pipeline)
    )
    assert old
    assert old == new


def dots(_=None):
    from graspd_models.search.task import Examples, Task

    examples = Examples({"place": np.zeros((8, 1))}, np.arange(8) % 2)
    return Task("dots", examples, examples)


def test_a_search_records_its_options_but_not_its_password_or_folders(tmp_path, monkeypatch):
    pytest.importorskip("torch", reason="searching needs the train extra")
    from graspd_models.search import results

    commands = []

    def publish_search(*arguments):
        commands.append(arguments[-1])
        return publish(tmp_path)

    monkeypatch.setattr(results, "conduct", lambda *_: [])  # So the storage is never opened.
    monkeypatch.setattr(results, "publish", publish_search)
    private = "--data", tmp_path, "--storage", "sqlite:///secret.db", "--pretrained", tmp_path, "--out", tmp_path
    public = "--pretrained", "some/resnet", "--max-latency", 2.5, "--jobs", 3, "--random"
    arguments = "search", "hypertree", "test_provenance:dots", *private, *public
    typer.main.get_command(app).main(list(map(str, arguments)), standalone_mode=False)
    assert commands == [
        "graspd search hypertree test_provenance:dots --data DIR --minutes 55 --jobs 3 --max-latency 2.5 "
        "--storage URL --pretrained DIR --pretrained some/resnet --random --seed 0"
    ]


def test_a_search_remembers_every_commit_that_worked_on_it(start_at):
    pytest.importorskip("torch", reason="searching needs the train extra")
    import optuna

    from graspd_models.search import results

    study = optuna.create_study()
    study.optimize(lambda _: 0, n_trials=1)
    for commit in ("first", "second"):
        start_at(commit)
        results._sign(study)
    assert sorted(results._signers(study)) == ["first", "second", "unknown"]
