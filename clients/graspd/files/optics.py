"""From what a camera really gives to the rectified, aligned images of a `Frame`. This module needs the `cpu` extra."""

from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array, transform
from graspd.values.frame import Intrinsics, check_intrinsics, check_size

Size = tuple[int, int]
"""Rows, then columns."""

SAME_ASPECT = 0.004  # 848×480 is a crop of 1280×720, not a copy of it, and differs by 0.006.
MAX_ENLARGEMENT = 1.7  # Of depth that is moved into another camera. Any more would leave gaps between its pixels.
_PLAIN_MODELS = ("", "none", "plumbbob", "rationalpolynomial", "radtan", "opencv", "pinhole")
# librealsense projects with the same polynomial for each of its three.
_BROWN_MODELS = ("brownconrady", "inversebrownconrady", "modifiedbrownconrady")
_FISHEYE_MODELS = ("equidistant", "fisheye", "kannalabrandt4")


@dataclass(frozen=True)
class Lens:
    """How a camera's raw images were made."""

    intrinsics: Intrinsics
    size: Size | None = None
    """Of the images that `intrinsics` are for, where that is known."""
    distortion: tuple[float, ...] = ()
    """In OpenCV's order."""
    model: str = ""
    """The distortion model's name in ROS or librealsense, in lower case and letters only."""

    def __post_init__(self) -> None:
        if not any(self.distortion):
            object.__setattr__(self, "distortion", ())
        elif self.model not in _PLAIN_MODELS + _BROWN_MODELS + _FISHEYE_MODELS:
            raise InvalidInput(f"distortion_model: {self.model!r:.40} is unknown; rectify the images yourself")
        elif len(self.distortion) not in ((4, 5) if self.model in _FISHEYE_MODELS else (4, 5, 8, 12, 14)):
            raise InvalidInput(f"distortion: {len(self.distortion)} coefficients fit no model; expected 4, 5 or 8")

    def intrinsics_for(self, size: tuple[int, ...]) -> Intrinsics:
        """Of the rectified image of this size."""
        (height, width), known = size[:2], self.intrinsics
        if self.size is None:
            check_intrinsics(known, height, width)
            return known
        if not same_aspect(size, self.size):
            raise InvalidInput(
                f"intrinsics: they are for another resolution, whose width is {self.size[1]} and height "
                f"{self.size[0]}; this {width}×{height} image is no scaled copy of that"
            )
        return vouched_for(scaled(known, width / self.size[1], height / self.size[0]), size)

    def rectify(self, image: Array, blend: bool = False) -> Array:
        """Only colour may `blend`: depths or labels from either side of an edge have no mean."""
        if not self.distortion:
            return image
        columns, rows = _sources(self, image.shape[:2])
        if blend:
            return cv2.remap(image, columns, rows, cv2.INTER_LINEAR)
        return cv2.remap(image.astype(np.float64), columns, rows, cv2.INTER_NEAREST).astype(image.dtype)


def same_aspect(size: tuple[int, ...], other: tuple[int, ...]) -> bool:
    return abs(size[1] * other[0] / (size[0] * other[1]) - 1) < SAME_ASPECT


def vouched_for(intrinsics: Intrinsics, size: tuple[int, ...]) -> Intrinsics:
    """Intrinsics that are known to be for this size, which they state where a `Frame` would otherwise doubt them."""
    height, width = size[:2]
    return intrinsics if intrinsics.is_centred(height, width) else replace(intrinsics, width=width, height=height)


def scaled(intrinsics: Intrinsics, across: float, down: float) -> Intrinsics:
    fx, fy, cx, cy = intrinsics.fx, intrinsics.fy, intrinsics.cx, intrinsics.cy
    return Intrinsics(fx * across, fy * down, cx * across + (across - 1) / 2, cy * down + (down - 1) / 2)


def matrix_of(intrinsics: Intrinsics) -> Array:
    return np.array([[intrinsics.fx, 0, intrinsics.cx], [0, intrinsics.fy, intrinsics.cy], [0, 0, 1]])


def fit_color(color: Array, size: tuple[int, ...]) -> Array:
    """Colour that is a larger or smaller copy of the depth's view, at the depth's size."""
    if not same_aspect(color.shape, size):
        raise InvalidInput(
            f"color: {color.shape[1]}×{color.shape[0]} is no scaled copy of the depth's {size[1]}×{size[0]}; "
            "align the two, or leave the colour out"
        )
    return cv2.resize(color, (size[1], size[0]), interpolation=cv2.INTER_AREA)


def depth_of(points: Array, intrinsics: Intrinsics, size: tuple[int, ...]) -> Array:
    """The depth image of N×3 points in the optical frame: the nearest in each pixel, or 0."""
    columns, rows = np.rint(intrinsics.project(points).clip(-1, (size[1], size[0]))).astype(int).T
    inside = (points[:, 2] > 0) & (columns >= 0) & (columns < size[1]) & (rows >= 0) & (rows < size[0])
    depth = np.full(size[0] * size[1], np.inf, points.dtype)
    np.minimum.at(depth, (rows * size[1] + columns)[inside], points[inside, 2])
    return np.where(depth < np.inf, depth, 0).reshape(size[:2])


def align_depth(
    depth: Array, own: Intrinsics, color_from_depth: Array, other: Intrinsics, size: tuple[int, ...]
) -> tuple[Array, Intrinsics]:
    """Rectified depth as the colour camera, with images of `size`, would have measured it; and its intrinsics."""
    shrink = min(1, MAX_ENLARGEMENT * own.fx / other.fx)
    smaller = round(size[0] * shrink), round(size[1] * shrink)
    check_size(smaller, "color")
    other, read = scaled(other, smaller[1] / size[1], smaller[0] / size[0]), (depth > 0) & (depth < np.inf)
    # Each pixel is sent as four, so that it covers as much as it did.
    quarters = [Intrinsics(own.fx, own.fy, own.cx + x, own.cy + y) for x in (-0.25, 0.25) for y in (-0.25, 0.25)]
    points = np.concatenate([each.back_project(np.where(read, depth, 0))[read] for each in quarters])
    return depth_of(transform(color_from_depth, points), other, smaller), vouched_for(other, smaller)


@lru_cache(maxsize=4)
def _sources(lens: Lens, size: Size) -> tuple[Array, Array]:
    matrix, coefficients = matrix_of(lens.intrinsics_for(size)), np.array(lens.distortion)
    if lens.model in _FISHEYE_MODELS:
        return cv2.fisheye.initUndistortRectifyMap(matrix, coefficients[:4], np.eye(3), matrix, size[::-1], cv2.CV_32F)
    return cv2.initUndistortRectifyMap(matrix, coefficients, np.eye(3), matrix, size[::-1], cv2.CV_32F)
