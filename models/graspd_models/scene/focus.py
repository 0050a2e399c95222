"""A second, closer look at the workspace or a container, where the first had too few pixels for small parts."""

from dataclasses import replace
from itertools import count

import cv2
import numpy as np

from graspd.geometry import Array, invert, transform
from graspd.values.containers import Container
from graspd.values.frame import Frame
from graspd.values.kinds import Kind
from graspd.values.labels import MAX_OBJECTS
from graspd_models.scene.attachment import border_of
from graspd_models.scene.plane_fitting import noise_at
from graspd_models.scene.reduction import Window, stride_for
from graspd_models.scene.scan import Detected
from graspd_models.scene.survey import Survey

FINE_ENOUGH = 0.003  # Metres that a working pixel covers. Below it a closer look shows no more that can be grasped.
MARGIN = 0.12  # Of the window's longer side, for the detector to see walls by.
TALLEST_BUMP = 0.15  # Metres. Taller things show well enough from afar.
MIN_SIDE = 96  # Of the closer look, in its own pixels.


def corners_of(box: Container) -> Array:
    (x, y, z), signs = box.size, (-0.5, 0.5)
    return transform(box.pose, np.array([(a * x, b * y, c * z) for a in signs for b in signs for c in (0, 1)]))


def workspace_corners(workspace: Array, frame: Frame) -> Array:
    corners = np.array([(x, y, z) for x in workspace[:, 0] for y in workspace[:, 1] for z in workspace[:, 2]])
    return transform(invert(frame.result_from_camera), corners)


def corners_of_bumps(whole: Survey) -> Array | None:
    """Around the largest patch of the main support that is not quite bare, as a small bin far off is not."""
    if not whole.planes:
        return None
    scan = whole.scan.in_frame(whole.planes[0].camera_from_table)
    heights = scan.points[..., 2]
    is_near = (scan.depth > 0) & (heights > -0.01)
    is_bump = is_near & ((heights > noise_at(scan.depth) / 2) | (scan.kinds == Kind.CONTAINER.value))
    count, patches = cv2.connectedComponents(cv2.dilate(is_bump.view(np.uint8), np.ones((9, 9), np.uint8)))
    bulks = np.bincount(patches[is_bump], np.square(heights[is_bump]), count)
    bulks[patches[is_bump & (heights > TALLEST_BUMP) & ~scan.unsensed]] = 0
    return scan.optical(np.flatnonzero(is_bump & (patches == bulks.argmax()))) if bulks.any() else None


def window_on(corners: Array, frame: Frame) -> Window | None:
    """Around some points in the optical frame; None unless it would show more than the whole frame does."""
    whole, size = Window.whole(frame).stride, np.array(frame.depth.shape[::-1])
    distance = corners[:, 2].mean()
    if corners[:, 2].min() <= 0 or whole * distance / frame.intrinsics.fx <= FINE_ENOUGH:
        return None
    pixels = frame.intrinsics.project(corners)
    low, high = pixels.min(0), pixels.max(0)
    if (low >= size).any() or (high < 0).any():
        return None
    margin = np.maximum(MARGIN * (high - low).max(), (MIN_SIDE - (high - low)) / 2)
    # On the whole scan's own pixels, so that the two meet exactly.
    low, high = ((edge.clip(0, size) // whole).astype(int) * whole for edge in (low - margin, high + margin))
    (left, top), (width, height) = low.tolist(), (high - low).tolist()
    if min(width, height) < MIN_SIDE / 2 or (stride := stride_for((height, width))) >= whole:
        return None
    return Window(top, left, height, width, stride)


def under(window: Window, image: Array, whole: Window) -> Array:
    """An image of the whole scan's pixels, at those of the closer look."""
    rows, columns = (
        (first + np.arange(length // window.stride) * window.stride + window.stride // 2) // whole.stride
        for first, length in ((window.top, window.height), (window.left, window.width))
    )
    return image[np.ix_(rows, columns)]


def covered_by(window: Window, whole: Window) -> tuple[slice, slice]:
    """The whole scan's pixels that the closer look replaces."""
    top, left, height, width = (each // whole.stride for each in window[:4])
    return np.s_[top : top + height, left : left + width]


def with_context(close: Detected, kinds: Array) -> Detected:
    """A hand is known by its arm, and a beam's end by the rest of it, which only the whole picture shows."""
    is_limb = (kinds == Kind.PERSON.value) & (close.scan.kinds != Kind.SUPPORT.value)
    on_limbs = np.bincount(close.labels[is_limb], minlength=close.labels.max() + 1)
    is_limb |= (close.labels > 0) & (on_limbs > 0.2 * np.bincount(close.labels.ravel()))[close.labels]
    fixtures = cv2.connectedComponents(np.isin(kinds, (Kind.FIXED, Kind.CONTAINER)).view(np.uint8))[1]
    goes_on = np.isin(fixtures, border_of(fixtures)) & (fixtures > 0)
    on_fixtures = np.bincount(close.labels[goes_on], minlength=close.labels.max() + 1)
    is_fixed = (close.labels > 0) & (on_fixtures > 0.5 * np.bincount(close.labels.ravel()))[close.labels]
    new_kinds = np.where(is_limb, np.uint8(Kind.PERSON), np.where(is_fixed, np.uint8(Kind.FIXED), close.scan.kinds))
    scan, gone = replace(close.scan, kinds=new_kinds), is_limb | is_fixed
    labels = np.unique(np.where(gone, 0, close.labels), return_inverse=True)[1] if gone.any() else close.labels
    return Detected(scan, labels.astype(np.int32).reshape(close.labels.shape), close.up)


def shared_labels(close: Array, coarse: Array, taken: set[int]) -> dict[int, int]:
    """For each label of the closer look: that of the object in the whole scan that it is, or else an unused one.

    Args:
        coarse: The whole scan's labels, at the closer look's pixels.
        taken: All of the whole scan's labels.
    """
    unused, shared = (label for label in count(1) if label not in taken), dict[int, int]()
    names, sizes = np.unique(close[close != 0], return_counts=True)
    for label in names[np.argsort(-sizes, kind="stable")].tolist():
        mask = close == label
        others, counts = np.unique(coarse[mask], return_counts=True)
        other = int(others[counts.argmax()])
        if other and other not in shared.values():
            shared[label] = other
        elif label in border_of(close):
            continue  # Only the whole picture can say what it is part of, and that showed nothing loose.
        elif len(taken | set(shared.values())) <= MAX_OBJECTS:
            shared[label] = next(unused)
    return shared
