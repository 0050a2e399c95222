"""A cloud as the networks read it: an image from above and one from the side, in a box that fits the garment."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from graspd.geometry import Array
from graspd_kernels import fast_kernel
from graspd_models.runtime.deadline import Deadline

TOP_PIXELS, SIDE_PIXELS, CHANNELS = 64, 32, 8
MARGIN, STRAYS = 1.08, 500  # One point in STRAYS may lie past each face of the box.
TYPICAL_HALF = 0.25
CHUNK = 16_384


@dataclass(frozen=True, eq=False)
class Box:
    """A cube with z up, and x along the garment's length as it lies."""

    centre: Array
    axes: Array
    half: float

    @classmethod
    def around(cls, points: Array, turn: float = 0.0) -> Self:
        """The table is at z = 0."""
        mean = points.mean(0, dtype=np.float64)
        x, y, z = np.ascontiguousarray((points - mean).T)
        angle = turn + np.arctan2(2 * x @ y, x @ x - y @ y) / 2
        # The heavier end decides which way x points, so that turning the cloud changes nothing.
        angle += np.pi * (np.sum(np.square(along := np.cos(angle - turn) * x + np.sin(angle - turn) * y) * along) < 0)
        cos, sin, strays = np.cos(angle), np.sin(angle), len(points) // STRAYS
        turned = np.array([cos * x + sin * y, cos * y - sin * x, z])
        low, high = np.sort(turned)[:, [strays, -1 - strays]].T
        axes = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        return cls(mean + axes @ (low + high) / 2, axes, max(MARGIN * float((high - low).max()) / 2, 0.01))

    def queries(self, points: Array) -> Array:
        """N×4: x, y and z from −1 to 1, and the height over the table in the same units."""
        local = np.empty((len(points), 4), np.float32)
        local[:, :3], local[:, 3] = (points - self.centre) @ (self.axes / self.half), points[:, 2] / self.half
        return local.clip(-3, 3)

    def images(self, queries: Array) -> dict[str, Array]:
        return {"top": self._image(queries, 1, 2, TOP_PIXELS), "side": self._image(queries, 2, 1, SIDE_PIXELS)}

    def _image(self, queries: Array, down: int, inward: int, pixels: int) -> Array:
        blur = max(0.36 * pixels / np.sqrt(len(queries)), 0.3)  # Just enough to close the gaps between points.
        sums = cv2.GaussianBlur(_splat(queries, down, inward, pixels), (0, 0), blur)
        image: Array = _channels(sums, cv2.GaussianBlur(sums, (7, 7), 2), np.log(self.half / TYPICAL_HALF))
        return image


def in_chunks(rows: Array, deadline: Deadline | None) -> Iterator[Array]:
    """A network's memory grows with the points that it is asked about at once. It raises once time has run out."""
    for chunk in np.array_split(rows, 1 + len(rows) // CHUNK):
        if deadline:
            deadline.remaining()
        yield chunk


@fast_kernel
def _splat(queries: Array, down: int, inward: int, pixels: int) -> Array:
    """In each pixel, the sums of weight, depth, squared depth and height."""
    sums = np.zeros((pixels, pixels, 4), np.float32)
    for n in range(len(queries)):
        x, y = (queries[n, 0] + 1) * pixels / 2 - 0.5, (queries[n, down] + 1) * pixels / 2 - 0.5
        if 0 <= x < pixels - 1 and 0 <= y < pixels - 1:
            depth = queries[n, inward]
            for row in range(int(y), int(y) + 2):
                for column in range(int(x), int(x) + 2):
                    weight = (1 - abs(x - column)) * (1 - abs(y - row))
                    sums[row, column, 0] += weight
                    sums[row, column, 1] += weight * depth
                    sums[row, column, 2] += weight * depth * depth
                    sums[row, column, 3] += weight * queries[n, 3]
    return sums


@fast_kernel
def _channels(sums: Array, wider: Array, log_size: float) -> Array:
    """Depth, cover, two scales of relief, the spread of depths, height, density and the box's size."""
    image = np.zeros((CHANNELS, len(sums), len(sums)), np.float32)
    typical = np.square(sums[..., 0]).sum() / (sums[..., 0].sum() + 1e-9) + 1e-9
    for row in range(len(sums)):
        for column in range(len(sums)):
            weight, depths, squares, heights = sums[row, column]
            if weight > 0.02 * typical:
                depth, cover = depths / weight, min(3 * weight / typical, 1)
                relief = depth - wider[row, column, 1] / wider[row, column, 0]
                spread = np.sqrt(max(squares / weight - depth * depth, 0))
                image[0, row, column], image[1, row, column] = depth, cover
                image[2, row, column] = cover * 2 * relief / (abs(relief) + 0.02)
                image[3, row, column] = cover * 2 * (heights / weight) / (abs(heights / weight) + 0.15)
                image[4, row, column] = cover * 2 * spread / (spread + 0.05)
                image[5, row, column] = cover * heights / weight
                image[6, row, column], image[7, row, column] = min(weight / typical, 3), cover * log_size
    return image
