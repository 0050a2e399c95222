"""A renderer's depth buffer, whose values run from 0 at the near plane to 1 at the far one."""

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array, as_numbers

ROUNDING = 5e-7  # In a sum of four float32 values near 1.
BACKGROUND = 1 - 2e-7  # PyBullet's is one float32 step short of 1.
MIN_STRAIGHT = 0.6  # The share of a rendered table scene that is exactly flat. A sensor's noise leaves less.
MIN_VOTES, MIN_SIDE_VOTES, MAJORITY = 30, 5, 4
USUAL_STEPS = (0.001, 0.000125, 0.0001)
SPACINGS = (1, 4, 16, 56)  # Near pixels fit on the side of a box; far ones show a gentle slope.


def depth_from_buffer(buffer: Array, near: float, far: float) -> Array:
    """Metres from OpenGL's perspective depth buffer, given its clipping planes. The background has no reading."""
    near, far = as_numbers((near, far), "depth_buffer", (2,)).tolist()
    if not 0 < near < far:
        raise InvalidInput(f"depth_buffer: expected the near and far planes in metres, got {near:g} and {far:g}")
    values = np.asarray(buffer, np.float64)
    if ((values < 0) | (values > 1 + ROUNDING)).any():
        raise InvalidInput("depth_buffer: the depth has values outside 0 to 1, so it is no such buffer")
    return np.where((values > 0) & (values < BACKGROUND), far * near / (far - (far - near) * values), 0)


def is_depth_buffer(values: Array) -> bool:
    """Across a plane's image, a buffer changes evenly, where for true depth it is 1/z that does."""
    stride = max(1, max(values.shape) // 160)
    coarse = values[:: 4 * stride, :: 4 * stride]
    if not ((coarse >= 0) & (coarse <= 1 + ROUNDING)).all():
        return False
    bends = np.abs(np.diff(coarse, 2))[((coarse > 0) & (coarse < BACKGROUND))[:, 1:-1]]
    if np.count_nonzero(bends < 4 * ROUNDING) <= MIN_STRAIGHT * len(bends):
        return False
    grid = _readings(values[::stride, ::stride])
    # Whole millimetres climb a slope evenly too, so a bend must be larger than a step to count.
    least_bend = max(ROUNDING, 4 * float(np.finfo(values.dtype).eps), 4 * _step_of(np.unique(grid[grid > 0])))
    votes = [_votes(lines, spacing, least_bend) for lines in (grid, grid.T) for spacing in SPACINGS]
    for_buffer, for_depth = np.sum([(plain.sum(), harmonic.sum()) for plain, harmonic in votes], axis=0)
    if max(for_buffer, for_depth) > MIN_VOTES:
        return bool(for_buffer > MIN_VOTES + MAJORITY * for_depth)
    sides = [_side_votes(_readings(lines[::stride]), least_bend) for lines in (values, values.T)]
    for_buffer, against = np.sum(sides, axis=0)
    return bool(for_buffer > MIN_SIDE_VOTES + MAJORITY * against)


def _side_votes(lines: Array, least_bend: float) -> tuple[int, int]:
    """From straight above, only the narrow sides of objects slope, and only those that face the middle are seen.

    A blurred or enlarged edge changes evenly too, but on every side.
    """
    plain, harmonic = (each[:, 1:] & each[:, :-1] for each in _votes(lines, 1, least_bend))
    outward = np.arange(plain.shape[1]) - plain.shape[1] / 2
    faces_middle = np.diff(lines[:, 1:-1]) * outward < 0
    return int(np.sum(plain & faces_middle)), int(np.sum(harmonic | (plain & ~faces_middle)))


def _readings(values: Array) -> Array:
    return np.where((values > 0) & (values < BACKGROUND), values.astype(np.float64), np.nan)


def _step_of(levels: Array) -> float:
    """The unit that these sorted values were rounded to, or 0."""
    gaps = np.diff(levels)
    for step in (gaps.min(initial=1), *USUAL_STEPS):
        # Nine in ten, as a gap of many steps gathers the smallest one's rounding.
        if len(gaps) and np.mean(np.abs(gaps / step - np.rint(gaps / step)) < 0.005) > 0.9:
            return float(step)
    return 0


def _votes(lines: Array, spacing: int, least_bend: float) -> tuple[Array, Array]:
    """Which pixels are the plain mean of their two neighbours, and which the harmonic mean."""
    before, middle, after = lines[:, : -2 * spacing], lines[:, spacing:-spacing], lines[:, 2 * spacing :]
    plain, harmonic = (before + after) / 2, 2 / (1 / before + 1 / after)
    bend = plain - harmonic
    slack = np.where(bend > least_bend / 2, np.minimum(bend / 4, least_bend), 0)
    return np.abs(middle - plain) < slack, np.abs(middle - harmonic) < slack
