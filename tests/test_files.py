import json

import numpy as np
import pytest
from PIL import Image

from graspd import GraspdError
from graspd.files import read_frame
from staging import save_frame


@pytest.fixture
def saved(frame, tmp_path):
    return save_frame(frame, tmp_path)


def test_each_depth_format_gives_the_same_frame(frame, saved, tmp_path):
    depth, camera, color = saved
    np.save(tmp_path / "metres.npy", frame.depth[..., None])
    Image.fromarray(frame.depth).save(tmp_path / "metres.tiff")
    Image.fromarray(np.rint(frame.depth * 10_000).astype(np.uint16)).save(tmp_path / "tenths.png")
    for path, scale in ((depth, None), ("metres.npy", None), ("metres.tiff", None), ("tenths.png", 0.0001)):
        read = read_frame(tmp_path / path, camera, color, scale)
        assert np.array_equal(read.depth, frame.depth)
        assert np.array_equal(read.color, frame.color)
    with pytest.raises(GraspdError, match="device units"):
        read_frame(tmp_path / "tenths.png", camera)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_camera_file_from_windows_reads_the_same(frame, saved, encoding):
    depth, camera, _ = saved
    camera.write_text(camera.read_text().upper(), encoding, newline="\r\n")
    read = read_frame(depth, camera)
    assert read.intrinsics == frame.intrinsics
    assert np.array_equal(read.world_from_camera, frame.world_from_camera)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"width": 1280}, "width is 1280"),
        ({"fx": 0}, "fx"),
        ({"FX": 600}, "given twice"),
        ({"distortion": [0.1, 0, 0, 0]}, "lens distortion"),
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
