"""Real sensor frames and the published objects. GRASPD_DATA names the folder that holds frames/ and objects/."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from graspd import InvalidInput
from graspd.cameras.recording import Recording
from graspd.files import read_calibration, read_frame
from graspd.values.grippers import FRANKA_HAND
from graspd_sim.benchmark.measures import judge_grasp
from staging import graspd


def read(folder):
    return read_frame(folder / "depth.png", folder / "camera.json", folder / "color.png")


def test_real_frames_give_grasps_and_the_hard_ones_that_give_none_say_why(client, outside_data):
    hard = ("rutgers_packed/", "tracebot/", "osd_uncropped/test42", "arc_tote/background", "arc2017/")
    folders = {f"{folder.parent.name}/{folder.name}": folder for folder in outside_data.glob("frames/*/*/")}
    plans = {name: client.plan(read(folder)) for name, folder in folders.items()}
    empty = [name for name, plan in plans.items() if not plan.grasps]
    assert len(empty) < 0.25 * len(plans)
    assert [name for name, plan in plans.items() if plan.reason] == empty
    for name in empty:
        # A frame whose best score is near the threshold may fall either side of it.
        assert name.startswith(hard) or client.plan(read(folders[name]), min_score=0).grasps, name


def test_the_best_grasp_is_sound_on_real_tabletops(client, outside_data):
    sound = []
    for folder in outside_data.glob("frames/*osd*/*/"):
        frame, labels = read(folder), np.asarray(Image.open(folder / "label.png"))
        grasps = client.plan(frame).grasps
        sound.append(bool(grasps) and not judge_grasp(grasps[0], FRANKA_HAND, frame, labels))
    assert np.mean(sound) >= 0.9


def test_a_real_empty_tote_has_no_grasp(client, outside_data):
    assert client.plan(read(outside_data / "frames/arc_tote/background-0")).grasps == []


def test_the_published_objects_and_hand_run(server, outside_data):
    options = ["--objects", outside_data / "objects", "--split", "train", "--server", server.address]
    assert json.loads(graspd("benchmark", "packed", "--rounds", 10, "--json", *options).stdout)["gsr"]["percent"] > 88


@pytest.mark.parametrize(
    ("folder", "depth", "camera", "color", "scale", "fx"),
    [
        ("png_mm", "depth.png", "camera.json", "rgb.png", None, 572.41),
        ("png_tenth_mm", "depth.png", "intrinsics.txt", "color.png", 0.0001, 616.52),
        ("png_eighth_mm", "depth.png", "../png_tenth_mm/intrinsics.txt", "rgb.png", 0.000125, 616.52),
        ("npy_metres", "depth_0.npy", "phoxi.intr", "color_0.png", None, 552.5),
        ("exr", "depth.exr", "camera_intrinsics.yaml", "rgb.jpg", None, 921),
        ("tiff", "depth.tiff", "../calib/open3d.json", "rgb.tiff", None, 525),
        ("npz", "depth.npz", "camera_info.yaml", "image.jpg", None, 546.26),
        ("pcd", "organised_compressed.pcd", None, None, None, 525),
    ],
)
def test_files_as_their_owners_saved_them_plan(client, outside_data, folder, depth, camera, color, scale, fx):
    paths = [name and outside_data / "files" / folder / name for name in (depth, camera, color)]
    frame = read_frame(*paths, scale)
    assert frame.intrinsics.fx == pytest.approx(fx, abs=0.01)
    assert 0.2 < np.median(frame.depth[frame.depth > 0]) < 2.5
    if folder == "npz":  # Most of this dim shelf gives no depth, and nothing on it can be told from what is fixed.
        assert client.plan(frame).status in ("unsure", "blocked")
    else:
        assert client.detect(frame).labels.max() >= 2
        assert client.plan(frame, min_score=0).grasps
    if scale:
        with pytest.raises(InvalidInput, match=f"{scale:g} "):
            read_frame(*paths)


@pytest.mark.parametrize(
    ("name", "cx"),
    [
        ("ros_camera_info.yaml", 295.015),
        ("ros_camera_info_message.json", 317.96),
        ("opencv.yaml", 954.883),
        ("open3d.json", 319.5),
        ("scene_camera.json", 321.566),
        ("meta.mat", 638.435),
    ],
)
def test_each_tools_calibration_file_is_read(outside_data, name, cx):
    assert read_calibration(outside_data / "files/calib" / name).lens.intrinsics.cx == pytest.approx(cx, abs=0.001)


def test_a_real_realsense_bag_is_aligned_as_its_own_sdk_aligns_it(outside_data, rs):
    path = outside_data / "files/bag/realsense.bag"
    pipeline, config = rs.pipeline(), rs.config()
    config.enable_device_from_file(str(path))
    pipeline.start(config)
    theirs = np.array(rs.align(rs.stream.color).process(pipeline.wait_for_frames()).get_depth_frame().get_data()) / 1000
    pipeline.stop()
    with Recording(path) as recording:
        ours = recording.read().depth
    both = (ours > 0) & (theirs > 0) & (theirs < 2)
    assert both.mean() > 0.3
    assert np.median(np.abs(ours - theirs)[both]) < 0.01


def test_pick_plans_on_a_real_realsense_bag(outside_data, server):
    path = outside_data / "files/bag/realsense.bag"
    assert "frame 0: " in graspd("pick", "--source", path, "--server", server.address, "--frames", 1).stdout


def case(outside_data, name, depth, camera="camera.json", **options):
    return read_frame(outside_data / "cases" / name / depth, outside_data / "cases" / name / camera, **options)


def test_wrong_units_are_refused_by_the_option_that_settles_them(client, outside_data):
    with pytest.raises(InvalidInput, match="--depth-scale"):
        client.plan(case(outside_data, "tenth-mm-close", "depth.png"))
    with pytest.raises(InvalidInput, match="--depth-buffer"):
        case(outside_data, "normalised-depth", "depth.npy")


@pytest.mark.parametrize(
    ("name", "depth", "options"),
    [
        ("tenth-mm-close", "depth.png", {"depth_scale": 0.0001}),
        ("ray-depth", "depth.npy", {"ray_depth": True}),
        ("normalised-depth", "depth.npy", {"depth_buffer": (0.1, 3)}),
        ("hand-eye-file", "depth.png", {"camera": "camera.yaml"}),
    ],
)
def test_a_settled_set_up_grasps_a_true_object(client, outside_data, name, depth, options):
    truth = json.loads((outside_data / "cases" / name / "truth.json").read_text())
    middles = [np.array(solid["pose"])[:3, 3] for solid in truth["solids"] if solid["name"] in truth["objects"]]
    best = client.plan(case(outside_data, name, depth, **options)).grasps[0]
    assert np.linalg.norm(middles - best.pose[:3, 3], axis=1).min() < 0.06


@pytest.mark.parametrize(
    ("name", "cloud", "options", "place"),
    [
        ("cloud-formats", "cloud.ply", {"camera": "K.txt"}, (-0.02, 0.05, 0.36)),
        ("base-frame-cloud", "cloud.pcd", {"cloud_in_world": True}, (0.42, 0.32, 0.17)),
    ],
)
def test_other_peoples_clouds_plan(client, outside_data, name, cloud, options, place):
    grasps = client.plan(case(outside_data, name, cloud, **options), gripper="robotiq_2f140").grasps
    assert min(np.linalg.norm(grasp.pose[:3, 3] - place) for grasp in grasps) < 0.06


@pytest.mark.parametrize(
    ("path", "fx"), [("nested-intrinsics/camera.json", 2881.011), ("numpy-intrinsics/camera.npz", 765.924)]
)
def test_other_peoples_intrinsics_are_read(outside_data, path, fx):
    calibration = read_calibration(outside_data / "cases" / path)
    assert calibration.lens.intrinsics.fx == pytest.approx(fx, abs=0.001)
    assert (calibration.world_from_camera, calibration.unused_pose) == (None, "")


@pytest.mark.parametrize(
    "name", ["own-fingers", "shelf-with-pose", "shelf-edge-on", "shelf-out-of-view", "dark-cable", "black-table"]
)
def test_among_hazards_the_best_grasp_is_on_a_true_object(client, outside_data, name):
    truth = json.loads((outside_data / "cases" / name / "truth.json").read_text())
    frame = replace(read(outside_data / "cases" / name), world_from_camera=np.array(truth["world_from_camera"]))
    middles = [np.array(solid["pose"])[:3, 3] for solid in truth["solids"] if solid["name"] in truth["objects"]]
    assert np.linalg.norm(middles - client.plan(frame).grasps[0].pose[:3, 3], axis=1).min() < 0.08


@pytest.mark.parametrize("name", ["person", "robot-hand", "post", "tote-dividers"])
def test_what_is_not_loose_gets_no_grasp_and_is_not_called_empty(client, outside_data, name):
    assert client.plan(read(outside_data / "cases" / name)).status == "unsure"
