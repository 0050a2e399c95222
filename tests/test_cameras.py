"""Recordings written by rosbags, folders of frames, and mounts."""

import io
import json
import struct
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from graspd import CameraError, EndOfFrames, InvalidInput
from graspd.cameras.folder import Folder
from graspd.cameras.mounts import WristCamera
from graspd.cameras.recording import Recording
from graspd.cameras.ros_images import decode_depth
from graspd.cameras.ros_topics import Stream, Topics
from graspd.cameras.ros_transforms import Transforms
from graspd.files.optics import matrix_of
from graspd.geometry import quat_xyzw_of
from staging import at, graspd, save_frame


def write_bag(path, frame, count=3):
    ros1 = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.LATEST)

    def new(kind, **fields):
        return store.types[kind.replace("/", "/msg/")](**fields)

    def header(second, name="optical"):
        stamp = new("builtin_interfaces/Time", sec=second, nanosec=0)
        return new("std_msgs/Header", stamp=stamp, frame_id=name, **({"seq": 0} if ros1 else {}))

    def image(second, values, encoding):
        rows = np.pad(values.reshape(480, -1).view(np.uint8), ((0, 0), (0, 8)))  # Padded, as some drivers' are.
        shape = {"height": 480, "width": 640, "step": rows.shape[1], "is_bigendian": values.dtype.byteorder == ">"}
        return new("sensor_msgs/Image", header=header(second), encoding=encoding, data=rows.ravel(), **shape)

    lens = {"D": np.zeros(5), "K": matrix_of(frame.intrinsics).ravel(), "R": np.eye(3).ravel(), "P": np.zeros(12)}
    region = new("sensor_msgs/RegionOfInterest", x_offset=0, y_offset=0, height=0, width=0, do_rectify=False)
    rest = {"height": 480, "width": 640, "distortion_model": "plumb_bob", "binning_x": 0, "binning_y": 0, "roi": region}
    info = new(
        "sensor_msgs/CameraInfo", header=header(1), **{k if ros1 else k.lower(): v for k, v in lens.items()}, **rest
    )
    messages = [(f"/camera/{name}/camera_info", 1, info) for name in ("depth", "color")]
    if not ros1:
        pose = frame.world_from_camera
        link = new(
            "geometry_msgs/Transform",
            translation=new("geometry_msgs/Vector3", **dict(zip("xyz", pose[:3, 3], strict=True))),
            rotation=new("geometry_msgs/Quaternion", **dict(zip("xyzw", quat_xyzw_of(pose), strict=True))),
        )
        stamped = new(
            "geometry_msgs/TransformStamped", header=header(1, "base"), child_frame_id="optical", transform=link
        )
        messages.append(("/tf_static", 1, new("tf2_msgs/TFMessage", transforms=[stamped])))
    for second in range(1, count + 1):
        messages.append(
            ("/camera/depth/image_raw", second, image(second, np.rint(frame.depth * 1000).astype(">u2"), "16UC1"))
        )
        messages.append(("/camera/color/image_raw", second, image(second, frame.color[..., ::-1].copy(), "bgr8")))
    storage = rosbag2.StoragePlugin.MCAP if path.suffix == ".mcap" else rosbag2.StoragePlugin.SQLITE3
    with (
        rosbag1.Writer(path) if ros1 else rosbag2.Writer(path.with_suffix(""), version=9, storage_plugin=storage) as bag
    ):
        kinds = {topic: message.__msgtype__ for topic, _, message in messages}
        connections = {topic: bag.add_connection(topic, kind, typestore=store) for topic, kind in kinds.items()}
        for topic, second, message in messages:
            data = (store.serialize_ros1 if ros1 else store.serialize_cdr)(message, message.__msgtype__)
            bag.write(connections[topic], second * 10**9, data)
    return path if ros1 else next(path.with_suffix("").glob(f"*{path.suffix}"))


