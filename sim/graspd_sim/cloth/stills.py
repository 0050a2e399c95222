"""The real top-down stills of WenbWa/TRTM, for scoring. Corners are labelled by a threshold on their green patches."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from graspd.geometry import Array

METRES_PER_PIXEL = 0.3 / 480  # The stills give no scale, so the flat cloth is taken to be 30 cm wide.
TABLE_GREY, METRES_PER_GREY, BACKGROUND = 200, 0.0005, 250
STRIDE, MIN_PATCH_PIXELS = 6, 120
GREEN = (42, 110, 90), (85, 255, 255)


class Still(NamedTuple):
    points: Array
    corners: Array
    """The middles of the corner patches that show."""


def read_stills(folder: Path) -> list[Still]:
    """The first is of the flat garment."""
    return [_read(path) for path in sorted(folder.glob("*.real_depth.png"))]


def _read(path: Path) -> Still:
    grey = np.asarray(Image.open(path).convert("L"))
    color = np.asarray(Image.open(path.with_name(path.name.replace("depth", "color"))).convert("RGB"))
    rows, columns = np.indices(grey.shape)
    grid = np.dstack(
        [columns * METRES_PER_PIXEL, -rows * METRES_PER_PIXEL, (TABLE_GREY - grey.astype(int)) * METRES_PER_GREY]
    )
    on_cloth = cv2.erode((grey < BACKGROUND).astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    green = cv2.inRange(cv2.cvtColor(color, cv2.COLOR_RGB2HSV), *map(np.array, GREEN)) * on_cloth
    count, patches = cv2.connectedComponents(cv2.morphologyEx(green, cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8)))
    masks = [mask for label in range(1, count) if (mask := (patches == label) & on_cloth).sum() >= MIN_PATCH_PIXELS]
    points = grid[::STRIDE, ::STRIDE][on_cloth[::STRIDE, ::STRIDE]]
    return Still(points.astype(np.float32), np.reshape([grid[mask].mean(0) for mask in masks], (-1, 3)))
