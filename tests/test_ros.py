"""The ROS 2 node, on real rclpy: that of a sourced ROS, or of the wheels in the venv that GRASPD_ROS names."""

import json
import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from shutil import which
from xml.etree import ElementTree

import numpy as np
import pytest
import typer

from arm_suite.cells import CELLS
from bags import Bag, compressed_depth
from graspd.cameras.ros_transforms import NoPose, Transforms
from graspd.geometry import pose_from
from graspd_cli.app import app
from staging import BLOCKS, at, save_frame
from stations import WORKSPACE

UR5 = CELLS["ur5"]
TESTS = Path(__file__).parent
PACKAGE = TESTS.parent / "ros/graspd_ros"
# DDS finds its peers by multicast and shared memory, so it gets a loopback and a /dev/shm of its own.
ALONE = ["unshare", "--map-root-user", "--net", "--mount", "sh", "-c"]
ALONE += ['ip link set lo up && mount -t tmpfs tmpfs /dev/shm && exec "$@"', "sh"]


def ros_environment(home):
    paths, more = [PACKAGE, *sys.path], {"ROS_HOME": str(home)}  # Our numpy comes before the wheels' own.
    more["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(TESTS / "ros_large_images.xml")
    if wheels := os.environ.get("GRASPD_ROS"):
        (packages,) = Path(wheels).glob("lib/python*/site-packages")
        paths += [packages, TESTS / "ros_stand_in"]
        libraries = [Path(wheels, "lib"), *packages.glob("ros_*.libs")]
        more |= {"LD_LIBRARY_PATH": os.pathsep.join(map(str, libraries)), "AMENT_PREFIX_PATH": wheels}
    elif find_spec("rclpy") is None:
        pytest.skip("ROS 2 is not sourced, and GRASPD_ROS names no venv with its wheels")
    if which("unshare") is None or subprocess.run([*ALONE, "true"], capture_output=True).returncode:
        pytest.skip("ROS's discovery cannot be kept to a network namespace here")
    return os.environ | more | {"PYTHONPATH": os.pathsep.join(map(str, filter(None, paths)))}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("ros")


@pytest.fixture(scope="module")
def seen(frame, folder):
    environment, (_, camera, _) = ros_environment(folder), save_frame(frame, folder)
    bag, depth = Bag(folder / "cell.mcap"), np.rint(frame.depth * 1000).astype(np.uint16)
    bag.tf("base", "optical", frame.world_from_camera)
    for stream in ("depth", "color"):
        bag.info(f"/camera/{stream}", frame.intrinsics, depth.shape, "optical")
    bag.image("/camera/depth/image_raw", depth.astype(">u2"), "16UC1", "optical")
    bag.image("/camera/color/image_raw", frame.color[..., ::-1].copy(), "bgr8", "optical")
    bag.compressed("/camera/depth/png/compressedDepth", compressed_depth(depth), "16UC1; compressedDepth", "optical")
    workspace = str(np.ravel(WORKSPACE).tolist())
    command = [
        *ALONE,
        sys.executable,
        TESTS / "ros_cell.py",
        bag.write(),
        PACKAGE / "config/cell.yaml",
        camera,
        workspace,
        UR5.urdf,
        json.dumps(dict(zip(UR5.model.joint_names, map(float, UR5.home), strict=True))),
    ]
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, timeout=600, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def poses_of(rows):
    return np.array([pose_from(row[:3], row[3:], "pose") for row in rows])


@pytest.mark.parametrize("node", ["by_tf", "by_file"])
def test_a_played_recording_gives_the_grasps_of_graspd_plan(seen, folder, capsys, node):
    files = [folder / "depth.png", "--camera", folder / "camera.json", "--color", folder / "color.png"]
    arguments = ["plan", *files, "--workspace", *np.ravel(WORKSPACE), "--json"]
    typer.main.get_command(app).main(list(map(str, arguments)), standalone_mode=False)
    expected, answer = json.loads(capsys.readouterr().out)["grasps"], seen[node]
    assert expected
    assert (answer["success"], answer["frame_id"], answer["reply"]["code"]) == (True, "base_link", 1), answer["reply"]
    replied = [grasp["pose"] for grasp in answer["reply"]["grasps"]]
    for poses in (poses_of(answer["poses"]), poses_of(answer["hands"]), replied):
        np.testing.assert_allclose(poses, [grasp["pose"] for grasp in expected], atol=0.001, rtol=0)
    assert answer["grippers"] == [grasp["gripper"] for grasp in expected]
    for name in ("score", "opening"):
        assert answer[f"{name}s"] == pytest.approx([grasp[name] for grasp in expected], abs=0.001)


def test_with_an_arm_a_pick_needs_its_joint_states_and_gives_its_path(seen, pipeline, frame):
    assert "/joint_states has not given shoulder_pan_joint" in seen["no_joints"]["reply"]["error"]
    best = seen["armed"]["reply"]["grasps"][0]
    assert seen["armed"]["path"] == np.ravel(best["joints"]).tolist()
    expected = pipeline.plan(frame, workspace=WORKSPACE, arm=UR5.model, joints=UR5.home).grasps[0]
    assert best["joints"] == pytest.approx(expected.joints, abs=0.01)


def test_a_failed_grasp_is_avoided(seen):
    first, second = (seen[name]["reply"]["grasps"][0]["object_id"] for name in ("by_tf", "after_failure"))
    assert first != second


def test_a_plan_is_for_an_image_and_a_pose_from_after_the_request(seen):
    moved = seen["moved"]
    assert moved["success"], moved["reply"]
    assert moved["stamp"] >= moved["asked"]
    assert seen["simulated"]["success"], seen["simulated"]["reply"]
    assert seen["simulated"]["stamp"] > seen["simulated"]["now"] - 0.25  # /clock comes in ticks, 0.5 s ahead of images.
    for row in moved["poses"]:
        assert min(np.hypot(row[0] - 0.1 - x, row[1] - y) for _, (x, y) in BLOCKS) < 0.04


def test_a_stopped_camera_is_a_fault_that_clears_the_last_plan(seen):
    stopped = seen["stopped"]
    assert (stopped["success"], stopped["reply"]["code"]) == (False, 20)
    # The second is for a last image that DDS had to send again.
    assert re.search("no new image on /camera/depth/image_raw|old by its timestamp", stopped["reply"]["error"])
    assert stopped["poses"] == stopped["hands"] == stopped["scores"] == []


def test_parameters_are_checked_as_they_are_given(seen):
    too_high, no_workspace, taken = seen["refusals"]
    assert too_high.startswith("min_score: expected 0 to 1")
    assert no_workspace.startswith("workspace: a station needs one")
    assert (taken, seen["moved"]["reply"]["gripper"]) == ("", "wsg50")
    assert "obstacle: no such parameter; is it obstacles?" in seen["misspelt"]


def test_the_nodes_stop_cleanly(seen):
    assert seen["exits"] == [0, 0]


def test_live_tf_keeps_only_its_last_seconds_and_starts_again_when_time_does(tmp_path):
    bag, tree = Bag(tmp_path / "moves.mcap"), Transforms(kept=2)
    for second in (*np.arange(10, 15, 0.25), 1, 1.25):
        bag.tf("base", "hand", at(second, 0, 0), second)
    for _, _, message in bag.messages[:-2]:
        tree.add(message, static=False)
    assert tree.between("base", "hand", 13.1)[0, 3] == pytest.approx(13.1)
    with pytest.raises(NoPose):
        tree.between("base", "hand", 11)
    for _, _, message in bag.messages[-2:]:
        tree.add(message, static=False)
    assert tree.between("base", "hand", 1.1)[0, 3] == pytest.approx(1.1)
    with pytest.raises(NoPose):
        tree.between("base", "hand", 13.1)


def test_the_launch_file_starts_what_the_package_installs():
    node = ElementTree.parse(PACKAGE / "launch/graspd.launch.xml").find("node")
    assert node.get("pkg") == ElementTree.parse(PACKAGE / "package.xml").findtext("name")
    assert f'"{node.get("exec")} = ' in (PACKAGE / "setup.py").read_text()
    assert f"/{node.get('name')}:" in (PACKAGE / "config/cell.yaml").read_text()
