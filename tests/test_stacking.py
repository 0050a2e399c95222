"""The stacking world, its recordings, and the shipped goal model through a real server."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from graspd import Client, InvalidInput
from graspd.files.attempts import goal_frames, read_attempts
from graspd.geometry import make_pose
from graspd.values.actions import ACTIONS, HOME, parse_action
from graspd_models.goal.encodings import decode_rotation, decode_translation, encode_pose
from graspd_services.process import running_server
from graspd_sim.stacking.cell import HOME_POSE, yawed
from graspd_sim.stacking.errors import angle_between, pose_errors
from staging import graspd, skip_without_pybullet


def test_there_are_41_actions_and_each_is_read_however_it_is_spelled():
    assert len({action.name for action in ACTIONS}) == 41
    assert [parse_action(action.name) for action in ACTIONS] == ACTIONS
    assert parse_action("Place(yellow, on red blue)").name == "place_yellow_on_redblue"
    assert parse_action("grasp red").name == "grab_red"


@pytest.mark.parametrize("text", ["place red on red", "grab purple", "do not grab red", "grab red2", ""])
def test_an_unknown_action_lists_the_valid_forms(client, text):
    image = np.zeros((240, 320, 3), np.uint8)
    with pytest.raises(InvalidInput, match=r'"grab X", "place X on Y".*red, green, blue, yellow'):
        client.goal(image, image, HOME_POSE, text)


@given(st.integers(0, 10**6))
def test_the_papers_encoding_round_trips(seed):
    rng = np.random.default_rng(seed)
    pose = make_pose(Rotation.random(None, rng).as_matrix(), rng.uniform(-1, 1, 3))
    values = encode_pose(pose)
    assert ((values >= 0) & (values <= 1)).all()
    assert np.allclose(make_pose(decode_rotation(values[3:]), decode_translation(values[:3])), pose, atol=1e-5)


def test_a_cubes_equivalent_grasps_count_as_one():
    angles = [
        angle_between((yawed(np.radians(turn)) @ HOME_POSE)[:3, :3], HOME_POSE[:3, :3]) for turn in (90, 190, -45)
    ]
    assert np.allclose(np.degrees(angles), (0, 10, 45), atol=1e-4)


def test_a_goal_is_the_frame_before_the_gripper_moves():
    gripper = np.array([0.055, 0.055, 0.055, 0.4, 1, 1, 0.6, 0.3, 0.055, 0.055])
    assert goal_frames(gripper).tolist() == [2, 2, 6, 6, 6, 6, 9, 9, 9, 9]


def test_recordings_have_the_data_sets_layout_and_bad_files_are_counted(recorded_attempts, tmp_path):
    good = shutil.copy(next(recorded_attempts.glob("*.success.h5f")), tmp_path)
    with h5py.File(good) as file:
        assert file["pose"].shape == file["pose_gripper_center"].shape == (len(file["depth_image"]), 7)
    (tmp_path / "a.success.h5f").touch()
    with h5py.File(tmp_path / "b.success.h5f", "w") as file:
        file["gripper"] = []
    (tmp_path / "c.success.h5f").write_bytes(Path(good).read_bytes()[:9000])
    shutil.copy(good, tmp_path / "d.error.failure.h5f")
    (attempt,), skipped = read_attempts(tmp_path)
    assert skipped == {"empty": 2, "corrupt": 1, "failed": 1}
    steps = list(dict.fromkeys(attempt.actions))
    assert [len(action.onto) for action in steps] == [0, 1, 0, 2, 0]
    assert np.allclose(attempt.poses[np.unique(attempt.goals)[[1, 3]], 2, 3], (0.085, 0.136), atol=0.006)


def test_goals_on_a_recording_are_near_and_alike_through_a_gateway(recorded_attempts, server, client):
    attempt = read_attempts(recorded_attempts)[0][0]
    frames = [frame for frame in range(0, len(attempt.goals), 7) if attempt.actions[frame] != HOME]
    first, *images = attempt.images([0, *frames])
    calls = [(first, image, attempt.poses[n], attempt.actions[n].name) for n, image in zip(frames, images, strict=True)]
    errors = [
        pose_errors(client.goal(*call), attempt.poses[attempt.goals[n]]) for n, call in zip(frames, calls, strict=True)
    ]
    assert (np.mean(errors, axis=0) < (0.01, np.radians(5))).all()
    stages = [f"--{stage}={server.address}" for stage in ("detection", "shape", "grasp")]
    with (
        running_server("goal") as alone,
        running_server("gateway", *stages, f"--goal={alone.address}") as gateway,
        Client(gateway.address) as through,
    ):
        assert np.array_equal(through.goal(*calls[0]), client.goal(*calls[0]))
    with pytest.raises(InvalidInput, match="shape of"):
        client.goal(first[:, :240], first[:, :240], HOME_POSE, "grab red")


def test_the_command_builds_the_stack_that_it_is_asked_for(server, tmp_path):
    result = graspd("stack", "red", "blue", "yellow", "--server", server.address, "--picture", tmp_path / "stack.png")
    assert result.stdout.splitlines()[-1] == "stacked yellow on blue on red"
    assert "different" in graspd("stack", "red", "red").stderr


def test_the_benchmark_ends_with_one_line_of_json():
    skip_without_pybullet()
    command = [sys.executable, "-m", "benchmarks.stacking", "--episodes", "3", "--seed", "9", "--toys", "--jobs", "1"]
    figures = json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[1]).splitlines()[-1])
    assert figures["stacked"] > 0.6
    assert figures["mean_cm"] < 2
    assert figures["mean_deg"] < 8
