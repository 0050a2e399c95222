"""Frames from files. This module needs the `cpu` extra."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from graspd.errors import InvalidInput
from graspd.frame import Frame, Intrinsics, check_size
from graspd.geometry import Array, as_number, as_pose

MAX_CAMERA_FILE_BYTES = 1 << 20
_PINHOLE = ("fx", "fy", "cx", "cy")
_DISTORTION_KEY = re.compile(r"d|k[1-6]|p[12]|.*coeff.*|distortion.*|dist")
_DEPTH_SCALE_KEY = re.compile(r".*depth.*(scale|unit|factor).*|.*(scale|unit|factor).*depth.*|scale|units?")


def read_frame(
    depth: Path | str, camera: Path | str, color: Path | str | None = None, depth_scale: float | None = None
) -> Frame:
    """Integer depth is millimetres and float depth is metres, unless `depth_scale` gives the metres in a unit."""
    settings, values = read_camera(Path(camera)), _read_depth(Path(depth))
    for key, size in zip(("height", "width"), values.shape, strict=True):
        if key in settings and as_number(settings[key], f"{camera}: {key}") != size:
            raise InvalidInput(f"{camera}: {key} is {settings[key]}, but the depth image's is {size}")
    if depth_scale is None:
        depth_scale = settings.get("metres_per_unit", 1.0 if values.dtype.kind == "f" else 0.001)
    if as_number(depth_scale, "depth_scale") <= 0:
        raise InvalidInput(f"depth_scale: expected positive metres for each unit, got {depth_scale}")
    pose = settings.get("world_from_camera")
    return Frame(
        depth=values.astype(np.float64) * float(depth_scale),
        intrinsics=Intrinsics(*(settings[key] for key in _PINHOLE)),
        color=None if color is None else _read_color(Path(color)),
        world_from_camera=None if pose is None else as_pose(pose, "world_from_camera"),
    )


@contextmanager
def reading(path: Path, what: str) -> Iterator[None]:
    try:
        yield
    except InvalidInput:
        raise
    except (OSError, ValueError, EOFError, SyntaxError, RecursionError, Image.DecompressionBombError) as error:
        raise InvalidInput(f"{what}: cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def read_camera(path: Path) -> dict[str, Any]:
    with reading(path, "camera (JSON)"):
        if path.stat().st_size > MAX_CAMERA_FILE_BYTES:
            raise ValueError("it is over 1 MiB")
        settings = json.loads(path.read_bytes(), object_pairs_hook=_without_case)
    missing = [key for key in _PINHOLE if not isinstance(settings, dict) or key not in settings]
    if missing:
        raise InvalidInput(f"camera: {path} lacks {', '.join(missing)}; expected a JSON object with fx, fy, cx and cy")
    # Passing over either of these would put the grasps in the wrong place.
    for key, value in settings.items():
        if _DISTORTION_KEY.fullmatch(key) and not isinstance(value, str) and not _all_zero(value):
            raise InvalidInput(f"camera: {path} gives lens distortion ({key}); rectify the images and remove it")
        if _DEPTH_SCALE_KEY.fullmatch(key):
            raise InvalidInput(
                f"camera: {path} gives {key}, which tools define differently; replace it with metres_per_unit"
            )
    return dict(settings)


def _all_zero(value: object) -> bool:
    return all(map(_all_zero, value)) if isinstance(value, list) else not value


def _without_case(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for key, value in pairs:
        name = key.strip().lower().replace("meters", "metres")
        if name in settings and settings[name] != value:
            raise ValueError(f"{key} is given twice")
        settings[name] = value
    return settings


def read_labels(path: Path | str) -> Array:
    """An image of whole numbers: 0 for background, and another for each object."""
    return np.array(_read_array(Path(path), "labels"))


def _read_array(path: Path, what: str) -> Array:
    with reading(path, what):
        if path.suffix.lower() == ".npy":
            return np.squeeze(np.lib.format.open_memmap(path, "r"))
        with Image.open(path, formats=["PNG", "TIFF"]) as image:
            check_size(image.size[::-1], what)
            return np.asarray(image)


def _read_depth(path: Path) -> Array:
    values = _read_array(path, "depth")
    if values.ndim != 2 or values.dtype.kind not in "iuf" or values.dtype.itemsize < 2:
        raise InvalidInput(
            f"depth: {path} holds {values.dtype} of shape {values.shape}; expected one channel of 16 bits or more"
        )
    check_size(values.shape, "depth")
    return values


def _read_color(path: Path) -> Array:
    with reading(path, "color"), Image.open(path, formats=["PNG", "JPEG", "TIFF", "BMP"]) as image:
        check_size(image.size[::-1], "color")
        return np.asarray(image.convert("RGB"))
