"""From a grasp to an arm's motion."""

import json
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from graspd import GRIPPERS, InvalidInput, exports
from graspd.geometry import make_pose
from graspd.values.grippers import FRANKA_HAND
from graspd_sim.physics.hand import FloatingHand
from graspd_sim.robots.panda import Panda
from staging import assert_path_is_clear, graspd, photograph, set_table

ROOT = Path(__file__).parents[1]


def posed(position, quat_xyzw):
    return make_pose(Rotation.from_quat(quat_xyzw).as_matrix(), position)


def test_every_export_puts_the_pads_on_the_same_faces_of_a_cube(client, world):
    set_table(world, [((0.04, 0.04, 0.04), (0, 0))])
    grasp = client.plan(photograph(world, tilt=45)[0]).grasps[0]
    # The flange-to-TCP transform of PyBullet's own Panda, with Franka's distance: none of graspd's figures.
    arm = Panda(world, np.array([2.0, 0, 0]))
    hand = posed(*world.call("getLinkState", arm.body, 8, computeForwardKinematics=True)[4:6])
    flange_from_tcp = np.linalg.inv(arm.world_from_flange()) @ hand @ make_pose(np.eye(3), (0, 0, 0.1034))
    row, message = exports.graspnet_row(grasp), exports.moveit_grasp(grasp, "world")
    axes = row[4:13].reshape(3, 3)
    poses = [
        exports.tcp_pose(grasp),
        exports.tcp_pose(exports.twin(grasp)),
        posed(*exports.position_and_quaternion(grasp, "tcp")),
        exports.flange_pose(grasp) @ flange_from_tcp,
        posed(*exports.position_and_quaternion(grasp, "flange")) @ flange_from_tcp,
        posed(*(list(part.values()) for part in message["grasp_pose"]["pose"].values())) @ flange_from_tcp,
        make_pose(axes, row[13:16] + (row[3] - FRANKA_HAND.tip_reach) * axes[:, 0]),
    ]
    pads = [pose[:3, 3] + np.outer((-0.02, 0.02), pose[:3, 1]) for pose in poses]
    across = np.abs(grasp.pose[:2, 1]).argmax()
    for pair in pads:
        assert np.abs(pair[pair[:, across].argsort()] - pads[0][pads[0][:, across].argsort()]).max() < 0.001
    assert np.allclose(np.sort(pads[0][:, across]), (-0.02, 0.02), atol=0.005)
    assert np.linalg.det(axes) == pytest.approx(1)
    assert np.allclose(exports.twin(grasp).retreat[:3, 3], grasp.retreat[:3, 3])
    assert sum(message["pre_grasp_posture"]["points"][0]["positions"]) == pytest.approx(grasp.opening)


def test_exports_refuse_what_would_send_an_arm_to_the_wrong_place(client, frame):
    in_camera = client.plan(replace(frame, world_from_camera=None)).grasps[0]
    for export, *more in (
        [exports.tcp_pose],
        [exports.flange_pose],
        [exports.position_and_quaternion, "tcp"],
        [exports.moveit_grasp, "base"],
    ):
        with pytest.raises(InvalidInput, match="camera's frame"):
            export(in_camera, *more)
    with pytest.raises(InvalidInput, match="flange_yaw"):
        exports.flange_pose(client.plan(frame, gripper="wsg50").grasps[0])
    symmetric = client.plan(frame, gripper=GRIPPERS["robotiq_2f85"]).grasps[0]
    assert np.allclose(exports.twin(symmetric).pose, symmetric.pose * (-1, -1, 1, 1))
    with pytest.raises(InvalidInput, match="one side"):
        exports.twin(
            client.plan(frame, gripper=replace(FRANKA_HAND, boxes=[((0.03, 0, -0.1), (0.06, 0.02, -0.05))])).grasps[0]
        )


def test_a_mask_over_one_of_two_touching_boxes_lifts_it_and_leaves_the_other(client, world):
    set_table(world, [((0.04, 0.05, 0.06), (0, -0.025)), ((0.04, 0.05, 0.06), (0, 0.025))])
    frame, labels = photograph(world)
    grasp = client.plan(frame, target=labels == 1).grasps[0]
    assert_path_is_clear(grasp, np.random.default_rng(0).uniform((-0.02, 0, 0), (0.02, 0.05, 0.06), (20_000, 3)))
    outcome = FloatingHand.generated(world, FRANKA_HAND).attempt(grasp.pose, grasp.opening)
    assert (outcome.held, outcome.touched, outcome.pinched) == (world.objects[0], False, 1)


def test_a_pen_is_grasped_clear_of_the_table_and_a_card_is_not(client, world):
    set_table(world, [((0.14, 0.008, 0.008), (0, -0.08)), ((0.085, 0.054, 0.001), (0, 0.08))])
    frame, labels = photograph(world)
    pen = client.plan(frame).grasps[0]
    assert pen.pose[1, 3] == pytest.approx(-0.08, abs=0.005)
    assert_path_is_clear(pen, np.random.default_rng(0).uniform((-0.15, -0.2, -0.004), (0.15, 0.05, 0), (50_000, 3)))
    card = client.plan(frame, target=labels == 2)
    assert not card.grasps
    assert card.status == "no_target"


def test_the_panda_clears_a_table_from_a_wrist_camera(server):
    result = graspd("pick", "--source", "sim", "--wrist", "--scene", "packed", "--server", server.address)
    cleared, total = map(int, re.search(r"cleared (\d+) of (\d+)", result.stdout).groups())
    assert cleared == total >= 3


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="grpcurl is not installed")
def test_the_grpcurl_example_plans_from_the_protos_alone(server, client, frame, tmp_path):
    np.rint(frame.depth * 1000).astype("<u2").tofile(tmp_path / "depth.raw")
    command = [
        "bash",
        ROOT / "examples/plan.sh",
        tmp_path / "depth.raw",
        *["640", "480", "540", "540", "320", "240"],
        server.address,
    ]
    answer = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    expected = client.plan(replace(frame, color=None, world_from_camera=None)).grasps[0]
    assert np.allclose(answer["grasps"][0]["pose"]["matrix"], expected.pose.ravel())


def test_moveit_grips_with_force_and_asks_a_franka_for_the_objects_width(client, world):
    set_table(world, [((0.04, 0.04, 0.06), (0, 0))])
    grasp = client.plan(photograph(world)[0]).grasps[0]
    closing = exports.moveit_grasp(grasp, "world", arm_id="fr3")["grasp_posture"]
    assert closing["joint_names"] == ["fr3_finger_joint1", "fr3_finger_joint2"]
    assert sum(closing["points"][0]["positions"]) == pytest.approx(0.04, abs=0.005)
    assert closing["points"][0]["effort"] == [20, 20]
    assert exports.moveit_grasp(grasp, "world")["pre_grasp_posture"]["joint_names"][0] == "panda_finger_joint1"
    other = replace(grasp, gripper=GRIPPERS["robotiq_2f85"])
    message = exports.moveit_grasp(other, "world", lambda gap: {"knuckle": 0.8 - gap / 0.085 * 0.8}, "tcp", effort=50)
    assert [message["grasp_posture"]["points"][0][field] for field in ("positions", "effort")] == [[0.8], [50]]
    with pytest.raises(InvalidInput, match=r"^effort"):
        exports.moveit_grasp(grasp, "world", effort=0)
