"""ROS's Image and CompressedImage messages, as arrays."""

import io
import struct
from typing import Any

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from graspd.errors import InvalidInput
from graspd.files.images import rgb_of
from graspd.geometry import Array
from graspd.values.frame import check_size

_DEPTH_TYPES = {"16uc1": "u2", "mono16": "u2", "z16": "u2", "32fc1": "f4"}
# Each encoding's bytes in a pixel, and its conversion.
_COLOR_TYPES = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "8uc3": (3, cv2.COLOR_BGR2RGB),  # What cv_bridge calls an OpenCV image when it is given no encoding.
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUYV),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUYV),
    "bayer_rggb8": (1, cv2.COLOR_BayerRGGB2RGB),
    "bayer_bggr8": (1, cv2.COLOR_BayerBGGR2RGB),
    "bayer_grbg8": (1, cv2.COLOR_BayerGRBG2RGB),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGBRG2RGB),
}
_HEADER = struct.Struct("<iff")  # Of compressedDepth.


def encoding_of(message: Any) -> str:
    return str(message.format if hasattr(message, "format") else message.encoding)


def decode_depth(message: Any) -> Array:
    """uint16 in the camera's units, or floats in metres."""
    if not hasattr(message, "format"):
        if (kind := _DEPTH_TYPES.get(message.encoding.lower())) is None:
            raise InvalidInput(f"depth: its encoding is {message.encoding!r:.40}; expected 16UC1 or 32FC1")
        return _rows(message, np.dtype(("<", ">")[bool(message.is_bigendian)] + kind), 1)[..., 0].astype(kind)
    form, data = message.format.lower(), bytes(message.data)
    if "compresseddepth" not in form:
        values = _decompress(data, "depth")
    else:
        body = data[_HEADER.size :]
        values = _from_rvl(body) if "rvl" in form else _decompress(body, "depth")
    if values is None:
        raise InvalidInput(f"depth: cannot decode {message.format!r:.60}; record the raw or the compressedDepth topic")
    if values.ndim != 2 or values.itemsize < 2:
        raise InvalidInput(f"depth: {message.format!r:.60} is a picture of depth, not its values")
    if not (form.startswith("32fc1") and "compresseddepth" in form):  # A compressed TIFF holds metres as they are.
        return values
    _, scale, offset = _HEADER.unpack_from(data)
    return np.where(values > 0, scale / (values - np.float32(offset)), 0)


def decode_color(message: Any) -> Array | None:
    """RGB; None for another encoding, since colour is optional."""
    if hasattr(message, "format"):
        return _decompress(bytes(message.data), "color")
    if message.encoding.lower() not in _COLOR_TYPES:
        return None
    channels, conversion = _COLOR_TYPES[message.encoding.lower()]
    pixels = _rows(message, np.dtype(np.uint8), channels)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def _rows(message: Any, kind: np.dtype[Any], channels: int) -> Array:
    check_size((message.height, message.width), "image")
    rows = np.asarray(message.data, np.uint8).reshape(message.height, message.step)
    used = np.ascontiguousarray(rows[:, : message.width * channels * kind.itemsize])
    return used.view(kind).reshape(message.height, message.width, channels)


def _decompress(data: bytes, what: str) -> Array | None:
    """None for another codec, such as zstd or H.264."""
    try:
        image = Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "TIFF"])
    except UnidentifiedImageError:
        return None
    with image:
        check_size(image.size[::-1], what)
        return rgb_of(image) if what == "color" else np.asarray(image)


def _from_rvl(data: bytes) -> Array:
    """Wilson's RVL: runs of zeros and of zigzag differences, each number in three-bit groups with a flag for more."""
    width, height = struct.unpack_from("<II", data)
    check_size((height, width), "depth")
    words = np.frombuffer(data, "<u4", (len(data) - 8) // 4, 8)
    nibbles = (words[:, None] >> np.arange(28, -1, -4, dtype=np.uint32) & 15).ravel().astype(np.int64)
    starts = np.flatnonzero(np.append(True, nibbles[:-1] < 8))
    places = np.arange(len(nibbles)) - np.repeat(starts, np.diff(starts, append=len(nibbles)))
    numbers = np.add.reduceat((nibbles & 7) << 3 * places.clip(0, 20), starts)
    steps, read, pixel, at = np.zeros(height * width, np.int64), np.zeros(height * width, bool), 0, 0
    while pixel < len(steps):
        zeros, count = numbers[at : at + 2].tolist()
        run = slice(pixel + zeros, pixel + zeros + count)
        steps[run], read[run] = numbers[at + 2 : at + 2 + count], True
        pixel, at = run.stop, at + 2 + count
    values: Array = (steps >> 1 ^ -(steps & 1)).cumsum() * read
    return values.astype(np.uint16).reshape(height, width)
