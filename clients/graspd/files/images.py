"""Depth, colour and label images, as they are stored."""

from pathlib import Path
from zipfile import ZipFile

import numpy as np
from PIL import Image

from graspd.errors import InvalidInput
from graspd.files.reading import reading
from graspd.geometry import Array
from graspd.values.frame import MAX_PIXELS, check_size

DEPTH_SUFFIXES = (".png", ".tif", ".tiff", ".exr", ".npy", ".npz")
COLOR_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")


def read_array(path: Path, what: str) -> Array:
    with reading(path, what):
        match path.suffix.lower():
            case ".npy":
                return np.squeeze(np.lib.format.open_memmap(path, "r"))
            case ".npz":
                return np.squeeze(_from_npz(path, what))
            case ".exr":
                return _from_exr(path, what)
        with Image.open(path, formats=["PNG", "TIFF"]) as image:
            check_size(image.size[::-1], what)
            return np.asarray(image)


def read_depth(path: Path) -> Array:
    """In the file's own units."""
    values = read_array(path, "depth")
    if values.ndim != 2 or values.dtype.kind not in "iuf" or values.dtype.itemsize < 2:
        raise InvalidInput(
            f"depth: {path} holds {values.dtype} of shape {values.shape}; expected one channel of 16 bits or more"
        )
    check_size(values.shape, "depth")
    return values


def read_color(path: Path) -> Array:
    with reading(path, "color"), Image.open(path, formats=["PNG", "JPEG", "TIFF", "BMP"]) as image:
        check_size(image.size[::-1], "color")
        return rgb_of(image)


def rgb_of(image: Image.Image) -> Array:
    if image.mode.startswith("I;16"):  # Pillow would clip these to white, not scale them.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return np.asarray(image.convert("RGB"))


def _from_npz(path: Path, what: str) -> Array:
    with ZipFile(path) as archive:
        names = archive.namelist()
        named = names if len(names) == 1 else [name for name in names if name.lower() == f"{what}.npy"]
        if len(named) != 1:
            raise ValueError(f"it holds {len(names)} arrays, and none is named {what}")
        with archive.open(named[0]) as member:
            version = np.lib.format.read_magic(member)
            header = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
            shape, _, dtype = header(member)
            if np.prod(shape, dtype=float) * dtype.itemsize > 8 * MAX_PIXELS:
                raise ValueError(f"its array, of shape {shape}, is over the limit of {MAX_PIXELS:,} pixels")
            member.seek(0)
            return np.lib.format.read_array(member)


def _from_exr(path: Path, what: str) -> Array:
    import OpenEXR

    path.stat()  # OpenEXR does not say why it cannot open a file.
    header = dict(OpenEXR.File(str(path), header_only=True).header())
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
        image[tuple(map(slice, start - first, stop - first))] = used[0][tuple(map(slice, start - low, stop - low))]
    return image
