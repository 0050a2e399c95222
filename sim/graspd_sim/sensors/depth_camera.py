"""What depth cameras do to a scene: ragged edges, smear, ripples, disparity steps, shadows and holes."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from graspd.geometry import Array


@dataclass(frozen=True)
class Sensor:
    """Image lengths are in radians, so that one sensor serves any resolution. Depth errors are metres at 1 m."""

    speckle: float = 0.0
    """Independent for each pixel."""
    ripple: float = 0.0
    ripple_size: float = 0.02
    warp: float = 0.0
    """A slow bow across the whole image."""
    jitter: float = 0.0
    """How far edges wander."""
    smear: float = 0.0
    """The blur that drags flying pixels off edges."""
    step: float = 0.0
    """One disparity step."""
    baseline: float = 0.0
    """Metres to the projector or second camera, whose shadows are holes. Signed."""
    max_slope: float = np.inf
    """Surfaces steeper than this to the image plane give no reading."""
    slope_bias: float = 0.0
    """How much nearer a surface reads for each unit of slope, as on time-of-flight cameras."""
    holes: float = 0.0
    """The share of an affected object that gives no reading, as dark and shiny things do."""
    max_range: float = 4.0

    @classmethod
    def random(cls, rng: Generator, shares: tuple[float, float, float] = (0.3, 0.37, 0.33)) -> Sensor:
        """A camera with sharp edges, a structured-light or a stereo camera, with these chances."""
        family, u = rng.choice(3, p=shares), rng.uniform
        if family == 0:
            ripple = float(rng.choice([0, u(0, 0.004), u(0.004, 0.018)], p=(0.55, 0.2, 0.25)))
            return cls(speckle=u(0, 0.003), ripple=ripple, ripple_size=u(0.005, 0.016))
        baseline, max_range = rng.choice([-1, 1]) * u(0.02, 0.09), u(1.5, 4)
        if family == 1:
            return cls(
                speckle=u(0, 0.0008), ripple=u(0.0003, 0.002), ripple_size=u(0.005, 0.02), warp=u(0, 0.003),
                jitter=u(0.001, 0.003), smear=u(0, 0.002), step=u(0.001, 0.0035), baseline=baseline,
                max_slope=u(2.5, 12), holes=u(0, 0.3), max_range=max_range,
            )  # fmt: skip
        return cls(
            speckle=u(0, 0.001), ripple=u(0.001, 0.007), ripple_size=u(0.012, 0.05), warp=u(0, 0.006),
            jitter=u(0.001, 0.005), smear=u(0.001, 0.007), step=u(0, 0.001), baseline=baseline * rng.integers(2),
            max_slope=u(3, 40), holes=u(0, 0.4), max_range=max_range,
        )  # fmt: skip

    def measure(self, depth: Array, ids: Array, focal: float, rng: Generator) -> tuple[Array, Array]:
        """The noisy depth, and the per-pixel `ids` moved along with the edges."""
        height, width = depth.shape

        def field(radians: float) -> Array:
            cells = [int(side / max(radians * focal, 1)) + 2 for side in (height, width)]
            return cv2.resize(rng.standard_normal(cells, np.float32), (width, height), interpolation=cv2.INTER_CUBIC)

        if self.jitter:
            grain, reach = rng.uniform(0.006, 0.03), np.float32(self.jitter * focal)
            columns = np.arange(width, dtype=np.float32) + reach * field(grain)
            rows = np.arange(height, dtype=np.float32)[:, None] + reach * field(grain)
            moved_ids = cv2.remap(ids, columns, rows, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
            moved = cv2.remap(depth, columns, rows, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
            # Only edges wander: on a steady slope the same shift would be a depth error far above a real one.
            at_edge = np.abs(moved - depth) > 0.012 * depth
            depth, ids = np.where(at_edge, moved, depth), np.where(at_edge, moved_ids, ids)
        valid = (depth > 0) & (depth < self.max_range)
        disparity: Array = 1 / np.where(depth > 0, depth, np.float32(10))
        if self.baseline:
            side = 1 if self.baseline > 0 else -1
            seen_at = np.arange(width, dtype=np.float32) + abs(self.baseline) * focal * disparity[:, ::side]
            valid &= (seen_at >= np.maximum.accumulate(seen_at, axis=1))[:, ::side]
        if self.smear * focal > 0.3:
            disparity = cv2.GaussianBlur(disparity, (0, 0), self.smear * focal)
        if self.max_slope < np.inf:
            slope = cv2.magnitude(*(cv2.Sobel(disparity, -1, dx, 1 - dx, scale=focal / 8) for dx in (0, 1)))
            valid &= slope < self.max_slope * disparity * (1 + 0.3 * field(0.02))
            disparity += self.slope_bias * np.minimum(slope / disparity, self.max_slope)
        if self.holes:
            share = (self.holes * rng.random(ids.max() + 1) ** 6 * 2).astype(np.float32)
            valid &= field(rng.uniform(0.01, 0.08)) < 2.6 - 4 * share[ids]
        # Errors that are constant in disparity grow with the square of the distance, as real ones do.
        for amount, size in ((self.ripple, self.ripple_size), (self.warp, 0.4)):
            if amount:
                disparity += amount * field(size)
        disparity += self.speckle * rng.standard_normal(depth.shape, np.float32)
        if self.step:
            disparity = np.rint(disparity / self.step) * self.step
        return np.where(valid, 1 / np.maximum(disparity, 0.05), 0).astype(np.float32), ids


# Past anything in training: edges dragged twice as far, and surfaces that read nearer the more they slope.
UNFAMILIAR_SENSOR = Sensor(speckle=0.002, ripple=0.004, ripple_size=0.08, smear=0.009, max_slope=5, slope_bias=0.004)
