import json
from dataclasses import replace

import cv2
import numpy as np
import OpenEXR
import pytest
from PIL import Image
from pypcd4 import PointCloud

from graspd import GraspdError
from graspd.files import read_calibration, read_frame
from graspd.files.clouds import read_points
from graspd.files.images import read_color, read_depth
from graspd.files.optics import matrix_of
from staging import save_frame, summary


@pytest.fixture
def saved(frame, tmp_path):
    return save_frame(frame, tmp_path)


def test_each_depth_format_gives_the_same_frame(frame, saved, tmp_path):
    depth, camera, color = saved
    np.save(tmp_path / "metres.npy", frame.depth[..., None])
    Image.fromarray(frame.depth).save(tmp_path / "metres.tiff")
    Image.fromarray(np.rint(frame.depth * 10_000).astype(np.uint16)).save(tmp_path / "tenths.png")
    np.savez(tmp_path / "metres.npz", depth=frame.depth, other=[1])
    OpenEXR.File({}, {"Z": frame.depth.copy()}).write(str(tmp_path / "metres.exr"))
    others = [(f"metres.{suffix}", None) for suffix in ("npy", "npz", "tiff", "exr")]
    for path, scale in ((depth, None), ("tenths.png", 0.0001), *others):
        read = read_frame(tmp_path / path, camera, color, scale)
        assert np.array_equal(read.depth, frame.depth)
        assert np.array_equal(read.color, frame.color)


@pytest.mark.parametrize("unit", [0.0001, 0.000125])
def test_fine_units_with_no_scale_are_refused_with_the_scale(frame, saved, unit):
    Image.fromarray(np.rint(frame.depth / unit).astype(np.uint16)).save(saved[0])
    with pytest.raises(GraspdError, match=f"device units.*{unit:g} "):
        read_frame(*saved)


def test_nan_and_infinity_are_no_reading(pipeline, frame):
    holes = np.random.default_rng(0).choice([0, np.nan, np.inf, -np.inf], frame.depth.shape, p=[0.97, 0.01, 0.01, 0.01])
    marked, zeroed = (replace(frame, depth=depth) for depth in (frame.depth + holes, frame.depth * (holes == 0)))
    assert summary(pipeline.plan(marked)) == summary(pipeline.plan(zeroed))


def test_intrinsics_for_another_size_are_rescaled_if_that_is_stated_and_otherwise_refused(frame, tmp_path):
    np.save(depth := tmp_path / "depth.npy", frame.depth[60:420])
    large, camera = {"fx": 1080, "fy": 1080, "cx": 640.5, "cy": 360.5}, tmp_path / "camera.json"
    camera.write_text(json.dumps(large | {"width": 1280, "height": 720}))
    assert read_frame(depth, camera).intrinsics == replace(frame.intrinsics, cy=180)
    camera.write_text(json.dumps(large))
    with pytest.raises(GraspdError, match=r"^intrinsics.*another resolution"):
        read_frame(depth, camera)


def test_lens_distortion_is_taken_out(frame, saved):
    depth, camera, _ = saved
    matrix, coefficients = matrix_of(frame.intrinsics), np.array([-0.3, 0.1, 0.002, -0.001, 0])
    pixels = np.indices((640, 480), np.float32).T.reshape(-1, 1, 2)
    sources = cv2.undistortPoints(pixels, matrix, coefficients, P=matrix).reshape(480, 640, 2)
    Image.fromarray(cv2.remap(np.asarray(Image.open(depth)), sources, None, cv2.INTER_NEAREST)).save(depth)
    camera.write_text(json.dumps({"K": matrix.tolist(), "D": coefficients.tolist()}))
    right, raw = (
        np.abs(read_frame(depth, camera, rectified=flag).depth - frame.depth) > 0.005 for flag in (False, True)
    )
    assert right.mean() < 0.01 < 0.1 < raw.mean()


@pytest.mark.parametrize(
    "text",
    [
        "540 0 320\n0 540 240\n0 0 1",
        "\ufeff540,0,320\r\n0,540,240\r\n0,0,1\r\n",
        "[[5.4e2, 0, 320]; [0, 540, 240]; [0, 0, 1]]",
        "FX: 540\rFY: 540\rCx: 320\rCy: 240",
        "fx:\u00a0540\nfy: 540\ncx: 320\ncy: 240",
        '{"intrinsic_matrix": [540, 0, 0, 0, 540, 0, 320, 240, 1]}',
        "%YAML:1.0\n---\ncamera_matrix: !!opencv-matrix\n  rows: 3\n  data: [540, 0, 320, 0, 540, 240, 0, 0, 1]",
    ],
)
def test_each_way_of_typing_a_camera_reads_the_same(frame, tmp_path, text):
    (tmp_path / "camera.txt").write_bytes(text.encode())
    assert read_calibration(tmp_path / "camera.txt").lens.intrinsics == frame.intrinsics


