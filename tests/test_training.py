import json

import numpy as np
import pytest
from scipy.spatial import KDTree

from graspd_models.runtime.folder import TRAINABLE, Model, read_checked
from graspd_models.training.revision import RUNNING
from graspd_sim.cloth.clouds import Rig
from graspd_sim.cloth.episodes import play
from graspd_sim.cloth.garments import make_garment
from graspd_sim.physics.solids import Solid, box
from staging import graspd, save_frame

torch = pytest.importorskip("torch", reason="training needs the train extra")

from graspd_models.cloth.embedding.training import adaptation  # noqa: E402
from graspd_models.grasp.training import calibration  # noqa: E402
from graspd_models.shape.training.chamfer import furthest, nearest_distances  # noqa: E402
from graspd_models.shape.training.surface_loss import surface_loss  # noqa: E402
from graspd_models.training import loop  # noqa: E402
from graspd_models.training.replay import Replay  # noqa: E402
from graspd_models.training.run import Run  # noqa: E402

PARTNERS = {"detection": [], "shape": ["detection"], "grasp": ["detection", "shape"]}


def written(name, models):
    """The manifest of a folder that a command wrote, which must name this code and hold its trainable weights."""
    model = Model(name, models)
    assert model.folder == models / name
    assert read_checked(model.folder / TRAINABLE, model.manifest.trainable_sha256)
    assert (model.manifest.commit, model.manifest.version) == RUNNING
    assert str(models.parent) not in (model.folder / "manifest.json").read_text()
    return model.manifest


def test_nearest_and_furthest_points_match_a_k_d_tree_and_numpy():
    a, b = (np.random.default_rng(size).random((size, 3), np.float32) for size in (300, 500))
    one, other = loop.on_device(a[None]), loop.on_device(b[None])
    for ours, theirs in zip(nearest_distances(one, other), (KDTree(b).query(a), KDTree(a).query(b)), strict=True):
        assert ours.mean().item() == pytest.approx(theirs[0].mean(), rel=1e-3)
    assert furthest(one, other - 0.5)[0].tolist() == ((b - 0.5) @ a.T).argmax(1).tolist()


def test_the_surface_loss_is_least_for_the_true_surface_with_honest_doubts():
    rng, cube = np.random.default_rng(0), Solid([box((2, 2, 2))])
    true, points = cube.sample_with_normals(1024, rng), cube.sample_surface(1024, rng)

    def loss_of(points, doubt):
        predicted = np.column_stack([points, np.full(len(points), doubt)]).astype(np.float32)
        return surface_loss(torch.tensor(predicted[None]), torch.tensor(true[None]), torch.tensor([0.15])).item()

    fuzzy, spiked = points + rng.normal(0, 0.05, points.shape), points * np.where(np.arange(1024) < 20, 1.1, 1)[:, None]
    assert loss_of(points, 0.01) < min(loss_of(each, 0.01) for each in (fuzzy, 1.03 * points, 0.97 * points))
    assert loss_of(spiked, 0.01) > loss_of(points, 0.01) + 0.02, "a few strays make it too wide for the hand"
    assert loss_of(fuzzy, 0.04) < min(loss_of(fuzzy, 0.004), loss_of(fuzzy, 0.4))


def test_muon_steps_as_torchs_does():
    torch.manual_seed(0)
    start, gradients = torch.randn(12, 7), torch.randn(4, 12, 7)
    ours, theirs = (torch.nn.Parameter(start.clone()) for _ in range(2))
    reference = torch.optim.Muon([theirs], weight_decay=0.05, adjust_lr_fn="match_rms_adamw")
    for weight, optimiser in ((ours, loop.Muon([ours], 0.05, False)), (theirs, reference)):
        optimiser.param_groups[0]["lr"] = 0.1
        for weight.grad in gradients:
            optimiser.step()
    assert (ours - theirs).norm() < 0.05 * (theirs - start).norm()


