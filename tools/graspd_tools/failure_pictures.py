"""Pictures of a grasp that failed: what the planner saw, and what was really there."""

import cv2
import numpy as np

from graspd.geometry import Array, invert, transform, unit
from graspd.values.frame import Frame
from graspd_tools.pictures import BEST, HEIGHT, OTHER, caption, colors_of

Hand = tuple[Array, list[Array]]
"""A grasp's pose, and the corners of each convex part in the grasp frame, fingers first."""

DEPTH_SPAN = 0.12  # Metres either side of the grasp, that the colours cover.
CLOSE_UP_FIELD = 0.6  # Radians, about the grasp.


def draw_failure(
    text: str,
    frame: Frame,
    hand: Hand | None = None,
    truth: tuple[Frame, Array] | None = None,
    click: tuple[int, int] | None = None,
) -> Array:
    """RGB: the open hand on the colour image, on the depth, and on `truth`, which is a view of the true objects and
    their labels."""
    depth = _draw_depth(frame, hand)
    color = depth.copy() if frame.color is None else frame.color.copy()
    for image in (color, depth):
        if click:
            cv2.drawMarker(image, click, OTHER, cv2.MARKER_CROSS, 24, 3)
        _draw_hand(image, frame, hand)
    panels = [_panel(color, text), _panel(_around(depth, frame, hand), "measured depth; black has no reading")]
    if truth:
        solids = _draw_solids(*truth)
        _draw_hand(solids, truth[0], hand)
        panels.append(_panel(_around(solids, truth[0], hand), "the true objects, from the side"))
    return np.hstack(panels)


def _tcp_seen(frame: Frame, hand: Hand) -> Array:
    return transform(invert(frame.result_from_camera), hand[0][:3, 3])


def _draw_depth(frame: Frame, hand: Hand | None) -> Array:
    valid = frame.depth > 0
    middle = _tcp_seen(frame, hand)[2] if hand else np.median(frame.depth)
    nearness = np.interp(frame.depth, (middle - DEPTH_SPAN, middle + DEPTH_SPAN), (255, 0)).astype(np.uint8)
    image: Array = cv2.applyColorMap(nearness, cv2.COLORMAP_PLASMA)[..., ::-1] * valid[..., None]
    return np.ascontiguousarray(image)


def _draw_solids(frame: Frame, labels: Array) -> Array:
    down, across = np.gradient(frame.intrinsics.back_project(frame.depth), axis=(0, 1))
    shade = 0.35 + 0.65 * np.abs(unit(np.cross(down, across))[..., 2:])
    return np.where(labels[..., None] > 0, colors_of(labels) * shade, 255).astype(np.uint8)


def _draw_hand(image: Array, frame: Frame, hand: Hand | None) -> None:
    """The outline of each part, with the fingers bolder."""
    if hand is None:
        return
    pose, parts = hand
    camera_from_grasp = invert(frame.result_from_camera) @ pose
    for number, corners in enumerate(parts):
        points = transform(camera_from_grasp, corners)
        if (points[:, 2] > 0.01).all():
            outline = cv2.convexHull(np.rint(frame.intrinsics.project(points)).astype(np.int32))
            cv2.polylines(image, [outline], True, BEST, 2 if number < 2 else 1, cv2.LINE_AA)


def _around(image: Array, frame: Frame, hand: Hand | None) -> Array:
    if hand is None or (tcp := _tcp_seen(frame, hand))[2] <= 0:
        return image
    side = min(round(CLOSE_UP_FIELD * frame.intrinsics.fx), *image.shape[:2])
    corner = frame.intrinsics.project(tcp[None])[0] - side / 2
    left, top = corner.clip(0, np.subtract(image.shape[1::-1], side)).astype(int)
    return image[top : top + side, left : left + side]


def _panel(image: Array, text: str) -> Array:
    panel = cv2.resize(image, (round(image.shape[1] * HEIGHT / image.shape[0]), HEIGHT), interpolation=cv2.INTER_AREA)
    caption(panel, text)
    return panel
