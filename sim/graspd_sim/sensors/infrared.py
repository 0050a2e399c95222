"""Depth cameras' faults, from their causes. Each function measures what a projector's light shows of a scene."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from graspd.geometry import Array
from graspd_kernels import fast_kernel

DISPARITIES = 64
f32 = np.float32


class Lit(NamedTuple):
    disparity: Array
    """One over the depth; 0 where there is nothing."""
    returned: Array
    """The share of the projector's light that comes back, before distance dims it. Over 1 it is a glint."""
    focal: float
    distance: float
    """Of the things that the exposure is set for."""


def smooth_noise(shape: tuple[int, ...], grain: float, rng: Generator) -> Array:
    cells = [int(side / max(grain, 1)) + 2 for side in shape]
    return cv2.resize(rng.standard_normal(cells, f32), shape[::-1], interpolation=cv2.INTER_CUBIC)


def match_dots(lit: Lit, rng: Generator) -> Array:
    """Active stereo, or one camera and a known pattern. Matching whole blocks swells edges and rounds corners."""
    height = len(lit.disparity)
    nearest = np.clip(0.95 / max(lit.disparity.max(), 0.1), 0.3 * lit.distance, rng.uniform(0.4, 0.75) * lit.distance)
    focal_baseline = DISPARITIES * nearest
    disparity = lit.disparity * f32(focal_baseline)
    projector = f32(rng.choice([rng.uniform(0.3, 0.7), 1]))  # Its place between the two cameras.
    power = lit.returned * np.square(lit.disparity * f32(lit.distance)) * f32(rng.uniform(150, 500))
    pattern = _dots(int(rng.integers(4)))[rng.integers(100) :, rng.integers(100) :]
    left, right = _expose(disparity, power, np.ascontiguousarray(pattern[:height]), projector)
    grain = rng.uniform(1, 4)
    left, right = (cv2.convertScaleAbs(each + _grain(each.shape, rng) * f32(grain), beta=20) for each in (left, right))
    block = int(rng.choice([5, 7, 9, 11, 13], p=(0.15, 0.3, 0.3, 0.15, 0.1)))
    matcher = cv2.StereoBM.create(DISPARITIES, block)
    matcher.setUniquenessRatio(int(rng.integers(8, 30)))
    matcher.setTextureThreshold(int(block**2 * grain * rng.uniform(2.5, 4)))
    matcher.setDisp12MaxDiff(1)
    margin = DISPARITIES + block
    padded = (cv2.copyMakeBorder(each, block, block, margin, block, cv2.BORDER_REFLECT) for each in (left, right))
    sixteenths = np.ascontiguousarray(matcher.compute(*padded)[block:-block, margin:-block])
    cv2.filterSpeckles(sixteenths, -16, int(rng.integers(30, 200)), 24)
    found = cv2.medianBlur(sixteenths, int(rng.choice([3, 5]))).clip(0).astype(f32) / f32(16)
    if rng.random() < 0.6:  # The driver's spatial filter.
        found = _smoothed(found, rng.uniform(1, 3), rng.uniform(0.5, 4))
    return np.where(found > 1, f32(focal_baseline) / np.maximum(found, 1), f32(0))


def match_texture(lit: Lit, texture: Array, rng: Generator) -> Array:
    """Stereo with a weak projector, or none. It loses what is plain and what is seen at a slant, and in places it
    matches the wrong block. `texture` is from 0 to 1."""
    shape, depth = lit.disparity.shape, match_dots(lit._replace(returned=np.maximum(lit.returned, f32(0.3))), rng)
    contrast = texture * f32(rng.uniform(0.2, 1)) + lit.returned.clip(0, 1) * f32(rng.uniform(0.2, 1))
    contrast = contrast * cv2.exp(f32(rng.uniform(0.2, 0.6)) * smooth_noise(shape, rng.uniform(4, 30), rng))
    least = np.quantile(contrast[::8, ::8], rng.uniform(0.1, 0.6))
    depth[(contrast < least) | (lit.returned < 0.02)] = 0
    is_mismatched = (contrast < least) & (smooth_noise(shape, rng.uniform(5, 12), rng) > rng.uniform(1.6, 4))
    wrong = f32(lit.distance) * cv2.exp(f32(0.25) + f32(0.25) * smooth_noise(shape, 40, rng))
    return np.where(is_mismatched, wrong, depth)


def decode_stripes(lit: Lit, rng: Generator) -> Array:
    """Coded light: sharp, but blind in the projector's shadow, on dark things and where a pixel straddles an edge."""
    disparity, shape = lit.disparity, lit.disparity.shape
    signal = lit.returned * np.square(disparity * f32(lit.distance))
    valid = signal * (1 + f32(0.25) * smooth_noise(shape, rng.uniform(1.5, 6), rng)) > rng.uniform(0.02, 0.12)
    baseline = rng.uniform(0.015, 0.06) * max(1, lit.distance / 0.5) * lit.focal
    valid &= _unshadowed(disparity.T, baseline).T if rng.random() < 0.25 else _unshadowed(disparity, baseline)
    straddle = np.ones((int(rng.integers(2, 4)),) * 2, np.uint8)
    step = cv2.morphologyEx(disparity, cv2.MORPH_GRADIENT, straddle)
    valid &= step < disparity * f32(rng.uniform(0.012, 0.06)) * (1 + f32(0.4) * _grain(shape, rng)).clip(0.5)
    valid &= lit.returned < rng.uniform(1.3, 3)
    measured = _smoothed(_bounced(disparity, rng.uniform(0, 0.5), rng), rng.uniform(0.5, 2), 0.02 / lit.distance)
    noise = rng.uniform(0.0001, 0.001) * smooth_noise(shape, rng.uniform(1, 6), rng) / np.sqrt(signal.clip(0.1, 1))
    measured = measured + noise + rng.uniform(0, 0.004) * smooth_noise(shape, 150, rng)
    return np.where(valid, 1 / np.maximum(measured, 0.1), 0).astype(f32)


