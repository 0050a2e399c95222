"""The real RealSense SDK, on its software device."""

import time
from dataclasses import astuple
from threading import Semaphore

import cv2
import numpy as np
import pytest

from graspd import CameraError, Intrinsics
from graspd.cameras.recording import Recording
from graspd.files.optics import matrix_of
from staging import NO_REALSENSE, PaperTable, at

rs = pytest.importorskip("pyrealsense2", reason=NO_REALSENSE, exc_type=ImportError)
from graspd.cameras.realsense import RealSense  # noqa: E402
from software_camera import SoftwareCamera  # noqa: E402

WIDE, BASELINE = Intrinsics(420, 420, 322, 236), 0.03
LENS = (-0.057, 0.066, -0.0004, 0.0006, -0.021)  # As strong as a D455's or a D405's.
SLOPE = np.array([0.6, 0, 0.8])  # The normal of a plane that crosses the colour camera's axis at 0.5 m.


@pytest.fixture
def device(frame):
    """Its colour camera is where `frame` was taken from. Its depth camera is wider, and reads in 0.1 mm."""
    depth = PaperTable().render(frame.world_from_camera @ at(-BASELINE, 0, 0), WIDE, (480, 640))[1]
    return SoftwareCamera((depth, WIDE), (frame.color.copy(), frame.intrinsics), 0.0001, BASELINE)


def assert_shows(read, frame):
    assert np.allclose(astuple(read.intrinsics)[:4], astuple(frame.intrinsics)[:4])
    assert np.array_equal(read.color, frame.color)
    assert (np.abs(read.depth - frame.depth) < 0.006).mean() > 0.96


def test_a_realsense_gives_aligned_metres_and_recovers_from_a_stall(device, frame):
    with device, RealSense(device=device.device, timeout=1) as camera:
        assert_shows(camera.read(), frame)
        with device.sending:
            time.sleep(0.2)  # The SDK's own threads pass on what was last sent, and give no sign of it.
            with pytest.raises(CameraError, match="no new frame"):
                camera.read()
            resumed = time.time()
        assert camera.read().timestamp > resumed


def sloping_device(model, baseline=0.059):
    """It sees the plane, on which red counts the columns of a pinhole camera."""
    rays = WIDE.back_project(np.ones((480, 640)))
    depth = (0.5 * SLOPE[2] + baseline * SLOPE[0]) / (rays @ SLOPE)
    pixels = np.mgrid[:480, :640][::-1].reshape(2, -1).T.astype(np.float32)
    columns = cv2.undistortPoints(pixels[:, None], matrix_of(WIDE), np.array(LENS), P=matrix_of(WIDE))[:, 0, 0]
    color = np.zeros((480, 640, 3), np.uint8)
    color[..., 0] = np.rint(columns).clip(0, 255).reshape(480, 640)
    return SoftwareCamera((depth, WIDE), (color, WIDE), 0.0001, baseline, lens=(model, LENS))


@pytest.mark.parametrize("model", ["inverse_brown_conrady", "brown_conrady", "modified_brown_conrady"])
def test_depth_and_colour_are_pinhole_under_each_of_the_colour_lenss_models(model):
    with sloping_device(model) as device, RealSense(device=device.device, timeout=30) as camera:
        read = camera.read()
    points = read.intrinsics.back_project(read.depth)[read.depth > 0]
    assert np.quantile(np.abs(points @ SLOPE - 0.5 * SLOPE[2]), 0.99) < 0.002  # The SDK's own rounding gives 0.0014.
    assert np.abs(read.color[20:-20, 20:250, 0] - np.arange(20, 250)).max() <= 1


def test_a_realsense_that_is_not_plugged_in_is_named():
    with pytest.raises(CameraError, match="no-such-serial: not connected"):
        RealSense("no-such-serial").read()


def test_the_sdks_own_recording_is_read_in_its_units(device, frame, tmp_path):
    recorder, arrivals = rs.recorder(str(tmp_path / "own.db3"), device.device), Semaphore(0)
    for sensor, profile in zip(recorder.query_sensors(), device.profiles, strict=True):
        sensor.open(profile)
        sensor.start(lambda _: arrivals.release())
    for number in range(3):
        device.send(number + 1)
        assert all(arrivals.acquire(timeout=60) for _ in device.profiles)
    for sensor in recorder.query_sensors():
        sensor.stop()
        sensor.close()
    del recorder, sensor
    with Recording(tmp_path / "own.db3") as recording:
        assert_shows(recording.read(), frame)
