"""What the detector reads. Training and serving share it."""

import numpy as np

from graspd.geometry import Array
from graspd_kernels import fast_kernel
from graspd_models.scene.scan import NO_COLOR, Scan

CHANNELS = 12
SIDEWAYS, EAST_SLOPE, BRIGHTNESS, HUES = 4, 7, 9, slice(10, 12)  # Channels that training varies.
BLOCK = 16  # The network halves the image four times.


def features(scan: Scan) -> Array:
    """CHANNELS×H×W, padded with zeros to whole blocks: local shape, height above the support, scale and colour."""
    height, width = (-(-side // BLOCK) * BLOCK for side in scan.depth.shape)
    image = np.zeros((CHANNELS, height, width), np.float32)
    color = NO_COLOR if scan.color is None else scan.color
    _fill(np.pad(scan.depth, 1), color, scan.pinhole, scan.table_from_camera[2].astype(np.float32), image)
    return image


@fast_kernel
def _fill(depth: Array, color: Array, pinhole: Array, plane: Array, image: Array) -> None:
    f = np.float32
    fx, fy, cx, cy = pinhole
    up_x, up_y, up_z, camera_height = plane
    height, width = depth.shape[0] - 2, depth.shape[1] - 2
    for row in range(height):
        y = (f(row) - cy) / fy
        above, here, below = depth[row], depth[row + 1], depth[row + 2]
        # Several short loops, because each of them vectorises.
        for column in range(width):
            z, x = here[column + 1], (f(column) - cx) / fx
            valid = f(z > 0)
            inverse = valid / max(z, f(1e-3))
            rise = (up_x * x + up_y * y + up_z) * z + camera_height
            image[0, row, column] = valid
            image[1, row, column] = valid * rise / (abs(rise) + f(0.012))
            image[2, row, column] = valid * f(2) * rise / (abs(rise) + f(0.25))
            image[3, row, column] = min(inverse * fx / f(400), f(3))
        for column in range(width):
            z, x = here[column + 1], (f(column) - cx) / fx
            left, right, top, bottom = here[column], here[column + 2], above[column + 1], below[column + 1]
            valid = f(z > 0)
            inverse = valid / max(z, f(1e-3))
            # Slopes in metres of depth for each metre across; a missing neighbour counts as level.
            east, west = f(right > 0) * (right - z) * inverse * fx, f(left > 0) * (z - left) * inverse * fx
            south, north = f(bottom > 0) * (bottom - z) * inverse * fy, f(top > 0) * (z - top) * inverse * fy
            across, down = (east + west) / f(2), (south + north) / f(2)
            along = -(f(1) + x * across + y * down)
            scale = valid / np.sqrt(across * across + down * down + along * along + f(1e-6))
            image[4, row, column] = across * scale
            image[5, row, column] = down * scale
            image[6, row, column] = (across * up_x + down * up_y + along * up_z) * scale
            image[7, row, column] = f(2) * east / (abs(east) + f(6))
            image[8, row, column] = f(2) * south / (abs(south) + f(6))
    for row in range(color.shape[0]):
        for column in range(color.shape[1]):
            red, green, blue = f(color[row, column, 0]), f(color[row, column, 1]), f(color[row, column, 2])
            total = red + green + blue + f(40)
            image[9, row, column] = np.sqrt(total) / f(16)
            image[10, row, column] = f(3) * (red - green) / total
            image[11, row, column] = f(1.5) * (red + green - f(2) * blue) / total
