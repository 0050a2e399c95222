"""What camera files mean, in each of the forms that tools write."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from graspd.errors import InvalidInput
from graspd.files.camera_formats import in_own_keys
from graspd.files.camera_poses import graspnet_placement, placement_in
from graspd.files.optics import Lens, Size
from graspd.files.settings import Settings, as_written, numbers_in, plain, read_settings
from graspd.geometry import Array
from graspd.values.frame import Intrinsics

FORMAT = 1
MAX_SKEW = 0.002  # Of the focal length: half a pixel at the edge of an image.
_MATRICES = ("k", "camk", "cameramatrix", "intrinsicmatrix", "intrinsics", "mtx")
_PINHOLE = (("fx",), ("fy",), ("cx", "ppx"), ("cy", "ppy"))
_SIZE = (("height", "imageheight", "yres"), ("width", "imagewidth", "xres"))
_COEFFICIENTS = ("d", "dist", "distortion", "distortioncoefficients", "distcoeffs", "coeffs")
_EACH_COEFFICIENT = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
_MODELS = ("distortionmodel", "model")
_ABOUT_DISTORTION = re.compile(r".*(coeff|distort).*")
_ABOUT_SCALE = re.compile(r".*depth.*(scale|unit|factor).*|.*(scale|unit|factor).*depth.*|scale|units?")


@dataclass(frozen=True, eq=False)
class Calibration:
    lens: Lens | None = None
    metres_per_unit: float | None = None
    world_from_camera: Array | None = None
    flange_from_camera: Array | None = None
    """For a camera on the wrist."""
    table_height: float | None = None
    """The world z of the level table that the cell was calibrated with."""
    unused_pose: str = ""
    """Why a pose that the file holds is neither of the two above."""


def read_calibration(path: Path | str, rectified: bool = False, image: str = "") -> Calibration:
    """docs/cameras.md lists the forms.

    Args:
        rectified: The images are rectified already, so distortion is passed over and ROS's P is used.
        image: Which entry of a BOP file, or view of a GraspNet scene, to take: the image's number.
    """
    path = Path(path)
    settings = settings_of(path)
    try:
        calibration = interpret(in_own_keys(_entry(settings, image)), rectified)
    except InvalidInput as error:
        raise InvalidInput(f"camera: {path}: {error}") from None
    if path.name.lower() == "camk.npy":
        placement = graspnet_placement(path.parent, image)
        calibration = replace(calibration, world_from_camera=placement.world_from_camera, unused_pose=placement.unused)
    return replace(calibration, unused_pose=calibration.unused_pose and f"in {path}, {calibration.unused_pose}")


def settings_of(path: Path) -> Settings:
    stamp = path.stat().st_mtime_ns if path.exists() else 0
    return _cached_settings(path, stamp) if stamp and path.stat().st_size > 1 << 16 else read_settings(path)


@lru_cache(maxsize=1)
def _cached_settings(path: Path, _: int) -> Settings:
    """Every frame of a BOP folder reads the same long file."""
    return read_settings(path)


def interpret(settings: Settings, rectified: bool = False) -> Calibration:
    if str(settings.get("format", FORMAT)).isdecimal() and int(settings.get("format", FORMAT)) > FORMAT:
        raise InvalidInput(f"format: this release reads format {FORMAT}, not {settings['format']}")
    (fixed, on_wrist, unused), lens = placement_in(settings), _lens(settings, rectified)
    if lens is None and fixed is None and on_wrist is None:
        raise InvalidInput("it has no camera matrix, and lacks fx, fy, cx and cy" + (unused and f"; and {unused}"))
    table_height = None
    if fixed is not None or on_wrist is not None:
        with suppress(InvalidInput):  # Other tools use this key for other things, and it moves no grasp.
            table_height = _number(settings, ("tableheight",))
    return Calibration(lens, _metres_per_unit(settings), fixed, on_wrist, table_height, unused)


def _entry(settings: Settings, image: str) -> Settings:
    if not settings or not all(key.isdecimal() and isinstance(entry, dict) for key, entry in settings.items()):
        return settings
    if image.isdecimal() and str(int(image)) in settings:
        return dict(settings[str(int(image))])
    first, *others = settings.values()
    if any(entry.get(key) != first.get(key) for entry in others for key in ("camk", "depthscale")):
        raise InvalidInput("its entries differ from image to image, and the depth file is not named by one's number")
    return dict(first)


def _lens(settings: Settings, rectified: bool) -> Lens | None:
    matrices = [_pinhole(settings[key], key) for key in _MATRICES if settings.get(key, 0) not in (0, None)]
    apart = [_number(settings, keys) for keys in _PINHOLE]
    if missing := [keys[0] for keys, value in zip(_PINHOLE, apart, strict=True) if value is None]:
        if not matrices and len(missing) < len(_PINHOLE):
            raise InvalidInput(f"it lacks {', '.join(missing)}")
    else:
        matrices.append(np.array(apart))
    if not matrices:
        return None
    if np.ptp(matrices, axis=0).max() > 0.5:
        raise InvalidInput("it gives the intrinsics twice, with different values")
    projection = settings.get("p", settings.get("projectionmatrix"))
    use_projection = rectified and projection is not None and numbers_in(projection, "P").any()
    (fx, fy, cx, cy), size = _pinhole(projection, "P") if use_projection else matrices[0], _size(settings)
    region = settings.get("roi")
    if isinstance(region, dict) and (inner := _size(region)):
        cx, cy, size = cx - (_number(region, ("xoffset",)) or 0), cy - (_number(region, ("yoffset",)) or 0), inner
    if abs(_number(settings, ("skew",)) or 0) > MAX_SKEW * fx:
        raise InvalidInput("skew: skewed pixels are not supported")
    model = next((plain(settings[key]).removeprefix("distortion") for key in _MODELS if key in settings), "")
    if plain(settings.get("fisheyemodel")) in ("1", "true"):  # OpenCV's calibration sample names no model.
        model = "fisheye"
    return Lens(Intrinsics(fx, fy, cx, cy), size, () if rectified else _distortion(settings, model), model)


def _pinhole(value: Any, key: str) -> Array:
    """fx, fy, cx and cy from a 3×3, 3×4 or 4×4 matrix. Where its zeros are tells rows from columns."""
    numbers = numbers_in(value, key)
    if len(numbers) not in (9, 12, 16):
        raise InvalidInput(
            f"{key.upper()}: expected a 3×3 camera matrix, got {len(numbers)} numbers; write decimals with a point"
        )
    matrix = numbers.reshape(-1, 3 if len(numbers) == 9 else 4)[:3, :3]
    (fx, skew, cx), (zero, fy, cy), last = matrix.T if matrix[2, :2].all() else matrix
    if fx == 0:
        raise InvalidInput(f"{key.upper()}: its focal length is 0, which means that the camera is not calibrated")
    if zero or last.tolist() != [0, 0, 1] or abs(skew) > MAX_SKEW * abs(fx):
        raise InvalidInput(f"{key.upper()}: expected a camera matrix, fx 0 cx, 0 fy cy, 0 0 1")
    return np.array([fx, fy, cx, cy])


def _size(settings: Settings) -> Size | None:
    height, width = (_number(settings, keys) for keys in _SIZE)
    if not height and not width:
        return None
    if not height or not width or min(height, width) < 1:
        raise InvalidInput("expected both a width and a height, above 0")
    return round(height), round(width)


def _distortion(settings: Settings, model: str) -> tuple[float, ...]:
    lists = {tuple(numbers_in(settings[key], key).tolist()) for key in _COEFFICIENTS if settings.get(key) is not None}
    if settings.keys() & set(_EACH_COEFFICIENT):
        keys = ("k1", "k2", "k3", "k4") if model in ("fisheye", "equidistant") else _EACH_COEFFICIENT
        lists.add(tuple(_number(settings, (key,)) or 0 for key in keys))
    if len(given := [each for each in lists if any(each)]) > 1:
        raise InvalidInput("it gives the lens distortion twice, with different values")
    for key in settings.keys() - {*_COEFFICIENTS, *_MODELS}:
        # Passing over it would put the grasps in the wrong place.
        if _ABOUT_DISTORTION.fullmatch(key) and re.search("[1-9]", str(settings[key])):
            raise InvalidInput(f"{as_written(key)}: give lens distortion as distortion_coefficients, in OpenCV's order")
    return given[0] if given else ()


def _metres_per_unit(settings: Settings) -> float | None:
    scales = []
    for key in filter(lambda key: key == "metresperunit" or _ABOUT_SCALE.fullmatch(key), settings):
        if key not in ("metresperunit", "factordepth") and not (key == "depthscale" and "camk" in settings):
            raise InvalidInput(f"tools define {as_written(key)} differently; replace it with metres_per_unit")
        value = _number(settings, (key,))
        if value is None or value <= 0:
            raise InvalidInput(f"{as_written(key)}: expected a positive number")
        scales.append({"metresperunit": value, "factordepth": 1 / value, "depthscale": value / 1000}[key])
    if scales and not np.allclose(scales, scales[0], atol=0):
        raise InvalidInput("it gives the depth's units twice, with different values")
    return scales[0] if scales else None


def _number(settings: Settings, keys: tuple[str, ...]) -> float | None:
    values = [numbers_in(settings[key], key) for key in keys if settings.get(key) is not None]
    if not values:
        return None
    if any(len(each) != 1 or each[0] != values[0][0] for each in values):
        raise InvalidInput(f"{keys[0]}: expected one number, with a point for decimals")
    return float(values[0][0])
