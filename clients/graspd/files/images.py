"""Depth, colour and label images, as they are stored."""

import io
import math
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
from PIL import Image

from graspd.errors import InvalidInput
from graspd.files.reading import reading
from graspd.geometry import Array
from graspd.values.frame import MAX_PIXELS, MIN_SIDE, check_size

DEPTH_SUFFIXES = (".png", ".tif", ".tiff", ".exr", ".npy", ".npz")
COLOR_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".npy", ".npz")
MAX_ARRAY_BYTES, MAX_PACKED_ARRAY_BYTES = 24 * MAX_PIXELS, 12 * MAX_PIXELS  # A cloud of doubles, and one of floats.
MAX_EXR_BYTES = 512 << 20  # OpenEXR unpacks every channel. This is 64 of them at 1920×1080.
_NAMES_IN_NPZ = {"depth": ("depth", "points", "xyz"), "points": ("points", "xyz"), "color": ("color", "rgb", "colour")}


def read_array(path: Path, what: str) -> Array:
    with reading(path, what):
        match path.suffix.lower():
            case ".npy":
                with path.open("rb") as file:
                    _check_array(file, MAX_ARRAY_BYTES)
                return np.squeeze(np.lib.format.open_memmap(path, "r"))
            case ".npz":
                return np.squeeze(_from_npz(path, what))
            case ".exr":
                return _from_exr(path, what)
        with Image.open(path, formats=["PNG", "TIFF"]) as image:
            check_size(image.size[::-1], what)
            return np.asarray(image)


def arrays_in(path: Path, most_values: int, most_arrays: int) -> dict[str, Array]:
    """The small arrays of numbers in an npz file, by name; or an npy file's, named ""."""
    if path.suffix.lower() == ".npy":
        with path.open("rb") as file:
            _check_array(file, MAX_ARRAY_BYTES)
            values = _small_array(file, most_values)
        return {} if values is None else {"": values}
    with ZipFile(path) as archive:
        if len(archive.namelist()) > most_arrays:
            raise ValueError(f"it is over the limit of {most_arrays} arrays")
        arrays = {}
        for name in archive.namelist():
            with archive.open(name) as member:
                if (values := _small_array(member, most_values)) is not None:
                    arrays[name.removesuffix(".npy")] = values
        return arrays


def read_depth(path: Path) -> Array:
    """An H×W image, or else a cloud of N×3 or H×W×3, in the file's own units."""
    values = read_array(path, "depth")
    is_numeric = values.dtype.kind in "iuf" and values.dtype.itemsize >= 2
    if is_numeric and values.ndim in (2, 3) and values.shape[-1] == 3 and len(values.reshape(-1, 3)) <= MAX_PIXELS:
        if values.ndim == 2 or not np.array_equal(values[..., 0], values[..., 2], equal_nan=True):
            return values
        values = values[..., 0]  # Depth that was saved as grey.
    is_table = values.ndim == 2 and values.shape[1] < MIN_SIDE < len(values)  # Such as points with their colours.
    if values.ndim != 2 or is_table or not is_numeric:
        raise InvalidInput(
            f"depth: {path} holds {values.dtype} of shape {values.shape}; expected one channel of 16 bits or more, "
            f"or up to {MAX_PIXELS:,} points as N×3 or H×W×3"
        )
    check_size(values.shape, "depth")
    return values


def read_color(path: Path) -> Array:
    if path.suffix.lower() in (".npy", ".npz"):
        return _color_of(read_array(path, "color"), path)
    with reading(path, "color"), Image.open(path, formats=["PNG", "JPEG", "TIFF", "BMP"]) as image:
        check_size(image.size[::-1], "color")
        return rgb_of(image)


def rgb_of(image: Image.Image) -> Array:
    if image.mode.startswith("I;16"):  # Pillow would clip these to white, not scale them.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return np.asarray(image.convert("RGB"))


