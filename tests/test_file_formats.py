"""Clouds, arrays and other tools' camera files; and files that would take too much time or memory."""

import io
import json
import struct
import tracemalloc
import zipfile

import cv2
import numpy as np
import OpenEXR
import pytest
from PIL import Image
from pypcd4 import PointCloud
from scipy.io import savemat
from typer.testing import CliRunner

from graspd import InvalidInput
from graspd.cameras.folder import Folder
from graspd.files import clouds, images, read_calibration, read_frame, settings
from graspd.files.clouds import read_points
from graspd.files.images import read_color
from graspd.files.optics import matrix_of
from graspd.geometry import invert, transform
from graspd_cli.app import app
from staging import INTRINSICS, save_frame

MATRIX, DISTORTION = matrix_of(INTRINSICS), (0.05, -0.07, 0.001, 0.002, 0.01)
XYZ = "property float x\nproperty float y\nproperty float z\n"


@pytest.fixture(scope="module")
def camera(frame, tmp_path_factory):
    return save_frame(frame, tmp_path_factory.mktemp("frame"))[1]


@pytest.fixture(scope="module")
def grid(frame):
    return INTRINSICS.back_project(frame.depth)


def ply(encoding, count, properties=XYZ, more=""):
    return (
        f"ply\nformat {encoding} 1.0\ncomment A scan\nelement vertex {count}\n{properties}{more}end_header\n".encode()
    )


def pcd(points, data, count="1 1 1"):
    sizes = f"FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT {count}\n"
    return f"{sizes}WIDTH {points}\nHEIGHT 1\nPOINTS {points}\nDATA {data}\n".encode()


def test_each_form_of_a_cloud_gives_the_same_frame(frame, camera, grid, tmp_path, monkeypatch):
    monkeypatch.setattr(clouds, "BATCH", 100_000)
    points = grid[frame.depth > 0]
    (tmp_path / "little.ply").write_bytes(ply("binary_little_endian", len(points)) + points.tobytes())
    doubles = ply("binary_big_endian", len(points), XYZ.replace("float", "double"))
    (tmp_path / "big.ply").write_bytes(doubles + points.astype(">f8").tobytes())
    np.save(tmp_path / "list.npy", points)
    np.savez(tmp_path / "list.npz", points=points, normals=-points)
    np.save(tmp_path / "grey.npy", np.dstack([frame.depth] * 3))
    for name in ("little.ply", "big.ply", "list.npy", "list.npz", "grey.npy"):
        assert np.array_equal(read_frame(tmp_path / name, camera).depth, frame.depth), name
    np.save(tmp_path / "grid.npy", np.where(grid[..., 2:] > 0, grid, np.nan))
    organised = read_frame(tmp_path / "grid.npy")
    assert np.array_equal(organised.depth, frame.depth)
    assert organised.intrinsics == INTRINSICS


def test_a_text_ply_is_read_without_its_faces(tmp_path):
    header = ply("ascii", 2, "property uchar red\n" + XYZ, "element face 1\nproperty list uchar int vertex_indices\n")
    (tmp_path / "mesh.ply").write_bytes((header + b"9 1 2 3 \n\n9 4\t5 6\n3 0 1 1\n").replace(b"\n", b"\r\n"))
    assert read_points(tmp_path / "mesh.ply").tolist() == [[1, 2, 3], [4, 5, 6]]


def test_a_cloud_in_the_world_is_read_when_that_is_said(frame, camera, grid, tmp_path, server):
    in_world = np.where(grid[..., 2:] > 0, transform(frame.world_from_camera, grid), np.nan)
    np.save(tmp_path / "grid.npy", in_world)
    PointCloud.from_xyz_points(in_world.reshape(-1, 3)).save(tmp_path / "list.pcd")
    for path in (tmp_path / "grid.npy", tmp_path / "list.pcd"):
        with pytest.raises(InvalidInput, match="--cloud-in-world"):
            read_frame(path, camera)
        assert np.array_equal(read_frame(path, camera, cloud_in_world=True).depth, frame.depth)
    with pytest.raises(InvalidInput, match="takes the camera's pose"):
        read_frame(path, cloud_in_world=True)
    command = ["plan", path, "--camera", camera, "--cloud-in-world", "--server", server.address]
    assert "in the world frame" in CliRunner().invoke(app, list(map(str, command))).output


def test_a_cloud_of_integers_is_in_the_camera_files_unit(frame, grid, tmp_path):
    np.save(tmp_path / "cloud.npy", np.rint(grid * 10_000).astype(np.int32))
    (tmp_path / "camera.json").write_text(json.dumps(vars(INTRINSICS) | {"metres_per_unit": 0.0001}))
    assert np.array_equal(Folder(tmp_path).read().depth, frame.depth)


def test_broken_yaml_is_refused_by_its_line(tmp_path):
    (path := tmp_path / "camera.yaml").write_text("fx: 540\nfy: 540: 3\n")
    with pytest.raises(InvalidInput, match=r"^[^\n]*line 2 is wrong[^\n]*$"):
        read_calibration(path)