def test_an_unorganised_cloud_is_projected_or_refused_with_the_reason(frame, saved, tmp_path):
    points = np.random.default_rng(0).permutation(frame.intrinsics.back_project(frame.depth)[frame.depth > 0])
    PointCloud.from_xyz_points(points).save(cloud := tmp_path / "cloud.pcd")
    assert np.array_equal(read_frame(cloud, saved[1]).depth, frame.depth)
    with pytest.raises(GraspdError, match=r"unorganised.*give that camera"):
        read_frame(cloud)
    cloud.write_bytes(cloud.read_bytes().replace(b"VIEWPOINT 0.0", b"VIEWPOINT 0.1"))
    with pytest.raises(GraspdError, match="VIEWPOINT"):
        read_frame(cloud, saved[1])


def test_a_camera_file_from_windows_reads_the_same(frame, saved):
    depth, camera, _ = saved
    camera.write_text(camera.read_text().upper(), "utf-8-sig", newline="\r\n")
    read = read_frame(depth, camera)
    assert read.intrinsics == frame.intrinsics
    assert np.array_equal(read.world_from_camera, frame.world_from_camera)
    camera.write_text("{}", "utf-16")
    with pytest.raises(GraspdError, match="save it as UTF-8"):
        read_frame(depth, camera)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"width": 1280}, "another resolution"),
        ({"fx": 0}, "fx"),
        ({"fx": np.nan}, "holds NaN"),
        ({"FX": 600}, "given twice"),
        ({"radial_distortion": [0.1, 0]}, "lens distortion"),
        ({"depth_scale": 1.0}, "metres_per_unit"),
        ({"depthUnits": 0.00025}, "metres_per_unit"),
    ],
)
def test_a_camera_file_that_would_mislead_is_refused(saved, changes, message):
    depth, camera, _ = saved
    camera.write_text(json.dumps(json.loads(camera.read_text()) | changes))
    with pytest.raises(GraspdError, match=message):
        read_frame(depth, camera)


@pytest.mark.parametrize(("index", "field"), list(enumerate(["depth", "camera", "color"])))
def test_a_truncated_file_is_named(saved, index, field):
    whole = saved[index].read_bytes()
    saved[index].write_bytes(whole[: len(whole) // 2])
    with pytest.raises(GraspdError, match=f"^{field}.*cannot read"):
        read_frame(*saved)


def test_a_colour_image_is_not_taken_for_depth(saved):
    with pytest.raises(GraspdError, match="one channel"):
        read_frame(saved[2], saved[1])


@pytest.mark.parametrize("suffix", ["xml", "yml", "json"])
@pytest.mark.parametrize("fisheye", [0, 1])
def test_opencvs_own_files_keep_their_lens_model(frame, tmp_path, suffix, fisheye):
    file = cv2.FileStorage(str(path := tmp_path / f"camera.{suffix}"), cv2.FILE_STORAGE_WRITE)
    file.write("fisheye_model", fisheye)
    file.write("camera_matrix", matrix_of(frame.intrinsics))
    file.write("distortion_coefficients", np.array([[0.1, 0, 0, 0]]))
    file.release()
    lens = read_calibration(path).lens
    assert (lens.intrinsics, lens.distortion, lens.model) == (frame.intrinsics, (0.1, 0, 0, 0), "fisheye" * fisheye)


def test_an_exr_is_placed_in_its_display_window(tmp_path):
    values = np.arange(1, 4001, dtype=np.float32).reshape(50, 80)
    windows = {"dataWindow": ((-4, 10), (75, 59)), "displayWindow": ((0, 0), (71, 63))}
    header = {key: tuple(np.array(corners, np.int32)) for key, corners in windows.items()}
    OpenEXR.File(header, {"Z": values}).write(str(tmp_path / "depth.exr"))
    assert np.array_equal(read_depth(tmp_path / "depth.exr"), np.pad(values[:, 4:76], ((10, 4), (0, 0))))


def test_sixteen_bit_grey_is_scaled_to_colour(tmp_path):
    Image.fromarray(np.full((48, 64), 0x8000, np.uint16)).save(tmp_path / "grey.png")
    assert (read_color(tmp_path / "grey.png") == 128).all()


def test_a_text_cloud_may_have_any_white_space(tmp_path):
    header = "# Scan\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH 2\nHEIGHT 1\nPOINTS 2\nDATA ascii\n"
    (tmp_path / "cloud.pcd").write_text(header + "1 2 3 \n4\t5  6\n", newline="\r\n")
    assert read_points(tmp_path / "cloud.pcd").tolist() == [[1, 2, 3], [4, 5, 6]]


def test_a_misspelt_pose_is_refused_and_not_dropped(tmp_path):
    (path := tmp_path / "camera.json").write_text('{"fx": 5, "fy": 5, "cx": 3, "cy": 2, "world_from_cam": []}')
    with pytest.raises(GraspdError, match="pose as world_from_camera"):
        read_calibration(path)
