"""What the detector reads. Training and serving share it."""

import cv2
import numpy as np

from graspd.geometry import Array
from graspd_kernels import fast_kernel
from graspd_models.detection.guesses import Guesses
from graspd_models.scene.scan import Scan

CHANNELS = 15
SIDEWAYS, EAST_SLOPE, BRIGHTNESS, CONTRAST, RED, YELLOW = 4, 7, 11, 12, 13, 14  # Channels that training varies.
BLOCK = 16  # The network halves the image four times.


def features(scan: Scan, guesses: Guesses) -> Array:
    """CHANNELS×H×W, padded with zeros to whole blocks: local shape, height above the main plane, scale and colour."""
    height, width = (-(-side // BLOCK) * BLOCK for side in scan.depth.shape)
    image = np.zeros((CHANNELS, height, width), np.float32)
    padded = cv2.copyMakeBorder(guesses.plain, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    _fill_shape(scan.depth, padded, guesses, scan.pinhole, scan.table_from_camera[2].astype(np.float32), image)
    if scan.color is not None:
        _fill_color(scan.color, image)
        # Glass, and the seam between two cartons, show only as faint lines.
        brightness = image[BRIGHTNESS, : scan.depth.shape[0], : scan.depth.shape[1]]
        _fill_contrast(cv2.blur(brightness, (5, 5)), image)
    return image


@fast_kernel
def _fill_shape(measured: Array, depth: Array, guesses: Guesses, pinhole: Array, plane: Array, image: Array) -> None:
    f = np.float32
    fx, fy, cx, cy = pinhole
    up_x, up_y, up_z, camera_height = plane
    height, width = measured.shape
    for row in range(height):
        y = (f(row) - cy) / fy
        above, here, below = depth[row], depth[row + 1], depth[row + 2]
        # Several short loops, because each of them vectorises.
        for column in range(width):
            z, x = here[column + 1], (f(column) - cx) / fx
            rise = (up_x * x + up_y * y + up_z) * z + camera_height
            image[0, row, column] = f(measured[row, column] > 0)
            image[1, row, column] = rise / (abs(rise) + f(0.012))
            image[2, row, column] = f(2) * rise / (abs(rise) + f(0.25))
            image[3, row, column] = np.sqrt(min(fx / z / f(400), f(6)))
        for column in range(width):
            z, x = here[column + 1], (f(column) - cx) / fx
            # Slopes in metres of depth for each metre across.
            east, west = (here[column + 2] - z) / z * fx, (z - here[column]) / z * fx
            south, north = (below[column + 1] - z) / z * fy, (z - above[column + 1]) / z * fy
            across, down = (east + west) / f(2), (south + north) / f(2)
            along = -(f(1) + x * across + y * down)
            scale = f(1) / np.sqrt(across * across + down * down + along * along + f(1e-6))
            image[4, row, column] = across * scale
            image[5, row, column] = down * scale
            image[6, row, column] = (across * up_x + down * up_y + along * up_z) * scale
            image[7, row, column] = f(2) * east / (abs(east) + f(6))
            image[8, row, column] = f(2) * south / (abs(south) + f(6))
        for column in range(width):
            z = here[column + 1]
            nearer, further = z - guesses.near[row, column], guesses.far[row, column] - z
            image[9, row, column] = f(2) * nearer / (abs(nearer) + f(0.04) * z)
            image[10, row, column] = f(2) * further / (abs(further) + f(0.04) * z)


@fast_kernel
def _fill_color(color: Array, image: Array) -> None:
    f = np.float32
    for row in range(color.shape[0]):
        for column in range(color.shape[1]):
            red, green, blue = f(color[row, column, 0]), f(color[row, column, 1]), f(color[row, column, 2])
            total = red + green + blue + f(40)
            image[BRIGHTNESS, row, column] = np.sqrt(total) / f(16)
            image[RED, row, column] = f(3) * (red - green) / total
            image[YELLOW, row, column] = f(1.5) * (red + green - f(2) * blue) / total


@fast_kernel
def _fill_contrast(blurred: Array, image: Array) -> None:
    f = np.float32
    for row in range(blurred.shape[0]):
        for column in range(blurred.shape[1]):
            contrast = image[BRIGHTNESS, row, column] - blurred[row, column]
            image[CONTRAST, row, column] = f(2) * contrast / (abs(contrast) + f(0.08))
