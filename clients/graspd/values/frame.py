"""What a camera saw. A `Frame` that exists is a valid one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array, as_number, as_pose
from graspd.values.depth_buffers import is_depth_buffer

DEPTH_STEPS_PER_METRE = 10_000
MAX_PIXELS = 4096 * 3072
MAX_VIEWS = 8
MIN_SIDE, MAX_SIDE = 32, 8192
# Where the nearest surfaces of a scene that an arm works in can be. Outside it, the units are wrong.
MIN_NEAREST, MAX_NEAREST = 0.05, 2.5
NEAREST_SHARE = 0.001  # Of the readings: more than speckle, less than one small object.
MAX_OFF_CENTRE = 0.1  # Of the image. The principal points of real cameras are within about 0.06.
MAX_OFF_AXIS = 3.0  # Focal lengths from the principal point to the middle of a crop: 72°.
MAX_CAMERA_OFFSET = 100.0  # Metres from the world's origin; a larger one is in millimetres.


class DepthSteps(np.ndarray[Any, Any]):
    """A view of uint16 depth that is already in whole steps, as on the wire, and needs no rounding or cleaning."""


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera, in pixels. Pixel centres are at whole coordinates.

    `width` and `height` are those of the image that it is for. A crop whose principal point is off centre needs them.
    """

    fx: float
    fy: float
    cx: float
    cy: float
    width: int | None = field(default=None, compare=False)
    height: int | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        for name in ("fx", "fy", "cx", "cy"):
            object.__setattr__(self, name, as_number(getattr(self, name), f"intrinsics.{name}"))
        if self.width is not None or self.height is not None:
            for name in ("width", "height"):
                object.__setattr__(self, name, _checked_side(getattr(self, name), f"intrinsics.{name}"))
        for name, focal in (("fx", self.fx), ("fy", self.fy)):
            if focal <= 0:
                raise InvalidInput(f"intrinsics.{name}: a focal length must be positive, got {focal:g}")

    def is_centred(self, height: int, width: int) -> bool:
        """Whether the principal point is where a whole image of this size would have it."""
        return max(abs(self.cx / width - 0.5), abs(self.cy / height - 0.5)) <= MAX_OFF_CENTRE

    def depth_from_ranges(self, ranges: Array) -> Array:
        """Depth along the optical axis, from an H×W image of distances along each pixel's ray."""
        if np.ndim(ranges) != 2:
            raise InvalidInput(f"ranges: expected an H×W array, got shape {np.shape(ranges)}")
        rows, columns = np.arange(len(ranges))[:, None], np.arange(np.shape(ranges)[1])
        depth: Array = ranges / np.sqrt(1 + ((columns - self.cx) / self.fx) ** 2 + ((rows - self.cy) / self.fy) ** 2)
        return depth

    def back_project(self, depth: Array) -> Array:
        """The H×W×3 points of a depth image, in the optical frame."""
        height, width = depth.shape
        points = np.empty((height, width, 3), np.float32)
        points[..., 0] = depth * ((np.arange(width) - self.cx) / self.fx).astype(np.float32)
        points[..., 1] = depth * ((np.arange(height) - self.cy) / self.fy).astype(np.float32)[:, None]
        points[..., 2] = depth
        return points

    def project(self, points: Array) -> Array:
        """The (..., 2) columns and rows of points in the optical frame."""
        pixels: Array = points[..., :2] / np.maximum(points[..., 2:], 1e-6) * (self.fx, self.fy) + (self.cx, self.cy)
        return pixels


