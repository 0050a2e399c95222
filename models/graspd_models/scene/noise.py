"""Smoothing depth that is too rough to fit a hand to."""

import cv2
import numpy as np

from graspd.geometry import Array

ROUGH = 0.0025  # Metres of noise. Below it smoothing would only round the edges.
NEAR = 1.2  # Metres. Every sensor is rough on the distant background.
LAG = 2


def smooth_depth(depth: Array) -> Array:
    """The depth itself, unless it is rough. Steps of several times the noise, such as edges and thin rods, stay."""
    before, here, after = depth[::6, : -2 * LAG : 5], depth[::6, LAG:-LAG:5], depth[::6, 2 * LAG :: 5]
    bends = np.abs(before + after - 2 * here)[(before > 0) & (after > 0) & (here > 0) & (here < NEAR)]
    # For Gaussian noise, the median of a second difference is 1.65 standard deviations.
    noise = float(np.partition(bends, len(bends) // 2)[len(bends) // 2]) / 1.65 if len(bends) else 0
    if noise < ROUGH:
        return depth
    return np.where(depth > 0, cv2.bilateralFilter(depth, 7, 2.5 * min(noise, 0.008), 2.0), np.float32(0))
