"""The rule of geometry behind the detector, in an object's favour: a small heap that stands alone on a support, wholly
in view, is no part of a person, a robot or a room, whatever it looks like."""

import numpy as np

from graspd.geometry import Array
from graspd.values.kinds import Kind
from graspd_kernels import kernel
from graspd_models.detection.outputs import Reading

BENEFIT = 5.0  # Added to its logits. What the network is very sure of stays as it is.
LARGEST, MOSTLY = 0.5, 0.7  # Metres along any of the camera's axes, if that share of it looks loose.
LARGEST_IN_DOUBT = 0.22  # Otherwise. Someone who sits behind the table shows more than this.
STEP = 0.03  # Metres of depth between two bodies.
MAX_OPEN = 0.025  # Metres of its outline that may lead on to more. A wrist is wider.
MIN_FOOT = 0.03  # Metres of its outline that meet the support.
MAX_WALL_SHARE, MIN_HUMAN_SHARE = 0.1, 0.1
_SUPPORT, _CONTAINER, _PERSON = int(Kind.SUPPORT), int(Kind.CONTAINER), int(Kind.PERSON)


@kernel
def favour_islands(reading: Reading, pinhole: Array) -> None:
    """Raise their looseness, in place."""
    depth, kinds, looseness, _, unsensed = reading
    stands = (depth > 0) & ~unsensed & ((looseness > 0) | (kinds != _SUPPORT))
    queue, favoured = np.empty((depth.size, 2), np.int64), np.zeros(depth.shape, np.bool_)
    for _ in range(2):  # One may be partly behind another.
        bodies, number = np.zeros(depth.shape, np.int32), 0
        for seed in np.flatnonzero(stands[::4, ::4] & (looseness[::4, ::4] < 1) & ~favoured[::4, ::4]):
            row, column = 4 * (seed // ((depth.shape[1] + 3) // 4)), 4 * (seed % ((depth.shape[1] + 3) // 4))
            if bodies[row, column]:
                continue
            number += 1
            pixels = _flood(row, column, number, stands, depth, bodies, queue)
            if _is_island(pixels, number, bodies, reading, pinhole):
                for r, c in pixels:
                    looseness[r, c] += BENEFIT * (kinds[r, c] != _CONTAINER or looseness[r, c] > 0)
                    favoured[r, c] = True
        if not favoured.any():
            return


@kernel
def _flood(row: int, column: int, number: int, stands: Array, depth: Array, bodies: Array, queue: Array) -> Array:
    """Number the body that a pixel is of, and return its pixels."""
    queue[0, 0], queue[0, 1], bodies[row, column] = row, column, number
    done, count = 0, 1
    while done < count:
        row, column, done = queue[done, 0], queue[done, 1], done + 1
        for r, c in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
            is_new = 0 <= r < depth.shape[0] and 0 <= c < depth.shape[1] and stands[r, c] and not bodies[r, c]
            if is_new and abs(depth[r, c] - depth[row, column]) < STEP:
                queue[count, 0], queue[count, 1], bodies[r, c], count = r, c, number, count + 1
    return queue[:count]


@kernel
def _is_island(pixels: Array, number: int, bodies: Array, reading: Reading, pinhole: Array) -> bool:
    (depth, kinds, looseness, _, unsensed), (fx, fy, cx, cy) = reading, pinhole
    low, high = np.full(3, np.inf), np.full(3, -np.inf)
    foot, outline, leads_on, walls, loose, human = 0.0, 0.0, 0.0, 0, 0, 0
    for index in range(len(pixels)):
        row, column = pixels[index, 0], pixels[index, 1]
        z = np.float64(depth[row, column])
        if not (0 < row < depth.shape[0] - 1 and 0 < column < depth.shape[1] - 1) or leads_on > MAX_OPEN:
            return False
        walls += kinds[row, column] == _CONTAINER and looseness[row, column] < 0
        loose += looseness[row, column] > 0
        human += kinds[row, column] == _PERSON and looseness[row, column] < 0
        for axis, value in enumerate(((column - cx) / fx * z, (row - cy) / fy * z, z)):
            low[axis], high[axis] = min(low[axis], value), max(high[axis], value)
        for r, c in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
            if bodies[r, c] == number:
                continue
            if unsensed[r, c]:  # A black sleeve gives no depth.
                leads_on += z / fx * (depth[r, c] < z + STEP and looseness[r, c] < 0)
            elif depth[r, c] == 0:
                leads_on += z / fx * (kinds[r, c] == _PERSON)
            elif depth[r, c] < z - STEP:  # It may go on behind this.
                leads_on += z / fx * (looseness[r, c] < 0 and kinds[r, c] != _SUPPORT)
            else:
                foot += z / fx * (depth[r, c] < z + STEP / 3)
                outline += z / fx * (depth[r, c] > z + STEP / 2)
    # What is low may be a patch of the support. But pliers look like a hand, and no hand lies alone.
    is_lone_hand = leads_on == 0 and human > MIN_HUMAN_SHARE * len(pixels)
    stands_out = foot > MIN_FOOT and (outline > foot / 3 or is_lone_hand)
    largest = LARGEST if loose > MOSTLY * len(pixels) else LARGEST_IN_DOUBT
    return bool(stands_out and (high - low).max() < largest and walls < MAX_WALL_SHARE * len(pixels))