def test_millimetre_clouds_and_negative_depth_get_a_hint(frame, camera, grid, tmp_path):
    np.save(path := tmp_path / "depth.npy", grid * 1000)
    with pytest.raises(InvalidInput, match=r"--depth-scale: 0\.001"):
        read_frame(path)
    for values in (-frame.depth, (-1000 * frame.depth).astype(np.int16)):
        np.save(path, values)
        with pytest.raises(InvalidInput, match=r"negative.*sign"):
            read_frame(path, camera)


def test_colour_is_read_from_arrays(frame, tmp_path):
    rgb, path = frame.color, tmp_path / "color.npy"
    for values in (rgb, rgb / 255, rgb.astype(np.float32), rgb.astype(int), np.dstack([rgb, rgb[..., 0]])):
        np.save(path, values)
        assert np.array_equal(read_color(path), rgb)
    for values, cause in ((rgb.transpose(2, 0, 1), "expected H×W×3"), (rgb - 300.0, "expected 0 to 255")):
        np.save(path, values)
        with pytest.raises(InvalidInput, match=cause):
            read_color(path)


def test_intrinsics_are_read_from_arrays(tmp_path):
    np.save(tmp_path / "K.npy", MATRIX)
    np.savez(tmp_path / "unnamed.npz", MATRIX)
    np.savez(tmp_path / "apart.npz", fx=540, fy=540, cx=320, cy=240, depth=np.ones((480, 640)))
    np.savez(tmp_path / "cv.npz", mtx=MATRIX, dist=[DISTORTION], image_size=(640, 480), tvecs=np.ones((9, 3, 1)))
    for name in ("K.npy", "unnamed.npz", "apart.npz", "cv.npz"):
        calibration = read_calibration(tmp_path / name)
        assert (calibration.lens.intrinsics, calibration.unused_pose) == (INTRINSICS, "")
    assert (calibration.lens.size, calibration.lens.distortion) == ((480, 640), DISTORTION)
    for values, cause in (({"K": MATRIX}, "pickled"), (np.ones((48, 64)), "no array"), (np.ones(4), "any order")):
        np.save(tmp_path / "K.npy", values)
        with pytest.raises(InvalidInput, match=cause):
            read_calibration(tmp_path / "K.npy")


def test_open3ds_camera_parameters_are_read(tmp_path):
    intrinsic = {"width": 640, "height": 480, "intrinsic_matrix": MATRIX.ravel("F").tolist()}
    (path := tmp_path / "view.json").write_text(
        json.dumps({"class_name": "PinholeCameraParameters", "intrinsic": intrinsic})
    )
    lens = read_calibration(path).lens
    assert (lens.intrinsics, lens.size) == (INTRINSICS, (480, 640))


def test_zivids_intrinsics_are_read(tmp_path):
    (path := tmp_path / "Intrinsics.yml").write_text(
        "__version__:\n  serializer: 1\n  data: 1\nCameraIntrinsics:\n"
        "  CameraMatrix:\n    CX: 320\n    CY: 240\n    FX: 540\n    FY: 540\n"
        "  Distortion:\n    K1: 0.05\n    K2: -0.07\n    K3: 0.01\n    P1: 0.001\n    P2: 0.002\n"
    )
    lens = read_calibration(path).lens
    assert (lens.intrinsics, lens.distortion[:5]) == (INTRINSICS, DISTORTION)


@pytest.mark.parametrize("suffix", ["xml", "yml"])
@pytest.mark.parametrize("keys", [("cameraMatrix", "dist_coeffs"), ("camera_matrix", "distortion_coefficients")])
def test_opencvs_interactive_calibration_is_read(tmp_path, suffix, keys):
    file = cv2.FileStorage(str(path := tmp_path / f"cameraParameters.{suffix}"), cv2.FILE_STORAGE_WRITE)
    file.startWriteStruct("cameraResolution", cv2.FILE_NODE_SEQ | cv2.FILE_NODE_FLOW)
    file.write("", 640)
    file.write("", 480)
    file.endWriteStruct()
    for key, values in zip(keys, (MATRIX, np.array([DISTORTION])), strict=True):
        file.write(key, values)
        file.write(f"{key}_std_dev", np.full((4, 1), 0.3))
    file.release()
    lens = read_calibration(path).lens
    assert (lens.intrinsics, lens.size, lens.distortion) == (INTRINSICS, (480, 640), DISTORTION)


def test_a_zeds_factory_file_is_refused_in_one_line(tmp_path):
    (path := tmp_path / "SN1.conf").write_text("[LEFT_CAM_2K]\nfx=1060\nfy=1060\n[STEREO]\nBaseline=120\n")
    with pytest.raises(InvalidInput, match=r"^[^\n]*SDK's rectified intrinsics[^\n]*$"):
        read_calibration(path)