def _color_of(values: Array, path: Path) -> Array:
    """From grey, RGB or RGBA, with values from 0 to 255, or floats from 0 to 1."""
    if values.dtype.kind not in "iuf" or values.ndim < 2 or values.shape[2:] not in ((), (3,), (4,)):
        raise InvalidInput(
            f"color: {path} holds {values.dtype} of shape {values.shape}; expected H×W×3 numbers, as RGB"
        )
    check_size(values.shape[:2], "color")
    rgb = np.dstack([values] * 3) if values.ndim == 2 else values[..., :3]
    if not 0 <= rgb.min() <= rgb.max() <= 255:
        raise InvalidInput(f"color: {path} holds {rgb.min():g} to {rgb.max():g}; expected 0 to 255, or 0 to 1")
    if rgb.dtype.kind == "f":
        rgb = np.rint(rgb * (255 if rgb.max() <= 1 else 1))
    return np.array(rgb, np.uint8, order="C")


def _from_npz(path: Path, what: str) -> Array:
    with ZipFile(path) as archive:
        names, wanted = archive.namelist(), _NAMES_IN_NPZ.get(what, (what,))
        named = [name for each in wanted for name in names if name.lower() == f"{each}.npy"]
        if not named and len(names) != 1:
            raise ValueError(f"it holds {len(names)} arrays, and none is named {' or '.join(wanted)}")
        with archive.open((named or names)[0]) as member:
            _check_array(member, MAX_PACKED_ARRAY_BYTES)
            return np.lib.format.read_array(member)


def _array_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """It leaves the file at its start."""
    start = io.BytesIO(file.read(1 << 14))  # numpy reads a header of any stated length before it judges that.
    version = np.lib.format.read_magic(start)
    header = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
    shape, _, dtype = header(start)
    file.seek(0)
    return shape, dtype


def _check_array(file: IO[bytes], most_bytes: int) -> None:
    shape, dtype = _array_header(file)
    if dtype.hasobject:
        raise ValueError("it holds pickled Python objects, which are never loaded; save a plain array")
    if math.prod(shape) * max(dtype.itemsize, 1) > most_bytes:
        raise ValueError(f"its array, of shape {shape}, is over the limit of {most_bytes >> 20} MiB")


def _small_array(file: IO[bytes], most_values: int) -> Array | None:
    shape, dtype = _array_header(file)
    is_small = max(math.prod(shape), *shape, 0) <= most_values and dtype.itemsize <= 256
    return np.lib.format.read_array(file) if is_small and dtype.kind in "biufU" else None


def _exr_bytes(header: dict[str, Any]) -> int:
    low, high = np.array(header["dataWindow"], np.int64)
    return 4 * len(header["channels"]) * math.prod((high - low + 1).tolist())


def _from_exr(path: Path, what: str) -> Array:
    import OpenEXR

    path.stat()  # OpenEXR does not say why it cannot open a file.
    with OpenEXR.File(str(path), header_only=True) as file:
        headers = [dict(part.header) for part in file.parts]
        if any(part.type() in (OpenEXR.deepscanline, OpenEXR.deeptile) for part in file.parts):
            raise ValueError("it is a deep image, with any number of values in a pixel")
    if sum(_exr_bytes(header) for header in headers) > MAX_EXR_BYTES:
        raise ValueError(f"its channels are over the limit of {MAX_EXR_BYTES >> 20} MiB, at 4 bytes a value")
    header = headers[0]
    (low, high), (first, last) = (np.array(header[key], np.int64)[:, ::-1] for key in ("dataWindow", "displayWindow"))
    for size in (high - low + 1, last - first + 1):
        check_size(tuple(size.tolist()), what)
    channels = {name: each.pixels for name, each in OpenEXR.File(str(path), separate_channels=True).channels().items()}
    named = [values for name, values in channels.items() if name.lower() in ("z", "depth", "depth.z")]
    used: list[Array] = named or [values for name, values in channels.items() if name != "A" and values.any()]
    if not used or not all(np.array_equal(values, used[0], equal_nan=True) for values in used):
        raise ValueError(f"its channels ({', '.join(channels)}) are empty or differ, and none is named Z")
    # The image is the display window. Renderers store less where it is empty, or more as overscan.
    image = np.zeros(last - first + 1, used[0].dtype)
    start, stop = np.maximum(low, first), np.minimum(high, last) + 1
    if (start < stop).all():
        (top, left), (bottom, right) = start - low, stop - low
        (row, column), shown = start - first, used[0][top:bottom, left:right]
        image[row : row + shown.shape[0], column : column + shown.shape[1]] = shown
    return image
