"""What the critic reads about a candidate, all in the grasp frame. Training and serving share it."""

import numpy as np

from graspd.geometry import Array
from graspd.kernels import fast_kernel, greatest, inlined, kernel, least
from graspd_models.grasp.hand import (
    Hand,
    Metres,
    f32,
    finger_distance,
    finger_height,
    palm_distance,
    palm_height,
    to_grasp_frame,
)
from graspd_models.grasp.obstacles import Nearby, Obstacles, find_nearby, scratch_for
from graspd_models.grasp.visibility import FINGER_PROBES, PALM_PROBES, Sight, probe

PREDICTED, MEASURED, FOREIGN = 48, 24, 24  # Points of the target's shape, of its measured surface, and of all else.
POINTS, POINT_VALUES = PREDICTED + MEASURED + FOREIGN, 6
TOUCH = (2, 4, 6)  # For each finger, the gap to the target over a grid in x and z.
VECTORS, FACTS = 3, 4
SCALARS = 15 + FACTS + len(Hand._fields)
NEAR = f32(0.015)
_COVER_CELL, _COVER_GRID = 0.012, 256


def object_facts(clouds: Array, labels: Array, sight: Sight, heights: Array) -> Array:
    """For each object: how much is seen, how much is covered, its height, and how noisy the sensor is."""
    coarse = sight.labels[::2, ::2]
    pixels = np.array([np.count_nonzero(coarse == label) for label in labels])
    table = np.abs(heights[::5, ::5])
    table = table[table < 0.008]
    noise = np.full(len(labels), table.mean() / 0.002 if table.size else 1)
    return np.column_stack(
        [np.log1p(pixels) / 2 - 2, 3 * _covered(clouds), clouds[:, 2].max(1).clip(0, 0.4) / 0.1, noise]
    ).astype(f32)


@kernel
def _covered(clouds: Array) -> Array:
    """The share of each cloud that has another cloud above it."""
    tops, owners = np.full((_COVER_GRID, _COVER_GRID), -1, f32), np.zeros((_COVER_GRID, _COVER_GRID), np.int16)
    cells = np.floor(clouds[:, :2] / f32(_COVER_CELL)).astype(np.int32) % _COVER_GRID
    covered: Array = np.zeros(len(clouds))
    for m in range(len(clouds)):
        for i in range(clouds.shape[2]):
            if clouds[m, 2, i] > tops[cells[m, 0, i], cells[m, 1, i]]:
                tops[cells[m, 0, i], cells[m, 1, i]], owners[cells[m, 0, i], cells[m, 1, i]] = clouds[m, 2, i], m
    for m in range(len(clouds)):
        for i in range(clouds.shape[2]):
            covered[m] += owners[cells[m, 0, i], cells[m, 1, i]] != m
    covered /= clouds.shape[2]
    return covered


@fast_kernel
def encode(
    poses: Array,
    openings: Array,
    objects: Array,
    clouds: Array,
    labels: Array,
    facts: Array,
    obstacles: Obstacles,
    sight: Sight,
    hand: Hand,
    eye: Array,
) -> tuple[Array, Array, Array, Array]:
    """Points, touch grids, vectors and scalars. Mirroring x or y leaves the scalars as they are."""
    count = len(poses)
    points, touch = np.zeros((count, POINTS, POINT_VALUES), f32), np.empty((count, *TOUCH), f32)
    vectors, scalars = np.zeros((count, VECTORS, 3), f32), np.empty((count, SCALARS), f32)
    local, nearby = np.empty((3, clouds.shape[2]), f32), scratch_for(obstacles)
    most = len(obstacles.owners) + clouds.shape[2] + 8
    marks, picked, gaps = np.empty(most - most % 8, np.uint8), np.empty(most, np.uint32), np.empty(most, f32)
    for n in range(count):
        pose, half_opening, m = poses[n], openings[n] / f32(2), objects[n]
        to_grasp_frame(pose, clouds[m], 0, clouds.shape[2], local, 0)
        half_width = _describe_target(local, hand, half_opening, marks, picked, points[n, :PREDICTED], touch[n])
        found = find_nearby(obstacles, hand, pose, NEAR, nearby)
        fingers, palm, pinched = _describe_surroundings(
            nearby, found, labels[m], hand, half_opening, half_width, marks, picked, gaps, points[n, PREDICTED:]
        )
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
        hidden_fingers, hidden_palm, unknown, _ = probe(sight, hand, half_opening, pose)
        values = (
            half_opening / 0.02 - 1,
            half_width / 0.015 - 1,
            (half_opening - half_width) / 0.005 - 1,
            fingers / 0.005 - 1,
            palm / 0.005 - 1,
            np.log1p(pinched) / 2.0,
            min(float(finger_height(hand, half_opening, pose)), 0.02) / 0.008 - 1,
            min(float(palm_height(hand, pose)), 0.03) / 0.015 - 1,
            min(pose[2, 3], 0.3) / 0.05 - 1,
            3 * hidden_fingers / FINGER_PROBES,
            6 * hidden_palm / PALM_PROBES,
            2 * unknown / PALM_PROBES,
        )
        for k in range(len(values)):
            scalars[n, 3 + k] = values[k]
        for k in range(FACTS):
            scalars[n, 15 + k] = facts[m, k]
        for k in range(len(hand)):
            scalars[n, 15 + FACTS + k] = hand[k] / (abs(hand[k]) + 0.03)
    return points, touch, vectors, scalars


