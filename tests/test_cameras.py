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

from bags import write_bag
from graspd import CameraError, EndOfFrames, InvalidInput
from graspd.cameras.folder import Folder
from graspd.cameras.mounts import WristCamera
from graspd.cameras.recording import Recording
from graspd.cameras.ros_images import decode_depth
from graspd.cameras.ros_transforms import Transforms
from staging import at, graspd, save_frame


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
