"""graspd calibrate and graspd check."""

import time
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from graspd import InvalidInput
from graspd.arms.handeye.board import Board
from graspd.arms.handeye.poses import append_pose, read_poses
from graspd.arms.handeye.solving import solve
from graspd.files import read_calibration
from graspd.geometry import invert, make_pose
from graspd_sim.sensors.board_views import TRUE_POSES, board_views
from graspd_tools.camera_checks import check_frame, check_timestamps
from staging import INTRINSICS, graspd, photograph, save_frame, set_table


@pytest.mark.parametrize(("mount", "field"), [("fixed", "world_from_camera"), ("wrist", "flange_from_camera")])
def test_calibration_is_within_two_millimetres_and_a_third_of_a_degree(tmp_path, mount, field):
    assert " px, " in graspd("calibrate", tmp_path, "--mount", mount, "--source", "sim", "--seed", 4).stdout
    error = invert(TRUE_POSES[mount]) @ getattr(read_calibration(tmp_path / "calibrated.json"), field)
    assert np.linalg.norm(error[:3, 3]) < 0.002
    assert np.degrees(Rotation.from_matrix(error[:3, :3]).magnitude()) < 0.3
    calibration = read_calibration(tmp_path / "calibrated.json")
    assert (calibration.metres_per_unit, calibration.table_height) == (0.001, pytest.approx(0, abs=0.002))
    assert "exists" in graspd("calibrate", tmp_path, "--mount", mount).stderr


def test_a_calibration_that_would_mislead_is_refused_by_cause():
    seen = [
        (Board().find(frame.color), pose) for frame, pose in board_views(Board(), "wrist", 9, np.random.default_rng(1))
    ]
    spinning = [Rotation.from_euler("z", angle).as_matrix() for angle in np.linspace(0, 2, 9)]
    for views, mount, cause in (
        (seen[:4], "wrist", "6 are needed"),
        (seen, "fixed", "fit a wrist camera"),
        (
            [(corners._replace(on_board=corners.on_board * 1.04), pose) for corners, pose in seen],
            "wrist",
            "0.9[56]. times",
        ),
        ([(seen[0][0], seen[1][1]), *seen[1:]], "wrist", "view0 is"),
        (
            [(corners, make_pose(turn, (0, 0, 0))) for (corners, _), turn in zip(seen, spinning, strict=True)],
            "wrist",
            "one axis",
        ),
    ):
        with pytest.raises(InvalidInput, match=cause):
            solve({f"view{number}": view for number, view in enumerate(views)}, INTRINSICS, mount)


@pytest.mark.parametrize(
    "text",
    [
        "image,x,y,z,qx,qy,qz,qw\na.png,0.5,0,0.25,0,0,0,1\n",
        "\ufeffImage;QW;QX;QY;QZ;X;Y;Z\r\na.png;1;0;0;0;0,5;0;0,25\r\n;;;;;;;\r\n",
        "image  x y z  qx qy qz qw\na.png  0.5 0 0.25  0 0 0 1",
        "sep=;\nCell 2, Monday\n\nimage;x;y;z;qx;qy;qz;qw;note\na.png;0.5;0;0.25;0;0;0;1;\n",
        "# image x y z qx qy qz qw\n  # First try\na.png 0.5 0 0.25 0 0 0 1\n",
    ],
)
def test_poses_read_the_same_however_they_were_saved(tmp_path, text):
    (tmp_path / "poses.csv").write_bytes(text.encode())
    assert np.array_equal(read_poses(tmp_path / "poses.csv")["a.png"], make_pose(np.eye(3), (0.5, 0, 0.25)))
    append_pose(tmp_path / "poses.csv", "b.png", pose := make_pose(np.eye(3)[[1, 2, 0]] * [1, -1, -1], (0.1, 0.2, 0.3)))
    assert np.allclose(read_poses(tmp_path / "poses.csv")["b.png"], pose)


@pytest.mark.parametrize(("above", "cause"), [("", "no rows"), ("a.png,0,0,0,0,0,0,1\n", "above its rows")])
def test_poses_with_nothing_under_the_header_are_refused(tmp_path, above, cause):
    (tmp_path / "poses.csv").write_text(f"{above}image,x,y,z,qx,qy,qz,qw\n")
    with pytest.raises(InvalidInput, match=cause):
        read_poses(tmp_path / "poses.csv")


def test_check_passes_a_good_frame_and_names_each_fault(world):
    set_table(world)
    for body, rgb in zip(world.objects, np.eye(3) * 0.7, strict=True):
        world.call("changeVisualShape", body, -1, rgbaColor=(*rgb, 1))
    frame = photograph(world)[0]

    def wrong(height=0, **changes):
        return {finding.topic for finding in check_frame(replace(frame, **changes), height) if finding.wrong}

    assert wrong() == set()
    assert wrong(color=np.roll(frame.color, 16, 1)) == {"color"}
    assert wrong(None, depth=frame.depth / 8, world_from_camera=None, color=None) == {"units"}
    assert "intrinsics" in wrong(intrinsics=replace(frame.intrinsics, cx=424, fx=715, width=640, height=480))
    crop = replace(frame.intrinsics, cx=frame.intrinsics.cx - 200, width=440, height=480)
    assert wrong(depth=frame.depth[:, 200:], color=frame.color[:, 200:], intrinsics=crop) == set()
    assert wrong(0.05) == {"table"}
    for degrees in (4, 30, 180):
        turn = make_pose(Rotation.from_euler("x", degrees, degrees=True).as_matrix(), (0, 0, 0))
        assert wrong(None, world_from_camera=turn @ frame.world_from_camera) == {"table"}


def test_check_finds_stale_timestamps(frame):
    now = time.time() + np.arange(5) / 30
    for stamps, stale in ((now - 0.03, False), (now - 4, True), (now * 0 + 7, True)):
        frames = [replace(frame, depth=frame.depth + 0.001 * n, timestamp=stamp) for n, stamp in enumerate(stamps)]
        assert check_timestamps(frames, list(now)).wrong == stale


def test_the_check_command_fails_on_wrong_units(frame, tmp_path):
    depth, camera, _ = save_frame(frame, tmp_path)
    good, bad = (graspd("check", depth, "--camera", camera, *more) for more in ([], ["--depth-scale", 1]))
    assert (good.returncode, bad.returncode) == (0, 1)
    assert "level within" in good.stdout
    assert bad.stdout.startswith("WRONG")
