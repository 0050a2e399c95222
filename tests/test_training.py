import json

import numpy as np
import pytest
from scipy.spatial import KDTree

from graspd_models.runtime.folder import Model
from graspd_sim.cloth.clouds import Rig
from graspd_sim.cloth.episodes import play
from graspd_sim.cloth.garments import make_garment
from staging import graspd, save_frame

torch = pytest.importorskip("torch", reason="training needs the train extra")

from graspd_models.shape.training.chamfer import COVERAGE_WEIGHT, chamfer_loss  # noqa: E402
from graspd_models.training import loop  # noqa: E402
from graspd_models.training.replay import Replay  # noqa: E402


def test_the_chamfer_loss_matches_a_k_d_tree():
    a, b = (np.random.default_rng(size).random((size, 3), np.float32) for size in (300, 500))
    expected = KDTree(b).query(a)[0].mean() + COVERAGE_WEIGHT * KDTree(a).query(b)[0].mean()
    assert chamfer_loss(loop.on_device(a[None]), loop.on_device(b[None])).item() == pytest.approx(expected, rel=1e-3)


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

    def run(name, fail_at=None):
        torch.manual_seed(0)
        network = torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.Dropout(0.2), torch.nn.Linear(8, 1))

        def loss_of(step, rng):
            if step == fail_at:
                raise KeyboardInterrupt
            return network(torch.tensor(rng.random((16, 4), np.float32), device=loop.DEVICE)).square().mean()

        loop.fit(network, loss_of, 20, 0.1, tmp_path / name, seed=0)
        return network[0].weight

    with pytest.raises(KeyboardInterrupt):
        run("broken.pt", fail_at=11)
    assert torch.equal(run("broken.pt"), run("whole.pt"))


def test_a_replay_draws_the_same_after_a_restart_and_with_any_jobs():
    def draws(first, jobs):
        replay = Replay(lambda rng: [{"value": rng.random(2)}], 0, 4, jobs)
        return [replay.draw(step, np.random.default_rng(step))["value"].tolist() for step in range(first, 500)]

    assert draws(0, 1)[450:] == draws(450, 2)


@pytest.mark.parametrize(
    "model", [pytest.param(name, marks=pytest.mark.slow) for name in ("detection", "shape")] + ["grasp"]
)
def test_training_writes_a_folder_that_plans(tmp_path, tmp_path_factory, frame, model):
    arguments = [
        "train",
        model,
        "--effort",
        0.0001,
        "--out",
        tmp_path / "models",
        "--work",
        tmp_path_factory.getbasetemp() / "work",
    ]
    trained = graspd(*arguments)
    assert trained.returncode == 0, trained.stderr
    manifest = json.loads((tmp_path / "models" / model / "manifest.json").read_text())
    assert manifest["command"] == f"graspd train {model} --seed 0 --effort 0.0001"
    assert manifest["scores"]
    depth, camera, _ = save_frame(frame, tmp_path)
    assert (
        json.loads(graspd("plan", depth, "--camera", camera, "--models", tmp_path / "models", "--json").stdout)["frame"]
        == "world"
    )
    assert "exists" in graspd(*arguments).stderr, "a finished model is never overwritten"


@pytest.mark.parametrize("model", ["embedding", "flow"])
def test_cloth_training_writes_a_folder_that_is_scored_through_the_serving_code(tmp_path, tmp_path_factory, model):
    trained = graspd(
        "train", model, "--effort", 1e-6, "--out", tmp_path, "--work", tmp_path_factory.getbasetemp() / "work"
    )
    assert trained.returncode == 0, trained.stderr
    assert all(0 < value < 1 for value in Model(model, tmp_path).manifest.scores.values())


def test_unlabelled_sequences_tune_both_stages_and_never_make_them_worse(tmp_path):
    rng = np.random.default_rng(5)
    garment, vertices, _ = play(make_garment("tshirt", rng), rng)
    (folder := tmp_path / "sequences/first").mkdir(parents=True)
    for frame, each in enumerate(vertices[:12]):
        np.save(folder / f"{frame}.npy", Rig.random(rng, 3).see(garment, each, rng, 40).points)
    places = "--sequences", folder.parent, "--out", tmp_path / "models", "--work", tmp_path / "work"
    trained = graspd("train", "embedding", *places, "--effort", 0.001)
    assert "on this tshirt" in trained.stdout, trained.stderr
    for line in trained.stdout.splitlines()[-2:]:
        name, before, after = line.split()[:3]
        assert 0 < float(before) < 0.3
        assert float(after) <= float(before) if (tmp_path / "models" / name).exists() else "stays" in line


def test_the_goal_model_learns_from_the_simulator_and_from_recordings(tmp_path, recorded_attempts):
    for name, more in (("simulated", []), ("recorded", ["--attempts", recorded_attempts])):
        trained = graspd(
            "train", "goal", *more, "--effort", 1e-6, "--jobs", 1, "--out", tmp_path / name, "--work", tmp_path
        )
        assert trained.returncode == 0, trained.stderr
    fresh, tuned = (Model("goal", tmp_path / name).manifest.scores["mean_metres"] for name in ("simulated", "recorded"))
    assert tuned < 0.02 < fresh, "recordings start from the shipped weights"
