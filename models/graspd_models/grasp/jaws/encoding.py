"""What the critic reads about a candidate, all in the grasp frame. Training and serving share it."""

import numpy as np

from graspd.geometry import Array
from graspd_kernels import fast_kernel, least
from graspd_models.collision.obstacles import Obstacles, scratch_for
from graspd_models.collision.points import Metres, f32, to_grasp_frame
from graspd_models.collision.visibility import BLIND, HIDDEN, UNKNOWN, Sight, count_of, look
from graspd_models.grasp.jaws.contacts import COLUMNS, CONTACT_VALUES, ROWS, describe_surface
from graspd_models.grasp.jaws.facts import FACTS, SEEN_FACTS
from graspd_models.grasp.jaws.hand import Hand, finger_height, palm_height
from graspd_models.grasp.jaws.nearby import find_nearby
from graspd_models.grasp.jaws.neighbours import FOREIGN, describe_neighbours
from graspd_models.grasp.jaws.point_features import NEAR, POINT_VALUES, soft
from graspd_models.grasp.jaws.probes import COARSE_PROBES, FINGER_PROBES, PALM_PROBES

INPUTS = ("points", "touch", "sides", "vectors", "scalars")
PREDICTED, MEASURED = 40, 20  # Points of the target's shape, and of its measured surface.
POINTS = PREDICTED + MEASURED + FOREIGN
TOUCH = (2, 2, COLUMNS, ROWS)  # Predicted, then measured: for each finger, the gap to the target over x and z.
SIDES = (2, 2 * CONTACT_VALUES + 2)  # For each finger: the predicted contact, the measured one, and all else.
VECTORS = 3
OF_THE_GRASP = 16
SCALARS = OF_THE_GRASP + FACTS + len(Hand._fields)
INPUT_SHAPES = dict(zip(INPUTS, ((POINTS, POINT_VALUES), TOUCH, SIDES, (VECTORS, 3), (SCALARS,)), strict=True))
WHOLE_OBJECT = [0, 1, 2, 10, *range(OF_THE_GRASP, OF_THE_GRASP + SEEN_FACTS)]  # These tell one scene from another.


@fast_kernel
def encode(
    poses: Array,
    openings: Array,
    widths: Array,
    objects: Array,
    clouds: Array,
    doubts: Array,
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
    no_doubts = np.empty(0, f32)
    for n in range(count):
        pose, m = poses[n], objects[n]
        jaws = openings[n] / f32(2), widths[n] / f32(2)
        half_opening, half_width = jaws
        to_grasp_frame(pose, clouds[m], 0, clouds.shape[2], local, 0)
        found = find_nearby(obstacles, hand, pose, NEAR, nearby)
        owners, own, seen = nearby.owners[:found], points[n, :PREDICTED], points[n, PREDICTED : PREDICTED + MEASURED]
        predicted, measured = sides[n, :, :CONTACT_VALUES], sides[n, :, CONTACT_VALUES:]
        describe_surface(local, nobody, np.int32(0), doubts[m], hand, jaws, marks, picked, own, touch[n, 0], predicted)
        describe_surface(
            nearby.points, owners, labels[m], no_doubts, hand, jaws, marks, picked, seen, touch[n, 1], measured
        )
        left, right, palm, pinched = describe_neighbours(
            nearby, found, labels[m], hand, half_opening, marks, picked, gaps, points[n, -FOREIGN:]
        )
        look(sight, pose, probes, half_opening, states)
        for side, clearance in enumerate((left, right)):
            hidden = count_of(states[side * FINGER_PROBES : (side + 1) * FINGER_PROBES], BLIND, HIDDEN)
            sides[n, side, -2], sides[n, side, -1] = clearance / 0.005 - 2, 2 * hidden / FINGER_PROBES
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
        (up_x, _, up_z), (middle_x, _, middle_z) = vectors[n, 0], vectors[n, 2]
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
            # The weight's lever about the closing axis; the longest that a carry can give it; and the bite.
            np.log(abs(middle_x * up_z - middle_z * up_x) + 0.15) + 0.7,
            np.log(np.sqrt(middle_x**2 + middle_z**2) + 0.15) + 0.3,
            2.0 * soft(_bite(local, hand, half_opening), f32(0.015)) - 2,
        )
        for k in range(len(values)):
            scalars[n, 3 + k] = values[k]
        for k in range(FACTS):
            scalars[n, OF_THE_GRASP + k] = facts[m, k]
        for k in range(len(hand)):
            scalars[n, OF_THE_GRASP + FACTS + k] = hand[k] / (abs(hand[k]) + 0.03)
    return points, touch, sides, vectors, scalars


@fast_kernel
def _bite(local: Array, hand: Hand, half_opening: Metres) -> Metres:
    """How far the fingertips reach past the first of the points between them."""
    xs, ys, zs, first = local[0], local[1], local[2], hand.tip
    for i in range(len(xs)):
        x, y, z = xs[i], ys[i], zs[i]
        first = least(first, z if (abs(x) < hand.finger_x) & (abs(y) < half_opening) else f32(1))
    return hand.tip - first
