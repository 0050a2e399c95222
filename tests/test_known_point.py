"""graspd check against one known point, which tells what one frame cannot."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

from graspd import Frame, Intrinsics
from graspd.geometry import invert, make_pose
from graspd_cli.app import app
from graspd_tools.camera_checks import check_frame
from staging import save_frame

PINHOLE = Intrinsics(540, 540, 326, 233)
DOWN = make_pose(np.array([[0, -1, 0], [-1, 0, 0], [0, 0, -1]]), (0.5, 0, 0.6))
ASLANT = make_pose(DOWN[:3, :3] @ Rotation.from_euler("xy", (20, 5), degrees=True).as_matrix(), (0.3, 0.05, 0.6))
TOP = (0.42, 0.12, 0.05)


def view(pose, top=TOP):
    """A table at z = 0, and over it the 4 cm square top of a block."""
    rays = PINHOLE.back_project(np.ones((480, 640))) @ pose[:3, :3].T
    to_table, to_top = ((height - pose[2, 3]) / rays[..., 2] for height in (0, top[2]))
    on_top = np.abs(pose[:3, 3] + rays * to_top[..., None] - top).max(2) < 0.02
    noise = np.random.default_rng(0).normal(0, 0.001, (480, 640))
    return Frame(np.where(on_top, to_top, to_table) + noise, PINHOLE, None, pose)


def found(frame, point=TOP):
    return {finding.topic: finding for finding in check_frame(frame, 0, point)}["point"]


def with_axes(frame, axes):
    return replace(frame, world_from_camera=frame.world_from_camera @ make_pose(np.array(axes), (0, 0, 0)))


SLIPS = {
    "inverted": lambda frame: replace(frame, world_from_camera=invert(frame.world_from_camera)),
    "rows were flipped": lambda frame: replace(frame, depth=frame.depth[::-1]),
    "mirrored": lambda frame: replace(frame, depth=frame.depth[:, ::-1]),
    "turned by 180°": lambda frame: replace(frame, depth=frame.depth[::-1, ::-1]),
    "OpenGL": lambda frame: with_axes(frame, np.diag([1, -1, -1])),
    "camera_link": lambda frame: with_axes(frame, [[0, -1, 0], [0, 0, -1], [1, 0, 0]]),
}


@pytest.mark.parametrize("pose", [DOWN, ASLANT], ids=["down", "aslant"])
def test_a_right_pose_passes_and_each_slip_is_named_alone(pose):
    frame = view(pose)
    assert found(frame).verdict == "ok"
    for cause, slip in SLIPS.items():
        finding = found(slip(frame))
        assert finding.wrong
        assert [each for each in SLIPS if each in finding.text] == [cause]


def test_a_rotation_read_in_column_order_is_named():
    transposed = replace(view(ASLANT), world_from_camera=make_pose(ASLANT[:3, :3].T, ASLANT[:3, 3]))
    assert "transposed" in found(transposed).text


@pytest.mark.parametrize("point", [(0.46, 0.12, 0.05), (0.55, -0.2, 0)], ids=["beside it", "on the bare table"])
def test_a_point_where_nothing_stands_is_wrong_and_no_cause_is_made_up(point):
    finding = found(view(DOWN), point)
    assert finding.wrong
    assert "would fit" not in finding.text


def test_a_point_that_a_flip_would_not_move_is_no_proof():
    on_the_middle_row = (0.5, 0.12, 0.05)
    finding = found(view(DOWN, on_the_middle_row), on_the_middle_row)
    assert finding.verdict == ""
    assert "rows were flipped" in finding.text


def test_a_point_fails_where_there_is_no_pose_or_no_object():
    assert "no world_from_camera" in found(replace(view(DOWN), world_from_camera=None)).text
    assert "nothing stands on the table" in found(view(DOWN, (9, 9, 0.05))).text


def test_the_command_says_where_the_camera_is_and_fails_an_inverted_pose_only_by_the_point(tmp_path):
    frame = replace(SLIPS["inverted"](view(DOWN)), color=np.zeros((480, 640, 3), np.uint8))
    depth, camera, _ = save_frame(frame, tmp_path)
    command = ["check", str(depth), "--camera", str(camera)]
    alone = CliRunner().invoke(app, command)
    with_point = CliRunner().invoke(app, [*command, "--known-point", *map(str, TOP)])
    assert (alone.exit_code, with_point.exit_code) == (0, 1)
    assert "taken to be at (0.000, 0.500, 0.600)" in alone.stdout
    assert "inverted" in with_point.stdout
