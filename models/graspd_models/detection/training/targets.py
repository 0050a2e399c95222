"""What the detector should say of a simulated view."""

import cv2
import numpy as np

from graspd.geometry import Array, invert, transform
from graspd.values.kinds import Kind
from graspd_kernels import fast_kernel
from graspd_models.detection.guesses import REACH, Guesses
from graspd_models.detection.outputs import HOLE_UNIT, RISE_UNIT, STEP
from graspd_models.training.views import Example

WELL_IN_FRONT = 0.03  # Of the depth.
NOTHING = 6.0  # Metres, for a ray that meets nothing.
WEIGHT_UNIT = 1 / 16  # Weights are stored as bytes.
# What it costs to take each kind for a loose object.
COSTS = {Kind.SUPPORT: 0.6, Kind.CONTAINER: 1, Kind.FIXED: 1, Kind.PERSON: 3, Kind.OWN_HAND: 1.5, Kind.LOOSE: 0}
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_HALF, _QUARTER = np.s_[::2, ::2], np.s_[2::4, 2::4]


def targets_of(example: Example, guesses: Guesses) -> dict[str, Array]:
    """Each has its channels last. Those for single pixels have a channel for each pixel of a 2×2 block."""
    scan, true = example.scan, np.where(example.true_depth > 0, example.true_depth, np.float32(NOTHING))
    unsensed = true < guesses.near * (1 - WELL_IN_FRONT)
    choices, chosen, labels = _choose(scan.depth, true, guesses, unsensed, example.labels.astype(np.uint8))
    wrapped = labels - np.uint8(1)  # The background becomes 255, which erosion ignores.
    is_seam = (labels > 0) & ((cv2.dilate(labels, _CROSS) != labels) | (cv2.erode(wrapped, _CROSS) != wrapped))
    # Small objects count for more than their pixels, as they do to a robot.
    weights = np.sqrt(600 / np.maximum(np.bincount(labels.ravel()), 60)).clip(0.6).astype(np.float32)
    weights[0] = 0
    on_objects, near_objects = weights[labels], cv2.dilate(labels, np.ones((5, 5), np.uint8)) > 0
    costs = np.array([COSTS[Kind(kind)] for kind in range(len(COSTS))], np.float32)[example.kinds]
    is_hole = (scan.depth == 0) & ~unsensed
    rises = _blocks(np.log(guesses.near / true)).max(2)
    centres = np.array([np.zeros(3)] + [placed.pose[:3, 3] for placed in example.layout.objects], np.float32)
    seen = scan.intrinsics.back_project(true)[_QUARTER]
    to_centre = transform(invert(example.world_from_camera), centres)[example.labels[_QUARTER]] - seen
    return {
        "loose": _blocks(labels > 0),
        "loose_weights": _bytes(np.where(labels > 0, on_objects, np.maximum(costs, near_objects))),
        "seams": _blocks(is_seam),
        "seam_weights": _bytes(on_objects * (2 + 3 * is_seam)),
        "choices": _blocks(choices),
        "choice_weights": _bytes(~unsensed * np.where(near_objects, np.float32(1.5), np.float32(0.25))),
        "kinds": np.where(labels[_HALF] > 0, np.uint8(Kind.LOOSE), example.kinds[_HALF])[..., None],
        "unsensed": _blocks(unsensed).any(2, keepdims=True),
        "holes": is_hole[_HALF][..., None],
        "rises": np.arcsinh(rises / RISE_UNIT).astype(np.float16)[..., None],
        "offsets": np.arcsinh(np.log(true[_HALF] / chosen[_HALF]) / HOLE_UNIT).astype(np.float16)[..., None],
        "to_centre": (10 * to_centre).astype(np.float16),
        "centre_weights": (on_objects * (example.labels > 0))[_QUARTER].astype(np.float16)[..., None],
        "up": example.world_from_camera[2, :3].astype(np.float16)[None, None],
    }


def _blocks(image: Array) -> Array:
    return np.stack([image[row::2, column::2] for row in (0, 1) for column in (0, 1)], axis=2)


def _bytes(weights: Array) -> Array:
    return _blocks((weights / WEIGHT_UNIT).clip(0, 255).astype(np.uint8))


@fast_kernel
def _choose(
    measured: Array, true: Array, guesses: Guesses, unsensed: Array, labels: Array
) -> tuple[Array, Array, Array]:
    """Each pixel's best guess, by number and by value; and the label of the surface that its reading is of."""
    height, width = true.shape
    choices, chosen, as_read = np.zeros((height, width), np.uint8), guesses.plain.copy(), labels.copy()
    for row in range(height):
        for column in range(width):
            z, plain, is_read = true[row, column], guesses.plain[row, column], measured[row, column] > 0
            error = abs(plain - z)
            if unsensed[row, column] or error < (STEP if is_read else STEP / 3) * z:
                continue
            least = error * (0.5 if is_read else 0.8)
            for choice, guess in enumerate((guesses.near[row, column], guesses.far[row, column])):
                if abs(guess - z) < least and (not is_read or abs(guess - plain) > STEP * z):
                    choices[row, column], chosen[row, column], least = choice + 1, guess, abs(guess - z)
            for y in range(max(row - REACH, 0), min(row + REACH + 1, height) if is_read else 0):
                for x in range(max(column - REACH, 0), min(column + REACH + 1, width)):
                    if abs(true[y, x] - plain) < error:
                        as_read[row, column], error = labels[y, x], abs(true[y, x] - plain)
    return choices, chosen, as_read
