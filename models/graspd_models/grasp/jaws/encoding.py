"""What the critic reads about a candidate, all in the grasp frame. Training and serving share it."""

import numpy as np

from graspd.geometry import Array
from graspd_kernels import fast_kernel, greatest, inlined, kernel, least
from graspd_models.collision.obstacles import Nearby, Obstacles, scratch_for
from graspd_models.collision.points import Metres, f32, to_grasp_frame
from graspd_models.collision.visibility import BLIND, HIDDEN, UNKNOWN, Sight, count_of, look
from graspd_models.grasp.jaws.facts import FACTS
from graspd_models.grasp.jaws.hand import Hand, finger_distance, finger_height, palm_distance, palm_height, tip_at
from graspd_models.grasp.jaws.nearby import find_nearby
from graspd_models.grasp.jaws.probes import COARSE_PROBES, FINGER_PROBES, PALM_PROBES

INPUTS = ("points", "touch", "sides", "vectors", "scalars")
PREDICTED, MEASURED, FOREIGN = 40, 20, 24  # Points of the target's shape, of its measured surface, and of all else.
POINTS, POINT_VALUES = PREDICTED + MEASURED + FOREIGN, 6
COLUMNS, ROWS, GRID_LENGTH = 4, 6, f32(0.05)
TOUCH = (2, 2, COLUMNS, ROWS)  # Predicted, then measured: for each finger, the gap to the target over x and z.
SIDES = (2, 8)  # For each finger: three values on the predicted surface, three on the measured, and two on all else.
VECTORS = 3
SCALARS = 13 + FACTS + len(Hand._fields)
INPUT_SHAPES = dict(zip(INPUTS, ((POINTS, POINT_VALUES), TOUCH, SIDES, (VECTORS, 3), (SCALARS,)), strict=True))
WHOLE_OBJECT = [0, 1, 2, 10, *range(13, 13 + FACTS)]  # The scalars that tell one scene from another.
NEAR, BAND = f32(0.015), f32(0.003)
GRID_POINTS = 160  # At most this many fill a grid.


@fast_kernel
def encode(
    poses: Array,
    openings: Array,
    widths: Array,
    objects: Array,
    clouds: Array,
    labels: Array,
    facts: Array,
    obstacles: Obstacles,
    sight: Sight,
    hand: Hand,
    probes: Array,
    eye: Array,
) -> tuple[Array, Array, Array, Array, Array]:
    """Points, touch grids, sides, vectors and scalars. Mirroring x or y leaves the scalars as they are."""
    count = len(poses)
    points, touch = np.zeros((count, POINTS, POINT_VALUES), f32), np.empty((count, *TOUCH), f32)
    sides, vectors = np.empty((count, *SIDES), f32), np.zeros((count, VECTORS, 3), f32)
    scalars, states = np.empty((count, SCALARS), f32), np.empty(COARSE_PROBES, np.uint8)
    most = len(obstacles.owners) + clouds.shape[2] + 8
    marks, picked, gaps = np.empty(most - most % 8, np.uint8), np.empty(most, np.uint32), np.empty((2, most), f32)
    local: Array = np.empty(clouds.shape[1:], f32)
    nearby, nobody = scratch_for(obstacles), np.zeros(clouds.shape[2], np.int32)
    for n in range(count):
        pose, m = poses[n], objects[n]
        jaws = openings[n] / f32(2), widths[n] / f32(2)
        half_opening, half_width = jaws
        to_grasp_frame(pose, clouds[m], 0, clouds.shape[2], local, 0)
        found = find_nearby(obstacles, hand, pose, NEAR, nearby)
        owners, own, seen = nearby.owners[:found], points[n, :PREDICTED], points[n, PREDICTED : PREDICTED + MEASURED]
        _describe_surface(local, nobody, np.int32(0), hand, jaws, marks, picked, own, touch[n, 0], sides[n, :, :3])
        _describe_surface(
            nearby.points, owners, labels[m], hand, jaws, marks, picked, seen, touch[n, 1], sides[n, :, 3:6]
        )
        left, right, palm, pinched = _describe_surroundings(
            nearby, found, labels[m], hand, half_opening, marks, picked, gaps, points[n, -FOREIGN:]
        )
        look(sight, pose, probes, half_opening, states)
        for side, clearance in enumerate((left, right)):
            hidden = count_of(states[side * FINGER_PROBES : (side + 1) * FINGER_PROBES], BLIND, HIDDEN)
            sides[n, side, 6], sides[n, side, 7] = clearance / 0.005 - 2, 2 * hidden / FINGER_PROBES
        for axis in range(3):
            total, squares = f32(0), f32(0)
            for i in range(local.shape[1]):
                total, squares = total + local[axis, i], squares + local[axis, i] * local[axis, i]
            mean = total / local.shape[1]
            vectors[n, 0, axis] = pose[2, axis]
            for row in range(3):
                vectors[n, 1, axis] += pose[row, axis] * (eye[row] - pose[row, 3]) / f32(0.7)
            vectors[n, 2, axis] = mean / f32(0.025)
            scalars[n, axis] = np.sqrt(abs(squares / local.shape[1] - mean * mean)) / 0.02 - 1
        values = (
            half_opening / 0.02 - 1,
            half_width / 0.015 - 1,
            (half_opening - half_width) / 0.005 - 1,
            palm / 0.005 - 1,
            np.log1p(pinched) / 2.0,
            min(float(finger_height(hand, half_opening, pose)), 0.02) / 0.008 - 1,
            min(float(palm_height(hand, pose)), 0.03) / 0.015 - 1,
            min(pose[2, 3], 0.3) / 0.05 - 1,
            6 * count_of(states[-PALM_PROBES:], BLIND, HIDDEN) / PALM_PROBES,
            2 * count_of(states, UNKNOWN, UNKNOWN) / PALM_PROBES,
        )
        for k in range(len(values)):
            scalars[n, 3 + k] = values[k]
        for k in range(FACTS):
            scalars[n, 13 + k] = facts[m, k]
        for k in range(len(hand)):
            scalars[n, 13 + FACTS + k] = hand[k] / (abs(hand[k]) + 0.03)
    return points, touch, sides, vectors, scalars