@dataclass(frozen=True, eq=False)
class Frame:
    """One view. The arrays are copied, so a camera may reuse its buffers.

    Attributes:
        depth: H×W metres along the optical axis, rounded to 0.1 mm. Zero, negative, NaN and infinite values
            mean no reading, and are stored as zero.
        intrinsics: Of the depth image.
        color: H×W×3 uint8 RGB, aligned to the depth.
        world_from_camera: The optical frame's 4×4 pose in a world whose z is up.
        timestamp: Seconds on the caller's clock; the plan echoes it.
        table_height: The world z of the level table that the cell was calibrated with. Planning checks it.
        unit_assumed: The depth came in whole units that nothing named, and they were taken for millimetres.
        unused_pose: Why a pose in the camera's file was not used. Giving `world_from_camera` clears it.
    """

    depth: Array
    intrinsics: Intrinsics
    color: Array | None = None
    world_from_camera: Array | None = None
    timestamp: float | None = None
    table_height: float | None = field(default=None, kw_only=True)
    unit_assumed: bool = field(default=False, kw_only=True)
    unused_pose: str = field(default="", kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "depth", _checked_depth(self.depth))
        check_intrinsics(self.intrinsics, *self.depth.shape)
        if self.color is not None:
            object.__setattr__(self, "color", _checked_color(self.color, self.depth.shape))
        if self.world_from_camera is not None:
            object.__setattr__(self, "world_from_camera", checked_camera_pose(self.world_from_camera))
            object.__setattr__(self, "unused_pose", "")
        if self.table_height is not None:
            object.__setattr__(self, "table_height", as_number(self.table_height, "table_height"))
        if self.timestamp is not None:
            object.__setattr__(self, "timestamp", as_number(self.timestamp, "timestamp"))

    @property
    def result_from_camera(self) -> Array:
        """The camera's pose in the frame that results are in: the world's where it is known, else its own."""
        return np.eye(4) if self.world_from_camera is None else self.world_from_camera

    def check_aligned(self, image: Array, field: str) -> None:
        """Refuse a mask or a label image whose size is not the depth's."""
        if image.shape != self.depth.shape:
            raise InvalidInput(f"{field}: its shape is {image.shape}, but the depth's is {self.depth.shape}")


Frames = Frame | Sequence[Frame]
"""One view, or several of the same still scene."""


def as_views(frames: Frames) -> list[Frame]:
    views = [frames] if isinstance(frames, Frame) else frames
    if not isinstance(views, Sequence) or not all(isinstance(view, Frame) for view in views):
        raise InvalidInput("views: expected a Frame or a list of them")
    check_views([view.depth.shape for view in views])
    if len(views) > 1 and any(view.world_from_camera is None for view in views):
        raise InvalidInput("world_from_camera: each of several views needs it")
    return list(views)


def check_views(sizes: Sequence[tuple[int, ...]]) -> None:
    if not 1 <= len(sizes) <= MAX_VIEWS:
        raise InvalidInput(f"views: expected 1 to {MAX_VIEWS}, got {len(sizes)}")
    for size in sizes:
        check_size(size, "depth")
    if sum(height * width for height, width in sizes) > 2 * MAX_PIXELS:
        raise InvalidInput(f"views: expected at most {2 * MAX_PIXELS:,} pixels in all")


def check_size(size: tuple[int, ...], field: str) -> None:
    height, width = size
    if min(height, width) < MIN_SIDE or max(height, width) > MAX_SIDE or height * width > MAX_PIXELS:
        raise InvalidInput(
            f"{field}: {width}×{height} pixels is outside the limits: "
            f"{MIN_SIDE} to {MAX_SIDE} a side and {MAX_PIXELS:,} in all"
        )


def check_intrinsics(intrinsics: Intrinsics, height: int, width: int) -> None:
    if not isinstance(intrinsics, Intrinsics):
        raise InvalidInput(f"intrinsics: expected an Intrinsics, got {type(intrinsics).__name__}")
    if intrinsics.width is None:
        if not intrinsics.is_centred(height, width):
            raise InvalidInput(
                f"intrinsics: cx {intrinsics.cx:g} and cy {intrinsics.cy:g} are far from the middle of a "
                f"{width}×{height} image, so they look made for another resolution; give the width and height that "
                "they are for, which for a crop are its own"
            )
    elif (intrinsics.height, intrinsics.width) != (height, width):
        raise InvalidInput(
            f"intrinsics: they are for another resolution, whose width is {intrinsics.width} and height "
            f"{intrinsics.height}, and the image is {width}×{height}"
        )
    for axis, focal, centre, size in (
        ("x", intrinsics.fx, intrinsics.cx, width),
        ("y", intrinsics.fy, intrinsics.cy, height),
    ):
        if not 0.15 * size <= focal <= 50 * size:
            raise InvalidInput(f"intrinsics.f{axis}: {focal:g} fits no camera of {width}×{height}; give it in pixels")
        if abs(centre - size / 2) > MAX_OFF_AXIS * focal:
            raise InvalidInput(f"intrinsics.c{axis}: {centre:g} is too far outside a {width}×{height} image for a crop")


