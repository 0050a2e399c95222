"""Scores against the truth."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from graspd import Frame, Grasp, Gripper
from graspd.geometry import Array, invert, transform

ONE_OBJECT_SHARE, MIN_HELD_POINTS = 0.9, 10


def overlap_f(found: Array, true: Array) -> float:
    """Twice the pixels that matched objects share, over all object pixels. Matches are one to one, by total Dice."""
    shared = np.zeros((int(found.max()) + 1, int(true.max()) + 1))
    np.add.at(shared, (found, true), 1)
    found_sizes, true_sizes = shared.sum(1)[1:], shared.sum(0)[1:]
    total = found_sizes.sum() + true_sizes.sum()
    if total == 0:
        return 1.0
    dice = 2 * shared[1:, 1:] / np.maximum(found_sizes[:, None] + true_sizes, 1)
    return float(2 * shared[1:, 1:][linear_sum_assignment(dice, maximize=True)].sum() / total)


def chamfer(predicted: Array, true: Array) -> float:
    """The mean distance to the nearest point of the other cloud, one way plus the other."""
    return float(KDTree(true).query(predicted)[0].mean() + KDTree(predicted).query(true)[0].mean())


def judge_grasp(grasp: Grasp, gripper: Gripper, frame: Frame, labels: Array) -> str:
    """What is wrong with a grasp, going by every measured point and the true labels; empty if nothing is."""
    camera_from_result = np.eye(4) if frame.world_from_camera is None else invert(frame.world_from_camera)
    valid = frame.depth > 0
    points = transform(invert(camera_from_result @ grasp.pose), frame.intrinsics.back_project(frame.depth)[valid])
    inside = np.count_nonzero(gripper.contains(points, grasp.opening))
    if inside:
        return f"{inside} measured points are inside the hand"
    between = (np.abs(points[:, :2]) < (gripper.finger_width / 2, grasp.opening / 2)).all(1)
    between &= (points[:, 2] > gripper.palm_face) & (points[:, 2] < gripper.tip_reach)
    held = np.bincount(labels[valid][between], minlength=2)
    if held[1:].max() < max(ONE_OBJECT_SHARE * held.sum(), MIN_HELD_POINTS):
        return f"it closes on no one object: {held[1:].max()} of {held.sum()} points between the fingers share a label"
    return ""
