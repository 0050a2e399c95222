"""A camera's lens and place, from the messages beside its images."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graspd.cameras.ros_transforms import values_of
from graspd.errors import InvalidInput
from graspd.files.calibration import interpret
from graspd.files.optics import Lens
from graspd.files.settings import plain, words_of
from graspd.geometry import Array, as_pose, make_pose, pose_from


@dataclass(frozen=True)
class Stream:
    topic: str
    """Empty for a camera of which only the camera_info can be read."""
    lens: Lens
    frame: str
    metres_per_unit: float | None = None
    """Only a RealSense's own recording has this and the next."""
    stream_from_device: Array | None = None


def stream_of(topic: str, image: Any, info: Any) -> Stream:
    """From one of a topic's images, and the CameraInfo beside it."""
    lens = lens_of(info, is_rectified(topic, raw=not hasattr(image, "format")))
    # realsense-ros gives this topic the colour lens's coefficients, but rs.align projects through a plain pinhole.
    if "/aligned_depth_to_" in topic:
        lens = replace(lens, distortion=())
    return Stream(topic, lens, frame_name(image))


def is_rectified(topic: str, raw: bool) -> bool:
    if "/color/image_rect_raw" in topic:  # realsense-ros's name for a D405's colour, which is raw.
        return False
    image = topic.split("/")[-1 if raw else -2 :]
    return any("rect" in name for name in image)


def frame_name(message: Any) -> str:
    return str(message.header.frame_id.lstrip("/"))


def _fields(message: Any) -> dict[str, Any]:
    """rosbags' messages are dataclasses, and rclpy's have slots."""
    names = vars(message) if hasattr(message, "__dict__") else message.get_fields_and_field_types()
    return {plain(name): getattr(message, name) for name in names}


def _pairs(text: str) -> dict[str, str]:
    """RealSense's .db3 files hold their metadata as text."""
    return {plain(key): value for key, _, value in (pair.partition("=") for pair in text.split(";"))}


def lens_of(info: Any, rectified: bool) -> Lens:
    if hasattr(info, "data"):
        settings: dict[str, Any] = _pairs(info.data)
    else:
        settings = {key: np.asarray(value).tolist() for key, value in _fields(info).items()}
        settings["roi"] = _fields(info.roi)
    if (lens := interpret(settings, rectified).lens) is None:
        raise InvalidInput("camera: its camera_info has no intrinsics")
    return lens


def pose_of(message: Any) -> Array:
    if not hasattr(message, "data"):
        values = values_of(message)
        return pose_from(values[:3], values[3:], "tf")
    rotation, translation = (
        np.array(words_of(_pairs(message.data)[key]), float) for key in ("rotation", "translation")
    )
    return as_pose(make_pose(rotation.reshape(3, 3).T, translation), "tf")