def _checked_side(value: float | None, name: str) -> int:
    if value is None:
        raise InvalidInput(f"{name}: expected both a width and a height, or neither")
    side = as_number(value, name)
    if not side.is_integer() or not 0 < side < 2**31:
        raise InvalidInput(f"{name}: expected a whole number of pixels above 0, got {side:g}")
    return int(side)


def _checked_depth(values: Array) -> Array:
    depth: Array = np.asarray(values)
    if depth.ndim != 2:
        raise InvalidInput(f"depth: expected an H×W array, got shape {depth.shape}")
    check_size(depth.shape, "depth")
    if isinstance(values, DepthSteps):
        _check_units(depth, DEPTH_STEPS_PER_METRE)
        depth = np.divide(depth, DEPTH_STEPS_PER_METRE, dtype=np.float32)
    elif depth.dtype.kind == "f":
        _check_meaning(depth)  # Before rounding, which would hide a buffer's faint slopes.
        with np.errstate(over="ignore", invalid="ignore"):
            depth = np.multiply(depth, DEPTH_STEPS_PER_METRE, dtype=np.float32, order="C")
        np.rint(depth, out=depth)
        depth /= DEPTH_STEPS_PER_METRE
        np.copyto(depth, 0, where=~((depth > 0) & (depth < np.inf)))
        _check_units(depth, 1)
    else:
        raise InvalidInput(f"depth: expected floats in metres, got {depth.dtype}; divide millimetres by 1000")
    depth.flags.writeable = False
    return depth


def _check_meaning(depth: Array) -> None:
    sample = depth[::8, ::8]
    if (sample < 0).any() and not (depth > 0).any():
        raise InvalidInput(
            "depth: no pixel has a valid reading: its values are negative; if it is the z of a camera that looks "
            "along −z, as OpenGL's does, change its sign"
        )
    if is_depth_buffer(depth):
        raise InvalidInput(
            "depth: it is a renderer's normalised 0–1 depth buffer, not metres; give its clipping planes as "
            "--depth-buffer NEAR FAR, or in Python convert it with graspd.depth_from_buffer(buffer, near, far)"
        )


def _check_units(depth: Array, per_metre: int) -> None:
    near, far = (depth.dtype.type(limit * per_metre) for limit in (MIN_NEAREST, MAX_NEAREST))
    if (readings := np.count_nonzero(depth > 0)) == 0:
        raise InvalidInput("depth: no pixel has a valid reading")
    holes = depth.size - readings
    if np.count_nonzero(depth <= far) - holes < NEAREST_SHARE * readings:
        nearest = np.quantile(depth[depth > 0], NEAREST_SHARE) / per_metre
        raise InvalidInput(
            f"depth: the nearest surfaces are {nearest:.4g} m away, past the {MAX_NEAREST} m limit; "
            "depth must be in metres, not millimetres or device units"
        )
    if np.count_nonzero(depth < near) - holes > readings / 2:
        raise InvalidInput(f"depth: most readings are under {MIN_NEAREST} m; depth must be in metres, scaled once")


def _checked_color(values: Array, size: tuple[int, ...]) -> Array:
    unchanging = isinstance(getattr(values, "base", None), bytes) and values.flags.c_contiguous
    color = values if unchanging else np.array(values, order="C")
    if color.shape != (*size, 3):
        raise InvalidInput(f"color: expected shape {(*size, 3)} to match the depth, got {color.shape}")
    if color.dtype != np.uint8:
        raise InvalidInput(f"color: expected uint8 RGB, got {color.dtype}")
    color.flags.writeable = False
    return color


def checked_camera_pose(values: Array, name: str = "world_from_camera") -> Array:
    pose = as_pose(values, name)
    offset = np.abs(pose[:3, 3]).max()
    if offset > MAX_CAMERA_OFFSET:
        raise InvalidInput(f"{name}: the camera is {offset:.4g} m from the origin; give metres")
    return pose
