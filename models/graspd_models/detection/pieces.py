"""Cutting the foreground into pieces that each lie on one object, and summing up what each piece is like."""

from typing import Any, NamedTuple

import numpy as np

from graspd.geometry import Array
from graspd_kernels import kernel
from graspd_models.scene.scan import NO_COLOR, Scan

MAX_PIECES, MIN_PIXELS = 256, 4
LOWEST_LOGIT, LEVELS, LEVELS_PER_LOGIT = -4.5, 20, 2
RIDGE_LEVELS, SMALL_BASIN = 2, 16  # A basin stands alone if it is this deep and has this many pixels.

# Columns of `Pieces.sums`. Points and their products are in the table frame, and votes in the optical frame.
PIXELS, POINT, PRODUCTS, VOTE, REACH, OBJECTNESS, COLOR, ROW, COLUMN, DEPTH, COLUMNS = (
    0,
    1,
    4,
    13,
    16,
    17,
    18,
    21,
    22,
    23,
    24,
)
LENGTH, SEAM, STEP = range(3)  # Layers of `Pieces.borders`.


class Pieces(NamedTuple):
    """Row 0 is the background. Sums are additive, so that joining two pieces is adding their rows."""

    image: Array
    sums: Array
    tops: Array
    borders: Array
    """For each pair that touch: the border's length, and its sums of the chance of a seam and of the depth step."""
    group: Array
    """The piece that each one has been joined into."""


def cut_pieces(objectness: Array, seams: Array, to_centre: Array, scan: Scan) -> Pieces:
    image, count = _flood(objectness, seams, scan.depth)
    color = NO_COLOR if scan.color is None else scan.color
    sums, tops, borders = _measure(
        image, count, objectness, seams, to_centre, scan.depth, scan.points, color, scan.pinhole
    )
    return Pieces(image, sums, tops, borders, np.arange(count))


@kernel
def _root(parents: Array, pixel: Any) -> Any:
    while parents[pixel] != pixel:
        parents[pixel] = parents[parents[pixel]]
        pixel = parents[pixel]
    return pixel


@kernel
def _flood(objectness: Array, seams: Array, depth: Array) -> tuple[Array, int]:
    """A watershed of the seam map. Unlike a threshold, it parts two objects even where their seam has a gap."""
    height, width = depth.shape
    depths = depth.ravel()
    pixels = np.flatnonzero((objectness.ravel() > 0) & (depths > 0))
    levels = ((seams.ravel()[pixels] - LOWEST_LOGIT) * LEVELS_PER_LOGIT).clip(0, LEVELS).astype(np.int32)
    parents = np.full(height * width, -1, np.int32)
    sizes, floors = np.empty(height * width, np.int32), np.empty(height * width, np.int32)
    for level in range(LEVELS + 1):
        for pixel in pixels[levels == level]:
            row, column = divmod(pixel, width)
            around = (
                pixel - 1 if column else -1,
                pixel + 1 if column < width - 1 else -1,
                pixel - width,
                pixel + width if row < height - 1 else -1,
            )
            own, gap = pixel, np.inf
            parents[pixel], sizes[pixel], floors[pixel] = pixel, 0, level
            for other in around:
                if other >= 0 and parents[other] >= 0 and abs(depths[other] - depths[pixel]) < gap:
                    own, gap = _root(parents, other), abs(depths[other] - depths[pixel])
            parents[pixel] = own
            sizes[own] += 1
            for other in around:
                if other >= 0 and parents[other] >= 0:
                    basin = _root(parents, other)
                    shallow = level - max(floors[own], floors[basin]) < RIDGE_LEVELS
                    if basin != own and (shallow or min(sizes[own], sizes[basin]) < SMALL_BASIN):
                        parents[basin], floors[own] = own, min(floors[own], floors[basin])
                        sizes[own] += sizes[basin]
    roots = pixels[(parents[pixels] == pixels) & (sizes[pixels] >= MIN_PIXELS)]
    roots = roots[np.argsort(-sizes[roots], kind="mergesort")][: MAX_PIECES - 1]
    image = np.zeros(height * width, np.int32)
    image[roots] = np.arange(1, len(roots) + 1)
    for pixel in pixels:
        image[pixel] = image[_root(parents, pixel)]
    return image.reshape(height, width), len(roots) + 1


@kernel
def _measure(
    image: Array,
    count: int,
    objectness: Array,
    seams: Array,
    to_centre: Array,
    depth: Array,
    points: Array,
    color: Array,
    pinhole: Array,
) -> tuple[Array, Array, Array]:
    fx, fy, cx, cy = pinhole
    sums, tops, borders = np.zeros((count, COLUMNS)), np.full(count, -np.inf), np.zeros((count, count, 3), np.float32)
    for row in range(image.shape[0]):
        for column in range(image.shape[1]):
            piece, z = image[row, column], depth[row, column]
            if not piece:
                continue
            seen, reach = ((column - cx) / fx * z, (row - cy) / fy * z, np.float64(z)), 0.0
            for i in range(3):
                offset = to_centre[i, row // 4, column // 4]
                reach += offset * offset
                sums[piece, VOTE + i] += seen[i] + offset
                sums[piece, POINT + i] += points[row, column, i]
                sums[piece, COLOR + i] += color[row, column, i] / 255 if len(color) else 0
                for j in range(3):
                    sums[piece, PRODUCTS + 3 * i + j] += np.float64(points[row, column, i]) * points[row, column, j]
            sums[piece, PIXELS] += 1
            sums[piece, REACH] += np.sqrt(reach)
            sums[piece, OBJECTNESS] += 1 / (1 + np.exp(-objectness[row, column]))
            sums[piece, ROW] += row
            sums[piece, COLUMN] += column
            sums[piece, DEPTH] += z
            tops[piece] = max(tops[piece], points[row, column, 2])
            for r, c in ((max(row - 1, 0), column), (row, max(column - 1, 0))):
                other = image[r, c]
                if other and other != piece:
                    seam = 1 / (1 + np.exp(-max(seams[row, column], seams[r, c])))
                    for a, b in ((piece, other), (other, piece)):
                        borders[a, b, LENGTH] += 1
                        borders[a, b, SEAM] += seam
                        borders[a, b, STEP] += min(abs(depth[r, c] - z), 0.02)
    return sums, tops, borders
