"""A recording keeps its colour and alignment whatever else is in it, or says what it lost."""

import json

import cv2
import numpy as np
import pytest

from bags import Bag, compressed_depth, encoded
from graspd import EndOfFrames, Intrinsics, InvalidInput
from graspd.cameras.recording import Recording
from graspd_cli.sources import Source
from staging import at

SIZE, PINHOLE = (48, 64), Intrinsics(60, 60, 31.5, 23.5)
WALL = np.full(SIZE, 500, np.uint16)
ORANGE = np.full((*SIZE, 3), (200, 120, 40), np.uint8)
DEPTH, COLOR = "/camera/depth/image_raw", "/camera/color/image_raw"
# The colour camera is 0.1 m behind the depth camera, so the wall's distance tells whose axes a frame is in.
ALIGNED, UNALIGNED = 0.6, 0.5


def add_camera(bag, depth=DEPTH, color=COLOR, seconds=(1,), rgb=ORANGE):
    for topic, name in ((depth, "depth"), (color, "color")):
        bag.info(topic.rpartition("/")[0], PINHOLE, SIZE, name)
    bag.tf("color", "depth", at(0, 0, 0.1))
    for second in seconds:
        bag.image(depth, WALL, "16UC1", "depth", second)
        bag.image(color, rgb, "rgb8", "color", second)
    return bag


@pytest.fixture
def empty(tmp_path):
    return Bag(tmp_path / "run.mcap")


@pytest.fixture
def bag(empty):
    return add_camera(empty)


def frames_of(bag, **options):
    frames = []
    with Recording(bag.write(), **options) as recording, pytest.raises(EndOfFrames):
        while True:
            frames.append(recording.read())
    return frames


def distance(frame):
    return round(float(frame.depth[24, 32]), 3)


def assert_whole(frame):
    assert distance(frame) == ALIGNED
    assert np.abs(frame.color.astype(int) - ORANGE).max() <= 3


@pytest.mark.parametrize("raw", [True, False])
def test_other_transports_of_the_same_images_change_nothing(bag, raw, caplog):
    for topic, name in ((DEPTH, "depth"), (COLOR, "color")):
        bag.video(f"{topic}/theora", name)
        for transport in ("zstd", "avif", "not_yet_invented"):
            bag.compressed(f"{topic}/{transport}", bytes(range(99)), transport, name)
    bag.compressed(f"{DEPTH}/compressed", encoded(ORANGE[..., 0], "JPEG"), "16UC1; jpeg compressed", "depth")
    bag.compressed(f"{DEPTH}/compressedDepth", compressed_depth(WALL), "16UC1; compressedDepth png", "depth")
    bag.compressed(f"{COLOR}/compressed", encoded(ORANGE, "JPEG"), "rgb8; jpeg compressed bgr8", "color")
    bag.compressed(f"{COLOR}/compressedDepth", b"", "rgb8; compressedDepth", "color")
    bag.drop(*() if raw else (DEPTH, COLOR))
    assert_whole(*frames_of(bag))
    assert not caplog.messages


def test_depth_that_is_only_in_an_unknown_transport_is_refused_by_name(bag):
    bag.drop(DEPTH)
    bag.compressed(f"{DEPTH}/zstd", bytes(range(99)), "zstd", "depth")
    with pytest.raises(InvalidInput, match="cannot decode 'zstd'; record the raw"):
        frames_of(bag)


@pytest.mark.parametrize("camera", ["/depth_camera", "/rgbd", "/cell/right"])
def test_colour_is_the_same_cameras_whatever_that_is_called(empty, camera):
    add_camera(empty, f"{camera}/depth/image_raw", f"{camera}/rgb/image_color")
    empty.image(f"{camera}/rgb/image_mono", ORANGE[..., 0].copy(), "mono8", "color")
    empty.image(f"{camera}/depth/colorized", 255 - ORANGE, "rgb8", "depth")
    empty.image("/cell/left/color/image_raw", 255 - ORANGE, "rgb8", "left")
    assert_whole(*frames_of(empty))


def test_colour_called_plain_image_is_taken_where_it_shares_the_depths_frame(empty):
    empty.info("/camera", PINHOLE, SIZE, "optical")
    empty.image("/camera/depth_image", WALL, "16UC1", "optical")
    empty.image("/camera/image", ORANGE, "rgb8", "optical")
    assert np.array_equal(frames_of(empty)[0].color, ORANGE)


def test_neither_infrared_nor_another_cameras_info_is_taken_for_colour(bag, caplog):
    bag.drop(COLOR, "/camera/color/camera_info")
    bag.info("/camera/infra1", PINHOLE, SIZE, "depth")
    bag.compressed("/camera/infra1/image/compressed", encoded(ORANGE[..., 0]), "mono8; png compressed", "depth")
    bag.info("/other/color", PINHOLE, SIZE, "color")
    assert [(distance(frame), frame.color) for frame in frames_of(bag)] == [(UNALIGNED, None)]
    assert not caplog.messages


@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        ("yuv422", cv2.cvtColor(ORANGE, cv2.COLOR_RGB2YUV_UYVY)),
        ("yuv422_yuy2", cv2.cvtColor(ORANGE, cv2.COLOR_RGB2YUV_YUYV)),
        ("bayer_rggb8", np.tile(np.uint8([[200, 120], [120, 40]]), (24, 32))),
        ("bayer_grbg8", np.tile(np.uint8([[120, 200], [40, 120]]), (24, 32))),
        ("8UC3", ORANGE[..., ::-1].copy()),
    ],
)
def test_a_drivers_own_colour_encoding_is_decoded(bag, encoding, pixels):
    bag.drop(COLOR)
    bag.image(COLOR, pixels, encoding, "color")
    assert_whole(*frames_of(bag))