def test_a_graspnet_scene_is_a_source_with_poses(frame, tmp_path):
    for kind in ("depth", "rgb", "label", "meta"):
        (tmp_path / "kinect" / kind).mkdir(parents=True)
    scene, first = tmp_path / "kinect", frame.world_from_camera[[1, 0, 2, 3]] * [[-1], [1], [1], [1]]
    for name in ("0000", "0001"):
        Image.fromarray(np.rint(frame.depth * 1000).astype(np.uint16)).save(
            scene / f"depth/{name}.png", compress_level=0
        )
        Image.fromarray(frame.color).save(scene / f"rgb/{name}.png", compress_level=0)
        meta = {"intrinsic_matrix": MATRIX, "factor_depth": 1000, "cls_indexes": 1, "poses": first[:3]}
        savemat(scene / f"meta/{name}.mat", meta)
    alone = Folder(tmp_path).read()
    assert (alone.intrinsics, alone.unused_pose) == (INTRINSICS, "")
    np.save(scene / "camK.npy", MATRIX)
    np.save(scene / "cam0_wrt_table.npy", first)
    np.save(scene / "camera_poses.npy", [np.eye(4), invert(first) @ frame.world_from_camera])
    source = Folder(tmp_path)
    assert len(source) == 2
    assert np.allclose(source.read().world_from_camera, first)
    second = source.read()
    assert np.allclose(second.world_from_camera, frame.world_from_camera)
    assert np.array_equal(second.color, frame.color)


def npy_header(shape):
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": shape})
    return file.getvalue()


def npz_of(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("depth.npy", content)
    return file.getvalue()


def packed_pcd(points, stated):
    """LZF: one zero, then back references of 264 bytes each."""
    packed = b"\0\0" + b"\xe0\xff\0" * (12 * points // 264)
    return pcd(points, "binary_compressed") + struct.pack("<II", len(packed), stated) + packed


HEAVY = {
    "packed.pcd": (lambda: packed_pcd(12_000_000, 144_000_000), "8 times its packed size"),
    "lying.pcd": (lambda: packed_pcd(1000, 4_000_000_000), "not the points that its header names"),
    "counted.pcd": (lambda: pcd(1, "binary", "1 1 900000000"), "128 bytes"),
    "long.pcd": (lambda: pcd(2, "ascii") + b"1 2 3\n" * 500_000, "holds over 2 points"),
    "wide.pcd": (lambda: pcd(2, "ascii") + b"1 " * 2_000_000, "a line of over"),
    "blank.pcd": (lambda: pcd(2, "ascii") + b"\n" * 1000, "holds 0 points"),
    "headless.pcd": (lambda: b"#" * 4_000_000, "no DATA line"),
    "many.ply": (lambda: ply("ascii", 10**12), "over the limit"),
    "short.ply": (lambda: ply("binary_little_endian", 12_000_000) + bytes(24), "holds 2 of its"),
    "large.npy": (lambda: npy_header((10**6, 10**6)), "over the limit"),
    "large.npz": (lambda: npz_of(npy_header((10**6, 10**6))), "over the limit"),
    "nested.yaml": (lambda: b"k: " + b"[" * 120_000 + b"]" * 120_000, "nested over 32"),
    "indented.yaml": (lambda: b"- " * 100_000 + b"a", "nested over 32"),
    "nested.json": (lambda: b'{"k": ' + b"[" * 100_000, "nested over 32"),
    "lists.json": (lambda: b'{"k": [' + b"[]," * 1_000_000, "over the limit"),
    "key.json": (lambda: b'{"' + b"depth" * 100_000 + b'": 1}', "a key of over"),
    "nested.xml": (lambda: b"<a>" * 5000 + b"</a>" * 5000, "nested over 32"),
    "entities.xml": (lambda: b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "entities"),
    "numbers.txt": (lambda: b"1 " * 2_000_000, "256 KiB"),
}


@pytest.mark.parametrize("name", HEAVY)
def test_a_heavy_file_is_refused_by_its_limit_in_little_memory(tmp_path, name):
    content, cause = HEAVY[name]
    (path := tmp_path / name).write_bytes(content())
    read = read_frame if path.suffix in (".pcd", ".ply", ".npy", ".npz") else read_calibration
    tracemalloc.start()
    try:
        with pytest.raises(InvalidInput, match=cause):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 64 << 20
    finally:
        tracemalloc.stop()


def test_a_mat_file_is_judged_by_its_unpacked_size(tmp_path, monkeypatch):
    savemat(path := tmp_path / "camera.mat", {"K": MATRIX, "spare": np.zeros((400, 400))}, do_compression=True)
    assert read_calibration(path).lens.intrinsics == INTRINSICS
    monkeypatch.setattr(settings, "MAX_UNPACKED_MEBIBYTES", 1)
    with pytest.raises(InvalidInput, match="unpacks to over 1 MiB"):
        read_calibration(path)


def test_an_exrs_channels_count_together(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "MAX_EXR_BYTES", 1 << 20)
    channels = {f"layer{number}": np.ones((256, 256), np.float32) for number in range(5)}
    OpenEXR.File({}, channels).write(str(tmp_path / "depth.exr"))
    with pytest.raises(InvalidInput, match="channels are over the limit"):
        read_frame(tmp_path / "depth.exr")