@pytest.mark.parametrize("suffix", [".bag", ".db3", ".mcap"])
def test_a_ros_recording_gives_each_frame_and_then_ends(frame, tmp_path, suffix):
    path = write_bag(tmp_path / f"run{suffix}", frame)
    with Recording(path, world_frame=None if suffix == ".bag" else "base") as recording:
        frames = [recording.read() for _ in range(3)]
        with pytest.raises(EndOfFrames):
            recording.read()
    assert [each.timestamp for each in frames] == [1, 2, 3]
    assert np.array_equal(frames[2].depth, frame.depth)
    assert np.array_equal(frames[2].color, frame.color)
    assert frames[2].world_from_camera == (None if suffix == ".bag" else pytest.approx(frame.world_from_camera))
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InvalidInput, match="cannot read"):
        Recording(path)


def test_pick_plans_each_frame_of_a_folder_and_lets_no_arm_move_on_them(frame, tmp_path, server):
    for name in ("9", "10"):
        (tmp_path / name).mkdir()
        save_frame(replace(frame, color=np.full_like(frame.color, int(name))), tmp_path / name)
    assert Folder(tmp_path).read().color.max() == 9
    lines = graspd("pick", "--source", tmp_path, "--server", server.address, "--json").stdout.splitlines()
    assert [(plan["frame_number"], plan["lifted"]) for plan in map(json.loads, lines)] == [(0, None), (1, None)]
    assert "no arm may move" in graspd("pick", "--source", tmp_path, "--robot", "mine:Arm").stderr


def test_a_wrist_camera_gives_frames_only_from_an_arm_at_rest(frame, tmp_path):
    save_frame(frame, tmp_path)
    resting = WristCamera(Folder(tmp_path), at(0, 0, 0.1), lambda: at(0.3, 0, 0), latency=0.05)
    assert np.allclose(resting.read().world_from_camera, at(0.3, 0, 0.1))
    moving = WristCamera(Folder(tmp_path), at(0, 0, 0.1), lambda: at(time.monotonic() % 10, 0, 0), timeout=0.3)
    with pytest.raises(CameraError, match="stand still"):
        moving.read()


def test_only_compressed_depth_is_inverse_depth():
    Image.fromarray(np.full((48, 64), 0.5, np.float32)).save(tiff := io.BytesIO(), "TIFF")
    Image.fromarray(np.full((48, 64), 190, np.uint16)).save(png := io.BytesIO(), "PNG")
    inverse = struct.pack("<iff", 0, 100, -10) + png.getvalue()
    for form, data in (("32FC1; tiff compressed", tiff.getvalue()), ("32FC1; compressedDepth png", inverse)):
        assert (decode_depth(SimpleNamespace(format=form, data=data)) == 0.5).all()


def test_colour_is_that_of_the_same_camera_in_a_shared_namespace(monkeypatch):
    names = [f"/cell/{camera}/color/image_raw" for camera in ("left", "right")]
    connections = [SimpleNamespace(topic=name, msgtype="sensor_msgs/msg/Image", msgcount=1) for name in names]
    monkeypatch.setattr(Topics, "_stream", lambda _, topic: topic)
    topics = Topics(SimpleNamespace(connections=connections))
    assert topics.color(Stream("/cell/right/depth/image_raw", None)) == names[1]


def test_tf_gives_a_pose_at_its_own_stamp_and_none_through_a_link_with_two_parents():
    tree, new = Transforms(), SimpleNamespace

    def add(parent, second):
        header = new(frame_id=parent, stamp=new(sec=second, nanosec=0))
        link = new(translation=new(x=second, y=0, z=0), rotation=new(x=0, y=0, z=0, w=1))
        tree.add(new(transforms=[new(header=header, child_frame_id="camera", transform=link)]), static=False)

    add("stand", 1)
    add("stand", 2)
    assert np.allclose(tree.between("stand", "camera", 2), at(2, 0, 0))
    add("flange", 3)
    with pytest.raises(InvalidInput, match="more than one parent"):
        tree.between("flange", "camera", 1)


def test_colour_that_cannot_be_decoded_leaves_depth_in_the_colour_cameras_axes(frame, tmp_path, monkeypatch):
    monkeypatch.setattr("graspd.cameras.recording.decode_color", lambda _: None)
    monkeypatch.setattr(Recording, "_offset", lambda *_: at(0, 0, 0.1))
    with Recording(write_bag(tmp_path / "run.bag", replace(frame, depth=np.ones((480, 640))), 1)) as recording:
        read = recording.read()
    assert read.color is None
    assert read.depth[240, 320] == pytest.approx(1.1)