@pytest.mark.parametrize(
    ("add", "cause"),
    [
        (lambda bag: bag.image(COLOR, WALL, "bayer_rggb16", "color"), "cannot decode 'bayer_rggb16'"),
        (lambda bag: bag.compressed(f"{COLOR}/zstd", bytes(99), "zstd", "color"), "cannot decode 'zstd'"),
        (lambda bag: bag.video(f"{COLOR}/theora", "color"), "theora is video"),
        (lambda bag: bag.image(COLOR, ORANGE, "rgb8", "color", 9), "none within 0.2 s"),
    ],
)
def test_colour_that_cannot_be_used_is_told_once_and_still_fixes_the_axes(empty, add, cause, caplog):
    add_camera(empty, seconds=(1, 1.1)).drop(COLOR)
    add(empty)
    assert [(distance(frame), frame.color) for frame in frames_of(empty)] == [(ALIGNED, None)] * 2
    assert [cause in message for message in caplog.messages] == [True]


@pytest.mark.parametrize(
    ("topic", "cause"), [("/tf_static", "no tf joins"), ("/camera/color/camera_info", "camera_info")]
)
def test_depth_that_cannot_be_aligned_says_so_and_takes_no_colour_cameras_pose(bag, topic, cause, caplog, tmp_path):
    bag.drop(topic)
    path, camera = str(bag.write()), tmp_path / "calibrated.json"
    camera.write_text(json.dumps({"world_from_camera": at(0, 0, 1).tolist()}))
    with Source(path).opened() as source:
        assert distance(source.read()) == UNALIGNED
    assert cause in caplog.text
    with pytest.raises(InvalidInput, match=f"cannot be aligned.*{cause}"), Source(path, camera).opened():
        pass
    with Source(path, camera, color_topic="none").opened() as source:
        assert source.read().world_from_camera[2, 3] == 1


@pytest.mark.parametrize("other", ["/camera/color_right/image_raw", None])
def test_colour_in_doubt_is_told_and_can_be_named(empty, other, caplog):
    color = COLOR if other else "/webcam/image_raw"
    add_camera(empty, color=color)
    if other:
        empty.info(other.rpartition("/")[0], PINHOLE, SIZE, "right")
        empty.image(other, 255 - ORANGE, "rgb8", "right")
    path = empty.write()
    with Recording(path) as unsure, Recording(path, color_topic=color) as told:
        assert unsure.read().color is None
        assert_whole(told.read())
    assert [color in message and "--color-topic" in message for message in caplog.messages] == [True]


def test_frames_that_tf_does_not_cover_are_passed_over(empty, caplog):
    add_camera(empty, seconds=(1, 2.125, 3, 4.125, 5))
    for second in (2, 2.25, 4, 4.25):
        empty.tf("base", "color", at(second, 0, 0), second)
    frames = frames_of(empty, world_frame="base")
    assert [(frame.timestamp, frame.world_from_camera[0, 3]) for frame in frames] == [(2.125, 2.125), (4.125, 4.125)]
    assert ["passed over" in message for message in caplog.messages] == [True]


def test_a_recording_whose_tf_covers_no_frame_is_refused(bag):
    bag.tf("base", "color", at(0, 0, 1), 1000)
    with pytest.raises(InvalidInput, match="on one clock"):
        frames_of(bag, world_frame="base")


def test_the_link_between_a_cameras_own_lenses_holds_before_it_is_first_published(bag):
    bag.drop("/tf_static")
    for second in (2, 3):
        bag.tf("color", "depth", at(0, 0, 0.1), second)
    assert_whole(*frames_of(bag))


@pytest.mark.parametrize(
    ("depth", "color", "depth_is_raw", "color_is_raw"),
    [
        ("aligned_depth_to_color/image_raw", "color/image_raw", False, True),  # A D455.
        ("aligned_depth_to_color/image_raw", "color/image_rect_raw", False, True),  # A D405.
        ("depth_to_rgb/image_raw", "rgb/image_raw", True, True),
        ("depth_registered/image_rect_raw", "rgb/image_rect_color", False, False),
    ],
)
def test_only_images_that_have_the_lenss_distortion_are_undistorted(empty, depth, color, depth_is_raw, color_is_raw):
    ramp = np.broadcast_to(np.arange(64, dtype=np.uint8), SIZE)
    for topic in (depth, color):
        empty.info(f"/camera/{topic.partition('/')[0]}", PINHOLE, SIZE, "color", (-0.3, 0, 0, 0, 0))
    empty.image(f"/camera/{depth}", WALL + ramp, "16UC1", "color")
    empty.image(f"/camera/{color}", np.dstack([ramp] * 3), "rgb8", "color")
    (frame,) = frames_of(empty)
    # The lens draws the ray of column 0 in to column 31.5 · 0.3 · (31.5 / 60)², which is 2.6.
    assert round(1000 * float(frame.depth[24, 0])) - 500 == 3 * depth_is_raw
    assert frame.color[24, 0, 0] == 3 * color_is_raw