def test_an_interrupted_run_ends_where_an_unbroken_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(loop, "STEPS_BETWEEN_REPORTS", 5)  # Checkpoints are written only at reports.
    taken = []

    def run(name, fail_at=None):
        torch.manual_seed(0)
        network = torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.Dropout(0.2), torch.nn.Linear(8, 1))

        def loss_of(step, rng):
            if step == fail_at:
                raise KeyboardInterrupt
            taken.append(step)
            return network(torch.tensor(rng.random((16, 4), np.float32), device=loop.DEVICE)).square().mean()

        loop.fit(network, loss_of, 20, 0.1, tmp_path / name, seed=0)
        return network[0].weight

    with pytest.raises(KeyboardInterrupt):
        run("broken.pt", fail_at=11)
    resumed = run("broken.pt")
    assert taken == [*range(11), *range(10, 20)], "it carried on from the last checkpoint"
    assert torch.equal(resumed, run("whole.pt"))


def random_samples(rng):
    return [{"value": rng.random(2)}]


def test_a_replay_draws_the_same_after_a_restart_and_with_any_jobs():
    def draws(first, jobs):
        replay = Replay(random_samples, 0, 4, jobs)
        return [replay.draw(step, np.random.default_rng(step))["value"].tolist() for step in range(first, 500)]

    unbroken = draws(0, 1)
    assert unbroken[450] != unbroken[451]
    assert unbroken[450:] == draws(450, 2)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["detection", "shape", "grasp"])
def test_training_writes_a_folder_that_plans(tmp_path, tmp_path_factory, frame, model):
    arguments = [
        "train",
        model,
        "--effort",
        0.0001,
        "--jobs",
        1,
        "--out",
        tmp_path / "models",
        "--work",
        tmp_path_factory.getbasetemp() / "work",
    ]
    trained = graspd(*arguments)
    assert trained.returncode == 0, trained.stderr
    manifest = written(model, tmp_path / "models")
    assert manifest.command == f"graspd train {model} --seed 0 --effort 0.0001"
    assert manifest.trained_with == {name: Model(name).manifest.sha256 for name in PARTNERS[model]}
    # A critic that has barely trained may offer no grasp, and then has no calibration error.
    assert manifest.scores == {"attempts": 0} or manifest.scores.keys() == Model(model).manifest.scores.keys()
    depth, camera, _ = save_frame(frame, tmp_path)
    assert (
        json.loads(graspd("plan", depth, "--camera", camera, "--models", tmp_path / "models", "--json").stdout)["frame"]
        == "world"
    )
    assert "exists" in graspd(*arguments).stderr, "a finished model is never overwritten"


@pytest.mark.parametrize("model", [pytest.param("embedding", marks=pytest.mark.slow), "flow"])
def test_cloth_training_writes_a_folder_that_is_scored_through_the_serving_code(tmp_path, tmp_path_factory, model):
    places = "--out", tmp_path, "--work", tmp_path_factory.getbasetemp() / "work"
    trained = graspd("train", model, "--effort", 1e-6, "--jobs", 1, *places)
    assert trained.returncode == 0, trained.stderr
    scores = written(model, tmp_path).scores
    assert scores.keys() == Model(model).manifest.scores.keys()
    assert 0 < min(scores.values()) <= max(scores.values()) < 1


@pytest.fixture(scope="module")
def sequences(tmp_path_factory):
    rng = np.random.default_rng(5)
    garment, vertices, _ = play(make_garment("tshirt", rng), rng)
    (folder := tmp_path_factory.mktemp("sequences") / "first").mkdir()
    for frame, each in enumerate(vertices[:12]):
        np.save(folder / f"{frame}.npy", Rig.random(rng, 3).see(garment, each, rng, 40).points)
    return folder.parent


