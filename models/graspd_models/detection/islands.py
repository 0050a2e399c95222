"""The rule of geometry behind the detector, in an object's favour: a small heap that stands alone on a support, wholly
in view, is no part of a person, a robot or a room, whatever it looks like."""

import numpy as np

from graspd.geometry import Array
from graspd.values.kinds import Kind
from graspd_kernels import kernel
from graspd_models.detection.outputs import Reading

BENEFIT = 5.0  # Added to its logits. What the network is very sure of stays as it is.
LARGEST = 0.5  # Metres, along any of the camera's axes.
STEP = 0.03  # Metres of depth between two bodies.
MAX_OPEN = 0.025  # Metres of its outline that may lead on to more. A wrist is wider.
MIN_FOOT = 0.03  # Metres of its outline that meet the support.
MAX_WALL_SHARE = 0.1
_SUPPORT, _CONTAINER, _PERSON = int(Kind.SUPPORT), int(Kind.CONTAINER), int(Kind.PERSON)


@kernel
def favour_islands(reading: Reading, pinhole: Array) -> None:
    """Raise their looseness, in place."""
    depth, kinds, looseness, _, unsensed = reading
    (height, width), (fx, fy, cx, cy) = depth.shape, pinhole
    stands = (depth > 0) & ~unsensed & ((looseness > 0) | (kinds != _SUPPORT))
    visited, body = np.zeros(depth.shape, np.bool_), np.empty((depth.size, 2), np.int64)
    for seed in np.flatnonzero(stands[::4, ::4] & (looseness[::4, ::4] < 1)):
        row, column = divmod(seed, (width + 3) // 4)
        if visited[4 * row, 4 * column]:
            continue
        body[0, 0], body[0, 1], visited[4 * row, 4 * column] = 4 * row, 4 * column, True
        low, high = np.full(3, np.inf), np.full(3, -np.inf)
        done, count, foot, outline, leads_on, walls = 0, 1, 0.0, 0.0, 0.0, 0
        while done < count:
            row, column, done = body[done, 0], body[done, 1], done + 1
            z = depth[row, column]
            walls += kinds[row, column] == _CONTAINER and looseness[row, column] < 0
            for axis, value in enumerate(((column - cx) / fx * z, (row - cy) / fy * z, np.float64(z))):
                low[axis], high[axis] = min(low[axis], value), max(high[axis], value)
            for r, c in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
                if not (0 <= r < height and 0 <= c < width):
                    leads_on += MAX_OPEN
                elif stands[r, c] and abs(depth[r, c] - z) < STEP:
                    if not visited[r, c]:
                        body[count, 0], body[count, 1], visited[r, c], count = r, c, True, count + 1
                elif unsensed[r, c] or depth[r, c] == 0:  # A black sleeve gives no depth.
                    leads_on += z / fx * (kinds[r, c] == _PERSON or (unsensed[r, c] and depth[r, c] < z + STEP))
                elif depth[r, c] < z - STEP:  # It may go on behind this.
                    leads_on += z / fx * (looseness[r, c] < 0)
                else:
                    foot += z / fx * (depth[r, c] < z + STEP / 3)
                    outline += z / fx * (depth[r, c] > z + STEP / 2)
        stands_alone = leads_on < MAX_OPEN and foot > MIN_FOOT and outline > foot / 3
        if stands_alone and (high - low).max() < LARGEST and walls < MAX_WALL_SHARE * count:
            for index in range(count):
                row, column = body[index, 0], body[index, 1]
                looseness[row, column] += BENEFIT * (kinds[row, column] != _CONTAINER or looseness[row, column] > 0)
