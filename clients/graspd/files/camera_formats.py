"""Other tools' camera files, each told by its own marks and put into graspd's keys."""

from collections.abc import Callable

from graspd.errors import InvalidInput
from graspd.files.settings import Settings, numbers_in


def in_own_keys(settings: Settings) -> Settings:
    """A file of none of these formats is returned as it is."""
    for translate in _FORMATS:
        if (translated := translate(settings)) is not None:
            return translated
    return settings


def _open3d(settings: Settings) -> Settings | None:
    """PinholeCameraParameters. Its extrinsic is where a viewer's eye was, not the camera that took a frame."""
    intrinsic = settings.get("intrinsic")
    if not isinstance(intrinsic, dict) or "intrinsicmatrix" not in intrinsic:
        return None
    return intrinsic | {key: value for key, value in settings.items() if key not in ("intrinsic", "extrinsic")}


def _zivid(settings: Settings) -> Settings | None:
    intrinsics = settings.get("cameraintrinsics")
    if not isinstance(intrinsics, dict):
        return None
    pinhole, distortion = intrinsics.get("cameramatrix"), intrinsics.get("distortion") or {}
    if not isinstance(pinhole, dict) or not isinstance(distortion, dict):
        return None
    return pinhole | distortion | {key: value for key, value in settings.items() if key != "cameraintrinsics"}


def _opencv_interactive(settings: Settings) -> Settings | None:
    """From opencv_interactive-calibration, which adds each value's standard deviation."""
    if "cameraresolution" not in settings or not any(key.endswith("stddev") for key in settings):
        return None
    size = settings["cameraresolution"]
    sides = numbers_in([size.get("width"), size.get("height")] if isinstance(size, dict) else size, "cameraResolution")
    if len(sides) != 2:
        raise InvalidInput("cameraResolution: expected a width and a height")
    values = {key: value for key, value in settings.items() if not key.endswith("stddev")}
    return values | {"width": sides[0], "height": sides[1]}


def _opencv_sample(settings: Settings) -> Settings | None:
    """From OpenCV's calibration samples. Their extrinsic parameters are the board's poses."""
    if "avgreprojectionerror" not in settings:
        return None
    return {key: value for key, value in settings.items() if key != "extrinsicparameters"}


def _object_meta(settings: Settings) -> Settings | None:
    """GraspNet's and YCB-Video's meta.mat. Its poses are the objects'."""
    if "clsindexes" not in settings:
        return None
    return {key: value for key, value in settings.items() if key != "poses"}


_FORMATS: tuple[Callable[[Settings], Settings | None], ...] = (
    _open3d,
    _zivid,
    _opencv_interactive,
    _opencv_sample,
    _object_meta,
)
