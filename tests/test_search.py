import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from graspd.files.attempts import read_attempts
from graspd_models.goal.predictor import GoalPredictor
from graspd_models.runtime.folder import Model
from graspd_sim.stacking.errors import pose_errors
from staging import eventually

optuna = pytest.importorskip("optuna", reason="searching needs the train extra")

from graspd_models.runtime.sessions import session_of  # noqa: E402
from graspd_models.search import data_sets, designs, hypertree, renas  # noqa: E402
from graspd_models.search.storage import open_storage  # noqa: E402
from graspd_models.search.task import Examples, Task  # noqa: E402
from graspd_models.training.run import Run  # noqa: E402


def dots(count=600):
    """A user's own data set: where a dot is, plus an offset."""
    rng = np.random.default_rng(0)
    places, offsets = rng.integers(12, size=(count, 2)), rng.normal(0, 2, (count, 2))
    images = np.zeros((count, 1, 16, 16), np.uint8)
    for image, (row, column) in zip(images, places, strict=True):
        image[0, row : row + 4, column : column + 4] = 255
    examples = Examples({"picture": images, "offset": offsets}, places + offsets)
    return Task("dots", examples[:-100], examples[-100:-50], examples[-50:])


def test_random_designs_of_any_inputs_export_what_they_compute():
    rng, study = np.random.default_rng(0), optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    image, vector = rng.integers(256, size=(16, 3, 20, 28), dtype=np.uint8), rng.random((16, 5), np.float32)
    for index, inputs in enumerate(
        [{"a": image}, {"v": vector}, {"a": image, "v": vector, "b": image[:, :1], "w": vector}] * 3
    ):
        examples = Examples(inputs, rng.random((16, 2)) if index % 2 else np.arange(16) % 3)
        task = Task("any", examples, examples)
        design = renas.random_design(rng) if index > 5 else hypertree.suggest(study.ask(), task, [])
        trainer = designs.train(design, task, 30, 0, augment=True, steps=1)
        expected, weights = trainer.predict(examples)[0], designs.export(trainer.network, task).weights
        exported = session_of(weights).run(None, {name: values[:1] for name, values in inputs.items()})[0][0]
        assert np.allclose(exported, expected, atol=0.1, rtol=0.1), design


def test_the_controller_learns_to_prefer_what_lowers_the_loss(monkeypatch, tmp_path):
    def loss(trainer, _):
        return 0.5 ** sum(operation == 2 for _, operation in trainer.network.body.wiring)

    clock = iter(range(10**6))
    monkeypatch.setattr(renas, "CHILD_STEPS", 0)
    monkeypatch.setattr(renas.time, "process_time", lambda: next(clock))
    monkeypatch.setattr(renas.Trainer, "held_out_loss", loss)
    found = renas.propose(dots(200), 60, 0, tmp_path / "controller.pt")
    assert np.mean([np.array(design["wiring"])[:, 1] == 2 for _, design in found]) > 0.5, "chance is 0.2"


def test_each_queued_trial_goes_to_one_worker(tmp_path):
    url = f"sqlite:///{tmp_path / 'studies.db'}"
    queue = optuna.create_study(storage=open_storage(url), study_name="queue")
    for rank in range(24):
        queue.enqueue_trial({"rank": rank})
    workers = [optuna.load_study(storage=open_storage(url), study_name="queue") for _ in range(4)]
    with ThreadPoolExecutor(len(workers)) as pool:
        claimed = pool.map(lambda study: [study.ask().number for _ in range(6)], workers)
    assert sorted(number for numbers in claimed for number in numbers) == list(range(24))


def command(method, folder, jobs):
    places = ["--out", folder / "models", "--work", folder / "work", "--jobs", jobs, "--minutes", 0.2 / jobs]
    return [
        sys.executable,
        "-m",
        "graspd_cli",
        "search",
        method,
        "test_search:dots",
        *map(str, places),
        "--max-latency",
        "2",
    ]


def test_a_killed_search_resumes_with_more_workers_and_exports_a_winner_under_the_limit(tmp_path):
    def ended():
        database = f"sqlite:///{tmp_path / 'work/studies.db'}"
        study = optuna.load_study(study_name=min(optuna.get_all_study_names(database)), storage=database)
        return [(trial.number, trial.value) for trial in study.trials if trial.value is not None]

    def ended_so_far():
        assert first.poll() is None, "the search stopped before it could be killed"
        time.sleep(0.5)  # Each look locks the database.
        with contextlib.suppress(Exception):  # Until the database has been made.
            return (tmp_path / "work/studies.db").stat().st_size > 50_000 and ended()

    with subprocess.Popen(
        command("hypertree", tmp_path, 1), cwd=Path(__file__).parent, start_new_session=True, stdout=subprocess.DEVNULL
    ) as first:
        try:
            before = eventually(ended_so_far, 300)
        finally:
            os.killpg(first.pid, signal.SIGKILL)
    subprocess.run(command("hypertree", tmp_path, 2), cwd=Path(__file__).parent, check=True)
    assert ended()[: len(before)] == before
    scores = Model("dots", tmp_path / "models").manifest.scores
    assert scores["latency_ms"] <= 2
    assert np.isfinite(scores["test"])
    assert (tmp_path / "models/dots/search.png").exists()


@pytest.mark.slow
def test_renas_searches_a_users_own_data(tmp_path):
    subprocess.run(command("renas", tmp_path, 1), cwd=Path(__file__).parent, check=True)
    assert len(json.loads((tmp_path / "models/dots/design.json").read_text())["wiring"]) == 12
    assert np.isfinite(Model("dots", tmp_path / "models").manifest.scores["test"])


def test_a_searched_part_takes_over_that_part_of_the_goal(recorded_attempts, tmp_path):
    attempts = read_attempts(recorded_attempts)[0]
    task = data_sets.stacking(attempts * 5, "translation")
    trainer = designs.train(hypertree.HAND_MADE, task, 60, 0, augment=False, steps=60)
    Run(task.name, tmp_path, tmp_path).publish(designs.export(trainer.network, task).weights, "")
    attempt = attempts[0]
    call = *attempt.images([0, 9]), attempt.poses[9], attempt.actions[9].name
    ours, shipped = GoalPredictor(tmp_path).goal(*call), GoalPredictor().goal(*call)
    assert np.array_equal(ours[:3, :3], shipped[:3, :3])
    assert not np.array_equal(ours, shipped)
    assert pose_errors(ours, attempt.poses[attempt.goals[9]])[0] < 0.05
