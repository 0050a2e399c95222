"""From a caller's `target` to the labels that may be grasped."""

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array
from graspd.values.frame import Frame
from graspd_models.scene.scan import Scan, expand_labels, reduce_labels

AGREEMENT = 0.8  # A mask and detected objects agree when each holds this share of the other.
ABOVE_TABLE = 0.004
NOTHING_THERE = "no object was found at the target"


def choose_targets(
    labels: Array, scan: Scan, frame: Frame, target: Array | tuple[int, int] | int | None
) -> tuple[Array, list[int], str]:
    """The labels, perhaps redrawn to follow a mask; those among them that are the target; and why, if none is."""
    if target is None:
        return labels, [], ""
    if isinstance(target, np.ndarray):
        frame.check_aligned(target, "target")
        if not target.any():
            return labels, [], "the target mask is empty"
        measured = reduce_labels(target, frame) > 0
        if not measured.any():
            return labels, [], "the target has no depth readings"
        mask = measured & (scan.points[..., 2] > ABOVE_TABLE)
        if not mask.any():
            return labels, [], f"{NOTHING_THERE}: it lies within {1000 * ABOVE_TABLE:g} mm of the table"
        return *_follow_mask(labels, mask), ""
    if isinstance(target, tuple):
        (column, row), (height, width) = target, frame.depth.shape
        if column >= width or row >= height:
            raise InvalidInput(f"target: the pixel (column {column}, row {row}) is outside the {width}×{height} image")
        target = int(expand_labels(labels, scan, frame)[row, column])
    return (labels, [target], "") if target and (labels == target).any() else (labels, [], NOTHING_THERE)


def _follow_mask(labels: Array, mask: Array) -> tuple[Array, list[int]]:
    ids, index, sizes = np.unique(np.append(labels, 0), return_inverse=True, return_counts=True)
    masked = np.bincount(index[:-1][mask.ravel()], minlength=len(ids))
    masked[0] = 0
    inside = masked >= AGREEMENT * sizes
    if masked[inside].sum() >= AGREEMENT * np.count_nonzero(mask):
        return labels, ids[inside].tolist()
    # The caller knows better: the mask becomes the object that it mostly covers, and the rest of that an obstacle.
    spare = int(np.setdiff1d(np.arange(len(ids) + 1), ids)[0])
    label = int(ids[masked.argmax()]) or spare
    return np.where(mask, label, np.where(labels == label, spare, labels)).astype(np.int32), [label]
