"""Scores against the truth."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from graspd import Frame, Grasp, Gripper
from graspd.geometry import Array, invert, transform, unit

ONE_OBJECT_SHARE, MIN_HELD_POINTS = 0.9, 10
ON_SURFACE, MIN_VOTES = 0.015, 30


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


def extrude(seen: Array, eye: Array) -> Array:
    """The baseline for shapes: the visible points without outliers, and a copy 4 cm further along each ray."""
    spacing = KDTree(seen).query(seen, min(9, len(seen)))[0].reshape(len(seen), -1).mean(1)
    seen = seen[spacing <= spacing.mean() + 2 * spacing.std()]
    return np.vstack([seen, seen + 0.04 * unit(seen - eye)])


def judge_grasp(grasp: Grasp, gripper: Gripper, frame: Frame, labels: Array) -> str:
    """What is wrong with a grasp, going by every measured point and the true labels; empty if nothing is."""
    camera_from_result = invert(frame.result_from_camera)
    valid = frame.depth > 0
    points = transform(invert(camera_from_result @ grasp.pose), frame.intrinsics.back_project(frame.depth)[valid])
    inside = np.count_nonzero(gripper.contains(points, grasp.opening))
    if inside:
        return f"{inside} measured points are inside the hand"
    between = (np.abs(points[:, :2]) < (gripper.finger_width / 2, grasp.opening / 2)).all(1)
    between &= (points[:, 2] > gripper.solid.palm_face) & (points[:, 2] < gripper.tip_reach)
    held = np.bincount(labels[valid][between], minlength=2)
    if held[1:].max() < max(ONE_OBJECT_SHARE * held.sum(), MIN_HELD_POINTS):
        return f"it closes on no one object: {held[1:].max()} of {held.sum()} points between the fingers share a label"
    return ""


def shape_errors(
    frame: Frame, labels: Array, clouds: Mapping[int, Array], surfaces: Sequence[Array]
) -> list[tuple[float, float]]:
    """For each true surface in view, the Chamfer distance of the prediction and of extrusion, both from the mask
    that covers most of it. Clouds and surfaces are in the frame that grasps would be in."""
    pose = frame.result_from_camera
    masked = np.isin(labels, list(clouds)) & (frame.depth > 0)
    points, owners = transform(pose, frame.intrinsics.back_project(frame.depth)[masked]), labels[masked]
    if not len(points) or not surfaces:
        return []
    distances = np.array(
        [KDTree(surface).query(points[::3], distance_upper_bound=ON_SURFACE)[0] for surface in surfaces]
    )
    errors = []
    for index, surface in enumerate(surfaces):
        votes = owners[::3][(distances.argmin(0) == index) & np.isfinite(distances[index])]
        if len(votes) >= MIN_VOTES:
            label = int(np.bincount(votes).argmax())
            errors.append(
                (chamfer(clouds[label], surface), chamfer(extrude(points[owners == label], pose[:3, 3]), surface))
            )
    return errors
