"""The arm in the picture is known from its joints. It is neither an object nor an obstacle to itself."""

from dataclasses import replace

import cv2
import numpy as np

from graspd.geometry import Array, invert
from graspd.values.kinds import Kind
from graspd.values.options import PlanOptions
from graspd_kernels import fast_kernel
from graspd_models.collision.points import f32
from graspd_models.scene.scan import Detected

MARGIN = 0.012  # Metres: the camera's noise, and the error in its pose.
FRINGE = 3  # Pixels around the arm, where readings fly off its edges.
MOSTLY = 0.5


def pixels_of_arm(detected: Detected, options: PlanOptions, camera_from_world: Array) -> Array | None:
    """None if the arm's place is not known, or nothing of it shows."""
    arm, joints, (scan, labels, _) = options.arm, options.joints, detected
    if arm is None or joints is None:
        return None
    spheres = arm.spheres_at(joints)
    spheres[:, :3] = spheres[:, :3] @ camera_from_world[:3, :3].T + camera_from_world[:3, 3]
    own = np.zeros(labels.shape, np.uint8)
    _mark_spheres(scan.depth, scan.pinhole, spheres, own)
    for tool in options.gripper:
        tcp_from_camera = invert(camera_from_world @ arm.world_from_flange(joints) @ tool.flange_from_tcp())
        _mark_boxes(scan.depth, scan.pinhole, tool.solid.envelope.astype(f32), tcp_from_camera.astype(f32), own)
    # The table that it stands on is within the margin too.
    own[(scan.kinds == Kind.SUPPORT.value) & (np.abs(scan.points[..., 2]) < MARGIN / 2)] = 0
    if not own.any():
        return None
    is_own, sizes = own.view(bool), np.bincount(labels.ravel())
    is_arm = np.bincount(labels[is_own], minlength=len(sizes)) > MOSTLY * sizes
    is_arm[0] = False
    is_own |= is_arm[labels]
    is_near = cv2.dilate(own, np.ones((2 * FRINGE + 1,) * 2, np.uint8)).view(bool)
    pixels: Array = is_own | (is_near & (labels == 0)) | _guesses_beside(is_near, scan.unsensed & (labels == 0))
    return pixels


def without(pixels: Array, detected: Detected) -> Detected:
    """Nothing is known of what is behind them, as outside the picture."""
    scan, labels, _ = detected
    kinds = np.where(pixels, np.uint8(Kind.FIXED), scan.kinds)
    blanked = replace(scan, depth=np.where(pixels, f32(0), scan.depth), kinds=kinds, unsensed=scan.unsensed | pixels)
    return detected._replace(scan=blanked, labels=np.where(pixels, np.int32(0), labels))


def _guesses_beside(is_near: Array, is_guess: Array) -> Array:
    """The arm's stereo shadow is a hole, which the detector fills at about the arm's own depth."""
    wide = cv2.dilate(is_near.view(np.uint8), np.ones((1, 8 * FRINGE + 1), np.uint8)).view(bool)
    beside: Array = is_guess & wide
    return beside


@fast_kernel
def _mark_spheres(depth: Array, pinhole: Array, spheres: Array, own: Array) -> None:
    (fx, fy, cx, cy), (height, width) = pinhole, depth.shape
    for x, y, z, radius in spheres:
        radius += MARGIN
        near, far = max(z - radius, 0.01), z + radius
        left, right = min((x - radius) / near, (x - radius) / far), max((x + radius) / near, (x + radius) / far)
        top, bottom = min((y - radius) / near, (y - radius) / far), max((y + radius) / near, (y + radius) / far)
        for row in range(max(int(top * fy + cy), 0), min(int(bottom * fy + cy) + 2, height) if far > near else 0):
            for column in range(max(int(left * fx + cx), 0), min(int(right * fx + cx) + 2, width)):
                d = depth[row, column]
                squared = ((column - cx) / fx * d - x) ** 2 + ((row - cy) / fy * d - y) ** 2 + (d - z) ** 2
                own[row, column] |= (d > 0) & (squared < radius * radius)


@fast_kernel
def _mark_boxes(depth: Array, pinhole: Array, boxes: Array, pose: Array, own: Array) -> None:
    (fx, fy, cx, cy), margin = pinhole, f32(MARGIN / 2)
    for box in range(len(boxes)):
        for row in range(depth.shape[0]):
            for column in range(depth.shape[1]):
                x, y, d = (f32(column) - cx) / fx, (f32(row) - cy) / fy, depth[row, column]
                inside = d > 0
                for axis in range(3):
                    along = (pose[axis, 0] * x + pose[axis, 1] * y + pose[axis, 2]) * d + pose[axis, 3]
                    inside &= (along > boxes[box, 0, axis] - margin) & (along < boxes[box, 1, axis] + margin)
                own[row, column] |= inside