@inlined
def _around_jaws(hand: Hand, half_opening: Metres, x: Metres, y: Metres, z: Metres) -> bool:
    return bool((abs(x) < f32(2) * hand.finger_x + f32(0.004)) & (abs(y) < half_opening + NEAR) & (z < hand.tip + NEAR))


@inlined
def _squash(value: Metres) -> Metres:
    return f32(4) * value / (abs(value) + f32(0.06))


@inlined
def _write(out: Array, slot: int, x: Metres, y: Metres, z: Metres, gap: Metres, own: bool, measured: bool) -> None:
    out[slot, 0], out[slot, 1], out[slot, 2] = _squash(x), _squash(y), _squash(z)
    out[slot, 3], out[slot, 4], out[slot, 5] = _soft(gap, f32(0.008)), 1 if own else -1, measured


@kernel
def _marked(marks: Array, size: int, picked: Array) -> int:
    """Write to `picked` the indices of the first `size` marks that are not zero, skipping eight zeros at a time."""
    for i in range(size, (size + 7) // 8 * 8):
        marks[i] = 0
    words, count = marks.view(np.uint64), 0
    for word in range((size + 7) // 8):
        if words[word]:
            for offset in range(8):
                index = np.uint32(8 * word + offset)
                picked[np.uint32(count)] = index
                count += marks[index] != 0
    return count


@inlined
def _soft(gap: Metres, scale: Metres) -> Metres:
    return f32(2) * gap / (abs(gap) + scale)


@fast_kernel
def _describe_surface(
    local: Array,
    owners: Array,
    label: np.int32,
    hand: Hand,
    jaws: tuple[Metres, Metres],
    marks: Array,
    picked: Array,
    points: Array,
    touch: Array,
    sides: Array,
) -> None:
    """Describe how the points owned by `label` lie between the jaws, given as half the opening and half the width."""
    xs, ys, zs, (half_opening, half_width) = local[0], local[1], local[2], jaws
    tip, length = tip_at(hand, half_width), min(hand.tip - hand.face, GRID_LENGTH)
    low, high = f32(1), f32(-1)
    for i in range(len(owners)):
        x, y, z, own = xs[i], ys[i], zs[i], owners[i] == label
        # The last row lies beyond the fingertips, and the outer columns beside the fingers.
        column = np.int32(min(max(x / hand.finger_x + f32(2), f32(0)), f32(COLUMNS - 1)))
        row = np.int32(min(max(((z - tip) / length + f32(1)) * f32(ROWS - 1), f32(0)), f32(ROWS - 1)))
        marks[i] = 1 + column * ROWS + row if own & _around_jaws(hand, half_opening, x, abs(y), z) else 0
    for i in range(len(owners)):
        held = (owners[i] == label) & (abs(xs[i]) < hand.finger_x) & (zs[i] < tip) & (abs(ys[i]) < half_opening)
        away = f32(0) if held else f32(10)
        low, high = least(low, ys[i] + away), greatest(high, ys[i] - away)
    # The outermost point is as noisy as the sensor. The mean of those within a band of it is not.
    low_count, low_depth, high_count, high_depth = f32(0), f32(0), f32(0), f32(0)
    for i in range(len(owners)):
        held = (owners[i] == label) & (abs(xs[i]) < hand.finger_x) & (zs[i] < tip) & (abs(ys[i]) < half_opening)
        at_low, at_high = f32(held & (ys[i] < low + BAND)), f32(held & (ys[i] > high - BAND))
        low_count, low_depth = low_count + at_low, low_depth + at_low * (ys[i] - low)
        high_count, high_depth = high_count + at_high, high_depth + at_high * (high - ys[i])
    for side, (extent, count, depth) in enumerate(((-low, low_count, low_depth), (high, high_count, high_depth))):
        gap = half_opening - extent
        sides[side, 0] = f32(2) * _soft(gap, f32(0.003)) - f32(2.5)
        sides[side, 1] = f32(2) * _soft(gap + depth / max(count, f32(1)), f32(0.004)) - f32(2.5)
        sides[side, 2] = np.log1p(count) / 2 - 1
    found, flat = _marked(marks, len(owners), picked), touch.reshape(touch.size)
    for k in range(len(flat)):
        flat[k] = -1
    for k in range(0, found, 1 + found // GRID_POINTS):
        y, left = ys[picked[k]], np.uint32(marks[picked[k]] - 1)
        right = np.uint32(left + len(flat) // 2)
        flat[left], flat[right] = greatest(flat[left], -y), greatest(flat[right], y)
    for k in range(len(flat)):
        flat[k] = f32(1.3) - _soft(half_width - flat[k], f32(0.008))
    for slot in range(min(found, len(points))):
        i = picked[slot * found // min(found, len(points))]
        _write(points, slot, xs[i], ys[i], zs[i], half_width - abs(ys[i]), True, bool(label != 0))


@fast_kernel
def _describe_surroundings(
    nearby: Nearby,
    found: int,
    label: int,
    hand: Hand,
    half_opening: Metres,
    marks: Array,
    picked: Array,
    scratch: Array,
    points: Array,
) -> tuple[Metres, Metres, Metres, int]:
    """Fill in the closest foreign point in each region around the hand.

    Returns each finger's clearance, the palm's, and the count of foreign points between the fingers.
    """
    xs, ys, zs, owners = nearby.points[0], nearby.points[1], nearby.points[2], nearby.owners
    gaps, sideways = scratch[0], scratch[1]
    left, right, palm, pinched = NEAR, NEAR, NEAR, f32(0)
    for i in range(found):
        x, y, z, foreign = xs[i], ys[i], zs[i], abs(owners[i]) != label
        to_finger, to_palm = finger_distance(hand, half_opening, x, y, z), palm_distance(hand, x, y, z)
        to_jaws = max(max(abs(x) - hand.finger_x, abs(y) - half_opening), z - hand.tip)
        palm, sideways[i] = least(palm, to_palm), to_finger
        pinched += f32(foreign & (to_jaws < 0))
        gaps[i] = min(min(to_finger, to_palm), to_jaws) if foreign else NEAR
    for i in range(found):
        on_right = f32(ys[i] >= 0)
        left, right = least(left, sideways[i] + on_right), least(right, sideways[i] + (f32(1) - on_right))
    for i in range(found):
        marks[i] = gaps[i] < NEAR
    closest, nearest = np.full(FOREIGN, NEAR, f32), np.zeros(FOREIGN, np.uint32)
    for k in range(_marked(marks, found, picked)):
        i = picked[k]
        x, y, z = xs[i], ys[i], zs[i]
        region = (x > 0) + 2 * (y > 0) + 4 * (abs(y) > half_opening) + 8 * ((z > hand.face + NEAR) + (z > hand.tip))
        if gaps[i] < closest[region]:
            closest[region], nearest[region] = gaps[i], i
    for region in range(FOREIGN):
        if closest[region] < NEAR:
            i = nearest[region]
            _write(points, region, xs[i], ys[i], zs[i], gaps[i], False, owners[i] >= 0)
    return left, right, palm, int(pinched)
