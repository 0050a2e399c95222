"""Finding marks, and a pinch for each. The table is at z = 0."""

import numpy as np

from graspd.geometry import Array, evenly, make_pose, unit
from graspd.values.cloth import Located, Sketch
from graspd.values.grippers import Gripper
from graspd.values.plan import RETREAT_DISTANCE, Grasp
from graspd_models.cloth.embedding.embedder import Reading, upright
from graspd_models.cloth.embedding.matching import following, nearest, sketch_of

MARK_DOUBT = 0.03  # Of a mark made on a flat garment.
PATCH, SAME_LAYER, MAX_PATCH_POINTS = 0.05, 0.5, 8192  # Metres; and descriptor units.
INSET, OPENING, TABLE_CLEARANCE, BITE = 0.01, 0.03, 0.002, 0.008
HANGING_HEIGHT, HANGING_SLOPE = 0.12, 0.5  # Metres; and the greatest z of its normal.
_UP = np.array([0, 0, 1.0])


def locate(reading: Reading, marks: Array, previous: Sketch | None, gripper: Gripper, min_confidence: float) -> Located:
    descriptors, doubts = following(reading, previous) if previous else (upright(reading), reading.doubts[0])
    rows, confidence = nearest(marks, MARK_DOUBT, descriptors, doubts)
    some = evenly(np.arange(len(descriptors)), min(MAX_PATCH_POINTS, len(descriptors)))
    points, others, pinches = reading.points[some], descriptors[some], list[Grasp | None]()
    # No lower than the cloth lies, in case the table is higher than it was said to be.
    floor = float(np.percentile(points[:, 2], 10)) - 0.001
    for index, (point, descriptor) in enumerate(zip(reading.points[rows], descriptors[rows], strict=True)):
        near = (np.linalg.norm(points - point, axis=1) < PATCH) & (
            np.linalg.norm(others - descriptor, axis=1) < SAME_LAYER
        )
        # A stray point has no cloth around it to pinch.
        usable = confidence[index] >= min_confidence and np.count_nonzero(near) >= 3
        pinches.append(_pinch(point, points[near], floor, gripper, float(confidence[index]), index) if usable else None)
    return Located(reading.points[rows], confidence, pinches, sketch_of(reading.points, descriptors))


def _pinch(point: Array, patch: Array, floor: float, gripper: Gripper, score: float, index: int) -> Grasp:
    """From above on cloth that lies, closing across its edge; and edge on to cloth that hangs."""
    middle = patch.mean(0, dtype=np.float64)
    inward, normal = middle - point, np.linalg.eigh((patch - middle).T @ (patch - middle))[1][:, 0]
    level = unit(inward * (1, 1, 0)) if np.linalg.norm(inward[:2]) > 1e-4 else np.array([1.0, 0, 0])
    if point[2] > HANGING_HEIGHT + gripper.palm_span / 2 and abs(normal[2]) < HANGING_SLOPE:
        closing = unit(normal * (1, 1, 0))
        across = np.cross(closing, _UP)
        approach = across * np.copysign(1, across @ inward)
        position = point + INSET * approach
    else:
        approach, closing = -_UP, level
        position = point + level * min(INSET, float(np.linalg.norm(inward)))
        position[2] = max(point[2] - BITE, min(floor, point[2] + BITE), TABLE_CLEARANCE) + gripper.solid.tip_at(0)
    rotation = np.column_stack([np.cross(closing, approach), closing, approach])
    x, y, z = (RETREAT_DISTANCE * rotation[2]).tolist()
    return Grasp(make_pose(rotation, position), min(OPENING, gripper.max_opening), score, index, lift=(x, y, z))