def time_flight(lit: Lit, rng: Generator) -> Array:
    """A pixel averages all the light that reaches it, so edges trail flying pixels and corners read too far."""
    shape, blur = lit.disparity.shape, rng.uniform(0.5, 1.8)
    signal = lit.returned * np.square(lit.disparity * f32(lit.distance))
    depth = 1 / np.maximum(_bounced(lit.disparity, rng.uniform(0.1, 0.8), rng), 0.1)
    amplitude = cv2.GaussianBlur(signal, (0, 0), blur)
    measured = cv2.GaussianBlur(signal * depth, (0, 0), blur) / np.maximum(amplitude, 1e-6)
    measured += rng.uniform(0.0003, 0.002) * smooth_noise(shape, rng.uniform(1, 3), rng) / np.sqrt(amplitude.clip(0.03))
    valid = amplitude * (1 + f32(0.2) * _grain(shape, rng)) > rng.uniform(0.005, 0.04)
    if rng.random() < 0.6:  # The driver drops the worst of the flying pixels.
        step = cv2.morphologyEx(measured, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
        valid &= step < measured * rng.uniform(0.015, 0.08)
    valid &= _unshadowed(lit.disparity, rng.uniform(0, 0.05) * lit.focal)  # Aligning to colour uncovers these.
    return np.where(valid & (lit.returned < 2.5), measured, 0).astype(f32)


def _grain(shape: tuple[int, ...], rng: Generator) -> Array:
    row, column = rng.integers(200, size=2)
    return _white_noise()[row : row + shape[0], column : column + shape[1]]


@cache
def _white_noise() -> Array:
    return np.random.default_rng(0).standard_normal((1300, 1600), f32)


@cache
def _dots(style: int) -> Array:
    """From sparse and sharp to dense and soft."""
    dots = (np.random.default_rng(style).random((1200, 1600)) < 0.08 + 0.06 * style).astype(f32)
    pattern = cv2.GaussianBlur(dots, (0, 0), 0.6 + 0.1 * style)
    return pattern / f32(np.percentile(pattern, 99))


def _unshadowed(disparity: Array, focal_baseline: float) -> Array:
    seen_at = np.arange(disparity.shape[1], dtype=f32) + f32(focal_baseline) * disparity
    lit: Array = seen_at >= np.maximum.accumulate(seen_at, axis=1)
    return lit


def _bounced(disparity: Array, strength: float, rng: Generator) -> Array:
    """Light that reaches a hollow by way of its walls comes back late."""
    spread = 2 * int(rng.integers(4, 20)) + 1
    hollow = (cv2.blur(disparity, (spread, spread)) - disparity).clip(0, 0.012 * disparity)
    bounced: Array = disparity - f32(strength) * cv2.blur(hollow, (5, 5))
    return bounced


def _smoothed(values: Array, sigma: float, step: float) -> Array:
    """Blurred, except across holes and where that would change a value by over `step`."""
    valid = (values > 0).astype(f32)
    blurred = cv2.GaussianBlur(values, (0, 0), sigma) / np.maximum(cv2.GaussianBlur(valid, (0, 0), sigma), 1e-3)
    return np.where(np.abs(blurred - values) < step, blurred * valid, values)


@fast_kernel
def _expose(disparity: Array, power: Array, pattern: Array, projector: f32) -> tuple[Array, Array]:
    """The two cameras' pictures of the pattern. What only the right one sees is filled with other dots."""
    height, width = disparity.shape
    left, right, nearest = np.empty((height, width), f32), np.empty((height, width), f32), np.empty(width, f32)
    for row in range(height):
        shadow = f32(1e9)
        for column in range(width - 1, -1, -1):
            place = f32(column + 400) - projector * min(disparity[row, column], f32(399))
            whole = np.uint32(place)
            dot = pattern[row, whole] + (place - f32(whole)) * (pattern[row, whole + 1] - pattern[row, whole])
            left[row, column] = min(dot * power[row, column], f32(235)) if place <= shadow else f32(0)
            right[row, column] = min(pattern[row, column] * power[row, column], f32(235))
            shadow, nearest[column] = min(shadow, place), -1
        for column in range(width - 1):
            here, there = disparity[row, column], disparity[row, column + 1]
            start, stop = f32(column) - here, f32(column + 1) - there
            if abs(here - there) < 1.5 and stop > start:
                for x in range(max(int(np.ceil(start)), 0), min(int(np.floor(stop)) + 1, width)):
                    if here > nearest[x]:
                        share = (f32(x) - start) / (stop - start)
                        nearest[x] = here
                        right[row, x] = left[row, column] + share * (left[row, column + 1] - left[row, column])
    return left, right