@pytest.mark.slow
def test_unlabelled_sequences_tune_both_stages_and_write_those_that_improved(tmp_path, sequences):
    places = "--sequences", sequences, "--out", tmp_path / "models", "--work", tmp_path / "work"
    trained = graspd("train", "embedding", *places, "--effort", 0.001, "--jobs", 1)
    assert "on this tshirt" in trained.stdout, trained.stderr
    rows = {line.split()[0]: line.split()[1:] for line in trained.stdout.splitlines()[-2:]}
    assert list(rows) == ["flow", "embedding"]
    for name, (before, after, verdict, *_) in rows.items():
        assert 0 < float(before) < 0.3
        assert 0 < float(after) < 0.3
        assert (tmp_path / "models" / name).exists() == (verdict == "wrote")


@pytest.mark.parametrize(("improved", "worsened"), [("flow", "embedding"), ("embedding", "flow")])
def test_only_a_stage_whose_held_out_error_fell_is_written(tmp_path, sequences, monkeypatch, improved, worsened):
    errors = {improved: [0.2, 0.1], worsened: [0.2, 0.3]}
    monkeypatch.setattr(adaptation, "_flow_error", lambda *_: errors["flow"].pop(0))
    monkeypatch.setattr(adaptation, "_drift", lambda *_: errors["embedding"].pop(0))
    for name, network in (("flow", adaptation.flows), ("embedding", adaptation.descriptors)):  # Exporting is slow.
        monkeypatch.setattr(network, "export", lambda _, name=name: (Model(name).folder / "model.onnx").read_bytes())
    adaptation.adapt(Run("embedding", tmp_path / "models", tmp_path / "work", effort=1e-6), sequences, "tshirt")
    assert [folder.name for folder in (tmp_path / "models").iterdir()] == [improved]
    manifest = written(improved, tmp_path / "models")
    assert manifest.started_from == Model(improved).manifest.sha256
    assert list(manifest.scores.values()) == [0.1]


def test_a_calibration_is_scored_on_scenes_that_it_was_not_fitted_to(tmp_path, monkeypatch):
    played = {"fitted": [], "scored": []}

    def outcomes(trial, make_planner, rounds):
        """Half of all attempts succeed while it is being fitted, and none after."""
        critic = make_planner.args[1]
        purpose = "fitted" if critic is None else "scored"
        played[purpose].append((trial.seed, Model("grasp", critic).manifest.calibration))
        return np.array([[0.9, purpose == "fitted"], [0.9, False]])

    monkeypatch.setattr(calibration, "outcomes", outcomes)
    calibration.recalibrate(Run("grasp", tmp_path / "models", tmp_path / "work", effort=10, command="the command"))
    manifest, shipped = written("grasp", tmp_path / "models"), Model("grasp").manifest
    (fitted_seeds, _), (scored_seeds, scored_lines) = (map(set, zip(*each, strict=True)) for each in played.values())
    assert fitted_seeds.isdisjoint(scored_seeds)
    assert scored_lines == {manifest.calibration} != {shipped.calibration}
    assert manifest.scores["calibration_error"] == 0.9
    assert (manifest.command, manifest.started_from, manifest.committed_in) == ("the command", shipped.sha256, None)


def test_the_goal_model_learns_from_the_simulator_and_from_recordings(tmp_path, recorded_attempts):
    for name, more in (("simulated", []), ("recorded", ["--attempts", recorded_attempts])):
        trained = graspd(
            "train", "goal", *more, "--effort", 1e-6, "--jobs", 1, "--out", tmp_path / name, "--work", tmp_path
        )
        assert trained.returncode == 0, trained.stderr
    fresh, tuned = (written("goal", tmp_path / name) for name in ("simulated", "recorded"))
    assert tuned.scores["mean_metres"] < 0.02 < fresh.scores["mean_metres"], "recordings start from the shipped weights"
    assert (fresh.started_from, tuned.started_from) == (None, Model("goal").manifest.sha256)
    assert tuned.command == "graspd train goal --attempts DIR --seed 0 --effort 1e-06"
