"""Poses, actions and images as goal networks take and give them."""

import cv2
import numpy as np

from graspd.geometry import Array, unit
from graspd.values.actions import ACTIONS, COLORS, Action

DIAMETER = 4.0  # Metres, as in the paper.
ROLES, VERBS = 4, 4
TRANSLATION, ROTATION, WHOLE, CUBE = 3, 5, 8, 10
"""How many values a network gives, which says what they are."""


def encode_pose(pose: Array) -> Array:
    """The paper's: x, y and z, then the axis, sine and cosine of the rotation, each from 0 to 1."""
    turn = cv2.Rodrigues(pose[:3, :3].astype(float))[0].ravel()
    # A hand that points down has turned by about π, where the axis could be either way. This one is steady.
    side = np.copysign(1, turn[0])
    angle = side * np.linalg.norm(turn)
    values = [*pose[:3, 3] / DIAMETER, *side * unit(turn) / 2, np.sin(angle) / 2, np.cos(angle) / 2]
    return np.array(np.add(values, 0.5), np.float32)


def decode_translation(values: Array) -> Array:
    position: Array = (values.astype(float) - 0.5) * DIAMETER
    return position


def decode_rotation(values: Array) -> Array:
    *axis, sin, cos = values.astype(float) - 0.5
    return np.array(cv2.Rodrigues(unit(np.array(axis)) * np.arctan2(sin, cos))[0])


def decode_cube_rotation(values: Array, pose: Array) -> Array:
    """graspd's own, which has no seam between a cube's equivalent grasps: the closing axis's yaw as four times its
    angle, which pair of faces as twice it, which way the hand leans, and how much of its present tilt it keeps."""
    cos4, sin4, cos2, sin2, lean_x, lean_y, kept = values.astype(float)
    yaw = np.arctan2(sin4, cos4) / 4
    yaw += np.pi / 2 * (np.cos(2 * yaw) * cos2 + np.sin(2 * yaw) * sin2 < 0)
    closing = np.array([np.cos(yaw), np.sin(yaw), 0])
    closing *= np.copysign(1, closing @ pose[:3, 1])
    across = np.array([-closing[1], closing[0], 0])
    sine = np.clip(lean_x * across[0] + lean_y * across[1] + kept * tilt_of(pose), -0.9, 0.9)
    approach = sine * across + (0, 0, -np.sqrt(1 - sine**2))
    return np.column_stack([np.cross(closing, approach), closing, approach])


def tilt_of(pose: Array) -> float:
    """The sine of the approach's lean to the left of the closing axis."""
    return float(pose[1, 2] * pose[0, 1] - pose[0, 2] * pose[1, 1])


def nearest_twin(rotation: Array, closing: Array | tuple[int, int, int]) -> Array:
    return rotation if rotation[:3, 1] @ closing >= 0 else rotation @ np.diag([-1, -1, 1, 1][: len(rotation)])


def vectors_of(pose: Array, action: Action) -> dict[str, Array]:
    """`vector` is the paper's input. The others say the same in the terms of graspd's own network."""
    named = [action.block, *action.onto]
    roles = [named.index(color) if color in named else ROLES - 1 for color in COLORS]
    verb = len(action.onto) if action.block else VERBS - 1
    x, y = pose[:2, 1]
    vectors = {
        "vector": np.append(encode_pose(nearest_twin(pose, (0, -1, 0))), np.eye(len(ACTIONS))[ACTIONS.index(action)]),
        "hand": np.array([*pose[:3, 3], x * x - y * y, 2 * x * y]),
        "roles": np.hstack([np.eye(ROLES)[roles], np.eye(VERBS)[[verb] * len(COLORS)]]),
    }
    return {name: values.astype(np.float32) for name, values in vectors.items()}


def shrink(color: Array, size: tuple[int, ...]) -> Array:
    """3×H×W uint8."""
    return cv2.resize(color, (size[1], size[0]), interpolation=cv2.INTER_AREA).transpose(2, 0, 1)
