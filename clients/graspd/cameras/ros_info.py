"""A camera's lens and place, from the messages beside its images."""

from typing import Any

import numpy as np

from graspd.cameras.ros_transforms import values_of
from graspd.errors import InvalidInput
from graspd.files.calibration import interpret
from graspd.files.optics import Lens
from graspd.files.settings import plain, words_of
from graspd.geometry import Array, as_pose, make_pose, pose_from


def _pairs(text: str) -> dict[str, str]:
    """RealSense's .db3 files hold their metadata as text."""
    return {plain(key): value for key, _, value in (pair.partition("=") for pair in text.split(";"))}


def lens_of(info: Any, rectified: bool) -> Lens:
    if hasattr(info, "data"):
        settings: dict[str, Any] = _pairs(info.data)
    else:
        settings = {plain(key): np.asarray(value).tolist() for key, value in vars(info).items()}
        settings["roi"] = {plain(key): value for key, value in vars(info.roi).items()}
    if (lens := interpret(settings, rectified).lens) is None:
        raise InvalidInput("camera: the recording's camera_info has no intrinsics")
    return lens


def pose_of(message: Any) -> Array:
    if not hasattr(message, "data"):
        values = values_of(message)
        return pose_from(values[:3], values[3:], "tf")
    rotation, translation = (
        np.array(words_of(_pairs(message.data)[key]), float) for key in ("rotation", "translation")
    )
    return as_pose(make_pose(rotation.reshape(3, 3).T, translation), "tf")
