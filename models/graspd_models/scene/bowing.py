"""Depth that was measured along each ray, not along z. It bows every flat surface by a known amount."""

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array
from graspd_kernels import kernel
from graspd_models.scene.scan import Scan

STEP = 8  # Pixels between samples.
LAGS = (4, 8)  # The image's size over the distance between three samples in a line.
CLOSE = 0.2  # A bend within this share of the expected one votes for it.
MIN_VOTES, MIN_SHARE, MAJORITY = 40, 0.12, 3  # Sound real frames reach a quarter of this.
DOUBT = 1.2  # Of the votes for flatness. In clutter few lines lie on one plane, so past this the support decides.
ON_PLANE, MIN_ON_PLANE, CLEARLY_FLATTER = 0.003, 0.1, 1.8  # Shares: of the depth, of the readings, of those before.
FAULTS = {
    -1: "flat surfaces are bowed, as when it is the distance along each ray and not along z; convert it with "
    "--ray-depth, read_frame(ray_depth=True) or Intrinsics.depth_from_ranges",
    1: "flat surfaces bulge, as when depth along z is converted again; leave out --ray-depth",
}
"""By the power of each ray's length that would mend the depth."""


def check_not_bowed(scan: Scan) -> None:
    """It asks only whether planes are flat, so a sloping support passes."""
    lines, flat, sagging, bulging = _vote(scan.depth, scan.pinhole)
    votes, power = max((sagging, -1), (bulging, 1))
    is_plain = votes > max(MIN_VOTES, MIN_SHARE * lines, MAJORITY * flat)
    if is_plain or (votes > DOUBT * flat and _flattens_support(scan, power)):
        raise InvalidInput(f"depth: {FAULTS[power]}")


def _flattens_support(scan: Scan, power: int) -> bool:
    rays = 1 / scan.intrinsics.depth_from_ranges(np.ones_like(scan.depth))
    before, after = (_share_on_support(depth, scan) for depth in (scan.depth, scan.depth * rays**power))
    return after > max(MIN_ON_PLANE, CLEARLY_FLATTER * before)


def _share_on_support(depth: Array, like: Scan) -> float:
    scan = Scan.on_support(depth.astype(np.float32), None, like.intrinsics, up=None)
    on_support = np.abs(scan.points[..., 2]) < ON_PLANE * scan.depth
    return int(np.count_nonzero(on_support)) / max(int(np.count_nonzero(scan.depth)), 1)


@kernel
def _vote(depth: Array, pinhole: Array) -> tuple[int, int, int, int]:
    """Of three samples in a line: how many there are; and how many are straight, or would be with one conversion."""
    fx, fy, cx, cy = pinhole
    height, width = depth.shape
    lines = flat = sagging = bulging = 0
    for lag in LAGS:
        for down, across in ((height // lag, 0), (0, width // lag)):
            for row in range(down, height - down, STEP):
                for column in range(across, width - across, STEP):
                    # On a plane, inverse depth is linear in the pixel, so its second difference is zero.
                    bend = as_ranges = as_converted = 0.0
                    for place, weight in ((-1, 1), (0, -2), (1, 1)):
                        r, c = row + place * down, column + place * across
                        ray = np.sqrt(1 + ((c - cx) / fx) ** 2 + ((r - cy) / fy) ** 2)
                        term = weight / depth[r, c]
                        bend, as_ranges, as_converted = bend + term, as_ranges + term * ray, as_converted + term / ray
                    if np.isfinite(bend):  # All three have readings.
                        slack = CLOSE * abs(as_ranges - bend)
                        lines += 1
                        flat += abs(bend) < slack
                        sagging += abs(as_ranges) < slack
                        bulging += abs(as_converted) < slack
    return lines, flat, sagging, bulging
