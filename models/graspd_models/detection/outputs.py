"""What the network says of each pixel, and the depth repaired by it. Training and serving share the layout."""

from typing import NamedTuple

import numpy as np

from graspd.geometry import Array
from graspd.values.kinds import Kind
from graspd_kernels import fast_kernel, inlined
from graspd_models.detection.guesses import REACH, Guesses
from graspd_models.scene.scan import MAX_RANGE

# Channels, for each 2×2 block. The first four come once for each of its pixels, row by row, and are logits.
LOOSE, SEAM = 0, 4
NEAR, FAR = 8, 12  # That this guess is better than the plain one.
KINDS, KIND_COUNT = 16, int(Kind.LOOSE)  # If it is not loose.
UNSENSED = 21  # That the true surface is well in front of even the near guess.
RISE = 22  # If so, how far in front it could be.
LIKELY, BOUND = 23, 24  # In a hole: where the surface is, from the chosen guess; and the nearest that it could be.
CHANNELS = 25
RISE_UNIT, HOLE_UNIT = 0.05, 0.01  # Those three are asinh of a logarithm of a ratio of depths, in these units.
TO_CENTRE, UP = slice(0, 3), slice(3, 6)  # Channels for each 4×4 block, in the optical frame.

STEP = 0.012  # Of the depth. A reading is only ever moved across a step of this much.
SURE_OF_FAR = 0.8  # A logit. Moving a reading back frees space, so it takes more than an even chance.
WARY_OF_NEAR = -0.3  # Likewise: a hole is filled from its nearer side on less.
MAX_DOUBT = 0.06  # Of the depth. A hole whose surface could be this much nearer is not repaired.
BACKGROUND = 1.15  # A hole that lies this many times as far as its far side is the distance, past the camera's range.
OUTPUT_LIMIT, TABLE_SIZE = 5.0, 401
NEAREST = 0.02  # Metres from the camera.
f32 = np.float32
_SUPPORT = int(Kind.SUPPORT)


class Reading(NamedTuple):
    """H×W each."""

    depth: Array
    """0 for the distance, and for a support that gives no reading."""
    kinds: Array
    looseness: Array
    seams: Array
    unsensed: Array


@fast_kernel
def read_outputs(outputs: Array, measured: Array, guesses: Guesses, allowed_rises: Array) -> Reading:
    height, width = measured.shape
    depth, kinds, unsensed = measured.copy(), np.empty((height, width), np.uint8), np.zeros((height, width), np.bool_)
    looseness, seams = np.empty((height, width), f32), np.empty((height, width), f32)
    best, most = np.empty((width + 1) // 2, np.uint8), np.empty((width + 1) // 2, f32)
    rises, offsets = _ratios(RISE_UNIT), _ratios(HOLE_UNIT)
    for row in range(height):
        r = row // 2
        if row % 2 == 0:
            most[:] = -1e9
            for kind in range(KIND_COUNT):
                logits = outputs[KINDS + kind, r]
                for c in range(len(best)):
                    best[c], most[c] = kind if logits[c] > most[c] else best[c], max(logits[c], most[c])
        for column in range(width):
            c, phase, z = column // 2, 2 * (row % 2) + column % 2, measured[row, column]
            loose, near, far = outputs[LOOSE + phase, r, c], outputs[NEAR + phase, r, c], outputs[FAR + phase, r, c]
            kind, on_support = best[c], best[c] == _SUPPORT and loose < 0
            if allowed_rises[r, c] > 0:
                share = f32(1) / _ratio(max(outputs[RISE, r, c], f32(0)), rises)
                depth[row, column] = guesses.near[row, column] * max(share, f32(1) - allowed_rises[r, c])
                unsensed[row, column] = True
            elif z == 0:
                chosen = guesses.far if far > 0 else guesses.plain
                guess = (guesses.near if near > max(far, f32(0)) + WARY_OF_NEAR else chosen)[row, column]
                likely, bound = (
                    guess * _ratio(outputs[LIKELY, r, c], offsets),
                    guess * _ratio(outputs[BOUND, r, c], offsets),
                )
                is_distant = likely > BACKGROUND * guesses.far[row, column] and bound > guesses.near[row, column]
                if not (on_support or is_distant):
                    unsensed[row, column] = loose < 0 and bound < likely * (1 - MAX_DOUBT)
                    depth[row, column] = bound if unsensed[row, column] else likely
            elif near > 0 or far > SURE_OF_FAR:
                moved = (guesses.near if near > far else guesses.far)[row, column]
                if abs(moved - z) > STEP * z and (moved < z or _is_fringe(measured, row, column)):
                    y, x = _source_of(moved, measured, row, column)
                    depth[row, column], loose = moved, outputs[LOOSE + 2 * (y % 2) + x % 2, y // 2, x // 2]
            if not NEAREST < depth[row, column] <= MAX_RANGE and depth[row, column] != z:
                depth[row, column] = NEAREST if 0 < depth[row, column] <= NEAREST else 0
            kinds[row, column], looseness[row, column], seams[row, column] = kind, loose, outputs[SEAM + phase, r, c]
    return Reading(depth, kinds, looseness, seams, unsensed)


@fast_kernel
def _ratios(unit: float) -> Array:
    """A table, since half of a picture can be hole."""
    ratios: Array = np.exp(np.sinh(np.linspace(-OUTPUT_LIMIT, OUTPUT_LIMIT, TABLE_SIZE)) * unit).astype(f32)
    return ratios


@inlined
def _ratio(output: f32, ratios: Array) -> f32:
    place = (output + f32(OUTPUT_LIMIT)) * f32((TABLE_SIZE - 1) / (2 * OUTPUT_LIMIT)) + f32(0.5)
    return f32(ratios[int(min(max(place, f32(0)), f32(TABLE_SIZE - 1)))])


@fast_kernel
def _source_of(value: f32, measured: Array, row: int, column: int) -> tuple[int, int]:
    for y in range(max(row - REACH, 0), min(row + REACH + 1, measured.shape[0])):
        for x in range(max(column - REACH, 0), min(column + REACH + 1, measured.shape[1])):
            if measured[y, x] == value:
                return y, x
    return row, column


@fast_kernel
def _is_fringe(measured: Array, row: int, column: int) -> bool:
    """False on a thin thing, such as a wire, with far readings on both sides. That is never taken away."""
    height, width = measured.shape
    beyond, away = measured[row, column] * f32(1 + STEP), REACH + 1
    across = min(measured[row, max(column - away, 0)], measured[row, min(column + away, width - 1)])
    down = min(measured[max(row - away, 0), column], measured[min(row + away, height - 1), column])
    return bool(max(across, down) < beyond)