@inlined
def _around_jaws(hand: Hand, half_opening: Metres, x: Metres, y: Metres, z: Metres) -> bool:
    return bool((abs(x) < f32(2) * hand.finger_x + f32(0.004)) & (abs(y) < half_opening + NEAR) & (z < hand.tip + NEAR))


@inlined
def _squash(value: Metres) -> Metres:
    return f32(4) * value / (abs(value) + f32(0.06))


@inlined
def _write(out: Array, slot: int, x: Metres, y: Metres, z: Metres, gap: Metres, own: bool, measured: bool) -> None:
    out[slot, 0], out[slot, 1], out[slot, 2] = _squash(x), _squash(y), _squash(z)
    out[slot, 3], out[slot, 4], out[slot, 5] = f32(2) * gap / (abs(gap) + f32(0.008)), 1 if own else -1, measured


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


@fast_kernel
def _describe_target(
    local: Array, hand: Hand, half_opening: Metres, marks: Array, picked: Array, points: Array, touch: Array
) -> Metres:
    """Fill in the target's predicted points and the touch grids. Returns half the width between the fingers."""
    xs, ys, zs = local[0], local[1], local[2]
    half_width, rows_per_metre = f32(0), f32(TOUCH[2] - 1) / (hand.tip - hand.face)
    for i in range(len(xs)):
        x, y, z = xs[i], abs(ys[i]), zs[i]
        # The last row lies beyond the fingertips, and the outer columns beside the fingers.
        column = np.int32(min(max(x / hand.finger_x + f32(2), f32(0)), f32(TOUCH[1] - 1)))
        row = np.int32(min(max((z - hand.face) * rows_per_metre, f32(0)), f32(TOUCH[2] - 1)))
        marks[i] = 1 + column * TOUCH[2] + row if _around_jaws(hand, half_opening, x, y, z) else 0
        held = (abs(x) < hand.finger_x) & (z < hand.tip) & (y < half_opening)
        half_width = greatest(half_width, y if held else f32(0))
    count, flat = _marked(marks, len(xs), picked), touch.reshape(touch.size)
    for k in range(len(flat)):
        flat[k] = -1
    for k in range(count):
        y, left = ys[picked[k]], np.uint32(marks[picked[k]] - 1)
        right = np.uint32(left + len(flat) // 2)
        flat[left], flat[right] = greatest(flat[left], -y), greatest(flat[right], y)
    for k in range(len(flat)):
        gap = half_width - flat[k]
        flat[k] = f32(2) - f32(2) * gap / (abs(gap) + f32(0.008))
    for slot in range(min(count, len(points))):
        i = picked[slot * count // min(count, len(points))]
        _write(points, slot, xs[i], ys[i], zs[i], half_width - abs(ys[i]), True, False)
    return half_width


@fast_kernel
def _describe_surroundings(
    nearby: Nearby,
    found: int,
    label: int,
    hand: Hand,
    half_opening: Metres,
    half_width: Metres,
    marks: Array,
    picked: Array,
    gaps: Array,
    points: Array,
) -> tuple[Metres, Metres, int]:
    """Fill in the target's measured points, and the closest foreign point in each region around the hand.

    Returns the fingers' clearance, the palm's, and the count of foreign points between the fingers.
    """
    xs, ys, zs, owners = (
        nearby.points[0, :found],
        nearby.points[1, :found],
        nearby.points[2, :found],
        nearby.owners[:found],
    )
    fingers, palm, pinched = NEAR, NEAR, f32(0)
    for i in range(found):
        x, y, z, foreign = xs[i], ys[i], zs[i], abs(owners[i]) != label
        to_finger, to_palm = finger_distance(hand, half_opening, x, y, z), palm_distance(hand, x, y, z)
        to_jaws = max(max(abs(x) - hand.finger_x, abs(y) - half_opening), z - hand.tip)
        fingers, palm = least(fingers, to_finger), least(palm, to_palm)
        pinched += f32(foreign & (to_jaws < 0))
        gaps[i] = min(min(to_finger, to_palm), to_jaws) if foreign else NEAR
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
            _write(points, MEASURED + region, xs[i], ys[i], zs[i], gaps[i], False, owners[i] >= 0)
    for i in range(found):
        marks[i] = (owners[i] == label) & _around_jaws(hand, half_opening, xs[i], ys[i], zs[i])
    count = _marked(marks, found, picked)
    for slot in range(min(count, MEASURED)):
        i = picked[slot * count // min(count, MEASURED)]
        _write(points, slot, xs[i], ys[i], zs[i], half_width - abs(ys[i]), True, True)
    return fingers, palm, int(pinched)
