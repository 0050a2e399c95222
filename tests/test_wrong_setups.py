"""A set-up that would put grasps in the wrong place is read rightly, or refused."""

import json
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import yaml
from PIL import Image
from scipy.io import savemat
from typer.testing import CliRunner

from graspd import Frame, Intrinsics, InvalidInput, depth_from_buffer
from graspd.arms.handeye.board import Board
from graspd.arms.handeye.folder import add_view, calibrate_folder
from graspd.cameras.folder import Folder
from graspd.cameras.mounts import mounted
from graspd.files import Calibration, read_frame
from graspd.geometry import invert, look_at, quat_xyzw_of, shifted, transform
from graspd.picking import clear_table
from graspd.rpc.saved_calls import saved_plan
from graspd.rpc.wire import plans
from graspd.snapshots import read_snapshot, save_snapshot
from graspd.v1 import gateway_pb2
from graspd_cli.app import app
from graspd_cli.sources import Source
from graspd_sim.physics.world import World
from graspd_sim.sensors.board_views import board_views
from graspd_sim.sensors.views import orbit
from graspd_tools.camera_checks import check_frame
from graspd_tools.table_survey import level_table_height
from staging import INTRINSICS, at, save_frame, set_table

PINHOLE = {"fx": 540, "fy": 540, "cx": 320, "cy": 240}
KEEP_OUT = [((-0.1, -0.2, 0), (0.1, 0.2, 0.2))]
OPENGL_AXES = np.diag([1, -1, -1, 1])


@pytest.fixture(scope="module")
def depth(frame, tmp_path_factory):
    return save_frame(frame, tmp_path_factory.mktemp("frame"))[0]


@pytest.fixture
def camera_with(tmp_path):
    def write(**keys):
        (path := tmp_path / "camera.yaml").write_text(yaml.safe_dump(PINHOLE | keys))
        return path

    return write


@pytest.fixture(params=["pipeline", "client"])
def planner(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def renders():
    """Depth with no noise, from straight above and at a slant."""
    with World() as world:
        set_table(world)
        poses = [orbit(np.zeros(3), 0.5, np.radians(tilt), 0.3) for tilt in (0, 30)]
        return [world.render(pose, INTRINSICS, (480, 640))[1].astype(float) for pose in poses]


def easy_handeye(pose, on_hand=False, tracked="camera_color_optical_frame"):
    values = [*pose[:3, 3].tolist(), *quat_xyzw_of(pose).tolist()]
    transformation = dict(zip(["x", "y", "z", "qx", "qy", "qz", "qw"], values, strict=True))
    return {"parameters": {"eye_on_hand": on_hand, "tracking_base_frame": tracked}, "transformation": transformation}


def easy_handeye2(pose, kind="eye_on_base"):
    translation = dict(zip("xyz", pose[:3, 3].tolist(), strict=True))
    rotation = dict(zip("xyzw", quat_xyzw_of(pose).tolist(), strict=True))
    parameters = {"calibration_type": kind, "tracking_base_frame": "camera_color_optical_frame"}
    return {"parameters": parameters, "transform": {"translation": translation, "rotation": rotation}}


@pytest.mark.parametrize(
    "keys_for",
    [
        lambda pose: {"camera_to_world": pose.tolist()},
        lambda pose: {"cam2world": pose.ravel().tolist()},
        lambda pose: {"world_to_camera": invert(pose).tolist()},
        easy_handeye,
        lambda pose: easy_handeye(pose)["parameters"] | {"transformation": easy_handeye(pose)["transformation"]},
        easy_handeye2,
    ],
)
def test_a_pose_whose_direction_is_plain_is_read(frame, depth, camera_with, keys_for):
    read = read_frame(depth, camera_with(**keys_for(frame.world_from_camera)))
    assert np.allclose(read.world_from_camera, frame.world_from_camera)
    assert not read.unused_pose


@pytest.mark.parametrize(
    ("keys_for", "cause"),
    [
        (lambda pose: {"extrinsics": pose.tolist()}, "extrinsics looks like a pose"),
        (lambda pose: {"T_world_camera": pose.tolist()}, "T_world_camera looks like"),
        (lambda pose: {"pose": {"position": [0, 0, 1], "orientation": [1, 0, 0, 0]}}, "pose looks like"),
        (lambda pose: {"cell": {"X": pose.tolist()}}, "cell.X looks like"),
        (lambda pose: {"R": pose[:3, :3].tolist(), "t": pose[:3, 3].tolist()}, "t looks like"),
        (lambda pose: {"flange_from_camera": pose.tolist()}, "on the flange"),
        (lambda pose: {"camera_to_world": (pose @ OPENGL_AXES).tolist()}, "its axes"),
        (lambda pose: {"camera_to_world": (OPENGL_AXES @ pose).tolist()}, "its axes"),
        (lambda pose: {"camera_to_world": shifted(pose, (0, 0, 600)).tolist()}, "give metres"),
        (lambda pose: {"camera_to_world": pose.T.tolist()}, "transposed"),
        (lambda pose: easy_handeye(pose, on_hand=True), "on the flange"),
        (lambda pose: easy_handeye(pose, tracked="camera_link"), "camera_link.*optical"),
        (lambda pose: easy_handeye2(pose, "eye_in_hand"), "on the flange"),
    ],
)
def test_any_other_pose_opens_but_takes_no_constraint(pipeline, frame, depth, camera_with, keys_for, cause):
    read = read_frame(depth, camera_with(**keys_for(frame.world_from_camera)))
    assert read.world_from_camera is None
    with pytest.raises(InvalidInput, match=f"not used, so obstacles .*{cause}"):
        pipeline.plan(read, obstacles=KEEP_OUT)


def test_what_is_no_pose_of_the_camera_is_not_taken_for_one(frame, depth, camera_with):
    board_poses = {"avg_reprojection_error": 0.2, "extrinsic_parameters": [[0.1, 0.2, 0.3, 0, 0, 0.5]]}
    viewer = {"intrinsic": {"intrinsic_matrix": [540, 0, 0, 0, 540, 0, 320, 240, 1]}}
    viewer["extrinsic"] = invert(frame.world_from_camera).ravel("F").tolist()
    for keys in (board_poses, viewer, {"purpose": "cell 2", "exposure": 80, "extrinsics": np.eye(4).tolist()}):
        read = read_frame(depth, camera_with(**keys))
        assert (read.world_from_camera, read.unused_pose) == (None, "")


@pytest.mark.parametrize(
    ("extra", "is_a_pose"),
    [
        ({"cameras": [{"camera_to_world": at(0, 0, 1).tolist()}]}, True),
        ({"frames": [{"matrix": at(0, 0, 1).tolist()}]}, True),
        ({"mount": {"x": 0.4, "y": 0, "z": 0.6, "roll": 3.14, "pitch": 0, "yaw": 0}}, True),
        ({"tx": 0.4, "ty": 0, "tz": 0.6}, True),
        ({"H": at(0, 0, 1)[:3].tolist()}, True),
        ({"pos": [0.4, 0, 0.6], "quat": [1, 0, 0, 0]}, True),
        ({"purpose": ["cell 3"], "pitch": 0.003}, False),
    ],
)
def test_a_pose_is_noticed_in_any_form(depth, camera_with, extra, is_a_pose):
    assert bool(read_frame(depth, camera_with(**extra)).unused_pose) == is_a_pose


def test_poses_in_an_array_or_a_struct_are_noticed_and_an_image_is_not(depth, tmp_path):
    matrix = [[540, 0, 320], [0, 540, 240], [0, 0, 1]]
    np.savez(tmp_path / "many.npz", K=matrix, camera_to_world=np.tile(at(0, 0, 1), (20, 1, 1)))
    savemat(tmp_path / "struct.mat", {"K": matrix, "extrinsics": {"R": np.eye(3), "t": np.ones(3)}})
    np.savez(tmp_path / "image.npz", K=matrix, undistorted=np.ones((40, 40)))
    noticed = [bool(read_frame(depth, tmp_path / name).unused_pose) for name in ("many.npz", "struct.mat", "image.npz")]
    assert noticed == [True, True, False]


def test_a_table_height_that_is_no_number_is_ignored(frame, depth, camera_with):
    camera = camera_with(world_from_camera=frame.world_from_camera.tolist(), table_height="unknown")
    assert read_frame(depth, camera).table_height is None


@pytest.mark.parametrize(("tilt", "near", "far"), [(0, 0.1, 3), (10, 0.01, 10)])
def test_a_buffer_from_overhead_is_refused_and_its_metres_are_not(tilt, near, far):
    """A table 0.6 m away, and the near side of a box that stands on it."""
    slopes = (np.arange(640) - INTRINSICS.cx) / INTRINSICS.fx
    table = 0.6 / (1 + np.tan(np.radians(tilt)) * slopes)
    metres = np.tile(table, (480, 1))
    metres[220:260, 400:460] = np.clip(0.1013 / slopes[400:460], 0.537, table[400:460])
    for sound in (metres, cv2.blur(metres, (7, 7))):
        assert Frame(sound.astype(np.float32), INTRINSICS).depth.max() > 0.59
    with pytest.raises(InvalidInput, match="depth buffer"):
        Frame((far / (far - near) * (1 - near / metres)).astype(np.float32), INTRINSICS)


def test_an_unused_pose_is_refused_with_each_constraint_and_otherwise_said(planner, frame, depth, camera_with, caplog):
    read = read_frame(depth, camera_with(pose=frame.world_from_camera.tolist()))
    for options in ({"workspace": KEEP_OUT[0]}, {"reach": ((0, 0, 0), 1)}, {"approach": ((0, 0, -1), 0.5)}):
        with pytest.raises(InvalidInput, match="pose was not used"):
            planner.plan(read, **options)
    assert planner.plan(read).frame == planner.plan(read).frame == "camera"
    assert caplog.text.count("pose was not used") == 1
    assert planner.plan(replace(read, world_from_camera=frame.world_from_camera), workspace=KEEP_OUT[0]).grasps


def test_an_unused_pose_stops_streams_and_robots(client, frame, depth, camera_with):
    camera = camera_with(pose=frame.world_from_camera.tolist())
    watch = client.watch(Folder(depth.parent, camera), obstacles=KEEP_OUT)
    with watch, pytest.raises(InvalidInput, match="pose was not used"):
        next(watch)
    with client.stream() as stream, pytest.raises(InvalidInput, match="pose was not used"):
        stream.plan(read_frame(depth, camera), obstacles=KEEP_OUT)
    with pytest.raises(InvalidInput, match=r"a robot needs.*pose was not used"):
        next(clear_table(Folder(depth.parent, camera), client, robot=None))
    with pytest.raises(InvalidInput, match=r"^--camera: .*pose looks like"), Source("sim", camera).opened():
        pass


@pytest.mark.parametrize("planes", [(0.01, 10), (0.1, 5), (0.3, 2)])
def test_a_depth_buffer_is_refused_and_its_planes_convert_it(renders, camera_with, tmp_path, planes):
    near, far = planes
    for metres in renders:
        buffer = np.where(metres > 0, far / (far - near) * (1 - near / metres.clip(near)), 1).astype(np.float32)
        np.save(path := tmp_path / "depth.npy", buffer)
        with pytest.raises(InvalidInput, match=r"0–1 depth buffer.*--depth-buffer NEAR FAR"):
            read_frame(path, camera_with())
        assert np.abs(read_frame(path, camera_with(), depth_buffer=planes).depth - metres).max() < 1e-4
        assert np.abs(depth_from_buffer(buffer, near, far) - metres).max() < 1e-4


def test_metres_under_one_are_no_buffer(renders):
    for metres in renders:
        assert metres.max() < 1
        noisy = metres + np.random.default_rng(0).normal(0, 0.0005, metres.shape)
        for values in (metres, metres.round(3), metres.round(4), metres.astype(np.float16), noisy.round(3)):
            assert np.abs(Frame(values, INTRINSICS).depth - values).max() < 0.001


def test_enlarged_depth_among_holes_is_no_buffer(frame):
    near = np.where(frame.depth < 0.5, frame.depth, 0)
    enlarged = cv2.resize(near[::4, ::4], (640, 480))
    assert np.abs(Frame(enlarged, INTRINSICS).depth - enlarged).max() < 1e-4


def test_depth_that_was_stretched_to_fill_zero_to_one_is_refused(renders, camera_with, tmp_path):
    np.save(path := tmp_path / "depth.npy", (renders[1] - renders[1].min()) / np.ptp(renders[1]))
    with pytest.raises(InvalidInput, match=r"normalised.*--depth-scale 1"):
        read_frame(path, camera_with())


def test_depth_along_the_ray_is_converted(frame, camera_with, tmp_path):
    ranges = np.linalg.norm(INTRINSICS.back_project(frame.depth), axis=2)
    assert np.allclose(INTRINSICS.depth_from_ranges(ranges), frame.depth)
    np.save(path := tmp_path / "depth.npy", ranges)
    assert np.array_equal(read_frame(path, camera_with(), ray_depth=True).depth, frame.depth)
    with Source(str(tmp_path), ray_depth=True).opened() as camera:
        assert np.array_equal(camera.read().depth, frame.depth)


def test_an_assumed_unit_that_sinks_the_table_is_refused(planner, frame, camera_with, tmp_path):
    Image.fromarray(np.rint(frame.depth / 0.00025).astype(np.uint16)).save(path := tmp_path / "depth.png")
    camera = camera_with(world_from_camera=frame.world_from_camera.tolist())
    with pytest.raises(InvalidInput, match=r"below the world's origin.*--depth-scale"):
        planner.plan(read_frame(path, camera))
    assert planner.plan(read_frame(path, camera, depth_scale=0.00025)).grasps


def test_a_table_that_really_is_low_plans_once_either_is_stated(pipeline, frame, depth, camera_with):
    camera = camera_with(world_from_camera=shifted(frame.world_from_camera, (0, 0, -0.8)).tolist())
    assert pipeline.plan(read_frame(depth, camera, depth_scale=0.001)).grasps
    assert pipeline.plan(read_frame(depth, camera), table_height=-0.8).grasps


def test_a_calibrated_table_is_checked_on_every_frame(planner, frame, depth, camera_with):
    pose = frame.world_from_camera
    read = read_frame(depth, camera_with(world_from_camera=pose.tolist(), table_height=0.004))
    plan = planner.plan(read)
    assert plan.grasps
    assert plan.depth_scale == 1
    tipped = look_at(pose[:3, 3], (0, 0, 0.1))
    for wrong in ({"depth": frame.depth * 1.1}, {"depth": frame.depth * 0.9}, {"world_from_camera": tipped}):
        with pytest.raises(InvalidInput, match=r"calibrated with a level table at z = 0\.004"):
            planner.plan(replace(read, **wrong))
    assert planner.plan(replace(read, table_height=0.1), table_height=0).grasps


def test_check_tells_of_an_unused_pose_and_a_moved_table(frame):
    unposed = replace(frame, color=None, world_from_camera=None, unused_pose="it is in doubt")
    for wrong, topic in ((unposed, "pose"), (replace(frame, color=None, table_height=0.05), "table")):
        assert [finding.topic for finding in check_frame(wrong) if finding.wrong] == [topic]


def test_a_stand_on_a_calibrated_table_is_accepted(pipeline, frame):
    points = transform(frame.world_from_camera, INTRINSICS.back_project(frame.depth))
    beside = (np.abs(points[..., :2]) > 0.22).any(2)
    eye = frame.world_from_camera[2, 3]
    on_a_stand = replace(frame, depth=frame.depth * np.where(beside, 1 + 0.3 / eye, 1), table_height=-0.3)
    assert pipeline.plan(on_a_stand).grasps


def test_a_live_camera_carries_its_calibrated_table(frame):
    camera, arm = SimpleNamespace(read=lambda: frame), SimpleNamespace(world_from_flange=lambda: at(0, 0, 1))
    for mount in ("world_from_camera", "flange_from_camera"):
        assert mounted(camera, Calibration(table_height=0.2, **{mount: np.eye(4)}), arm).read().table_height == 0.2


def test_calibration_measures_the_unit_on_the_board(tmp_path):
    for view in board_views(Board(), "wrist", 6, np.random.default_rng(4)):
        add_view(tmp_path, *view, metres_per_unit=0.00025)
    (tmp_path / "camera.json").write_text(json.dumps(PINHOLE))
    calibrated = calibrate_folder(tmp_path, Board(), "wrist")
    assert calibrated.settings["metres_per_unit"] == 0.00025
    assert level_table_height(calibrated.frames) == pytest.approx(0, abs=0.003)
    with pytest.raises(InvalidInput, match=r"0\.00025 m, not the stated 0\.001"):
        calibrate_folder(tmp_path, Board(), "wrist", depth_scale=0.001)


def test_a_sloping_or_wandering_support_is_no_table(frame):
    pose = frame.world_from_camera
    assert level_table_height([replace(frame, world_from_camera=look_at(pose[:3, 3], (0, 0, 0.1)))]) is None
    assert level_table_height(replace(frame, world_from_camera=at(0, 0, z) @ pose) for z in (0, 0.1, 0.2)) is None


@pytest.fixture(scope="module")
def crop(frame):
    """Its principal point is outside it."""
    intrinsics = Intrinsics(540, 540, -20, 240, width=300, height=480)
    return Frame(frame.depth[:, 340:], intrinsics, None, frame.world_from_camera)


@pytest.mark.parametrize(
    "values",
    [(640, 640, 424, 240), (270, 270, 160, 120), (540, 540, 320, 180), (910, 910, 640, 360, 1280, 720)],
)
def test_another_resolutions_intrinsics_are_refused_by_a_frame_and_by_the_reader(frame, depth, camera_with, values):
    with pytest.raises(InvalidInput, match="another resolution"):
        replace(frame, intrinsics=Intrinsics(*values))
    with pytest.raises(InvalidInput, match="another resolution"):
        read_frame(depth, camera_with(**vars(Intrinsics(*values))))


@pytest.mark.parametrize("size", [{"width": 640}, {"width": 0, "height": 480}, {"width": 640.5, "height": 480}])
def test_a_size_is_two_whole_numbers(size):
    with pytest.raises(InvalidInput, match=r"intrinsics\.(width|height)"):
        Intrinsics(**PINHOLE, **size)


def test_a_crop_that_states_its_size_plans_and_is_saved(planner, crop, tmp_path):
    assert np.linalg.norm(planner.plan(crop).grasps[0].pose[:2, 3] - (0.02, 0.12)) < 0.03
    sent = plans.decode_request(gateway_pb2.PlanRequest.FromString(saved_plan(crop, {}, None).request))[0][0]
    for kept in (sent, read_snapshot(save_snapshot(tmp_path, "crop", crop))):
        assert vars(kept.intrinsics) == vars(crop.intrinsics)


def test_a_crop_that_was_saved_with_no_size_replays(server, crop, tmp_path):
    call = saved_plan(crop, {}, None)
    request = gateway_pb2.PlanRequest.FromString(call.request)
    for side in ("width", "height"):
        request.views[0].intrinsics.ClearField(side)
    replace(call, request=request.SerializeToString()).write(tmp_path / "call.zip")
    assert (
        "it was answered"
        in CliRunner().invoke(app, ["replay", str(tmp_path / "call.zip"), "--server", server.address]).output
    )
