"""From a caller's `target` to the labels that may be grasped."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array
from graspd.values.frame import Frame
from graspd.values.reasons import Reason
from graspd_models.scene.percept import Percept
from graspd_models.scene.scan import Scan, expand_labels, reduce_labels

AGREEMENT = 0.8  # A mask and detected objects agree when each holds this share of the other.
ABOVE_TABLE = 0.004
NOTHING_THERE = "no object was found at the target"


class Targets(NamedTuple):
    labels: Sequence[int] = ()
    """Empty for any object."""
    missing: str = ""
    """Why nothing may be grasped, if that is so."""
    reason_code: Reason = Reason.NO_TARGET


def with_label(percept: Percept, label: int) -> Targets:
    return Targets([label]) if label and (percept.labels == label).any() else Targets(missing=NOTHING_THERE)


def at_pixel(percept: Percept, column: int, row: int) -> Targets:
    height, width = percept.frame.depth.shape
    if column >= width or row >= height:
        raise InvalidInput(f"target: the pixel (column {column}, row {row}) is outside the {width}×{height} image")
    return with_label(percept, int(expand_labels(percept.labels, percept.as_measured, percept.frame)[row, column]))


def under_mask(percept: Percept, target: Array) -> Targets:
    """The percept's labels must have been through `follow_mask`."""
    mask, missing = _standing_part(target, percept.as_measured, percept.frame)
    return Targets(missing=missing) if missing else Targets(_Overlap.of(percept.labels, mask).agreeing())


def follow_mask(labels: Array, scan: Scan, frame: Frame, target: Array) -> Array:
    """The labels, redrawn if they disagree with a target mask: the caller knows better."""
    mask, missing = _standing_part(target, scan, frame)
    overlap = _Overlap.of(labels, mask)
    if missing or overlap.agreeing():
        return labels
    # The mask becomes the object that it mostly covers, and the rest of that an obstacle.
    spare = int(np.setdiff1d(np.arange(len(overlap.labels) + 1), overlap.labels)[0])
    label = int(overlap.labels[1:][overlap.masked[1:].argmax()]) if overlap.masked[1:].any() else spare
    return np.where(mask, label, np.where(labels == label, spare, labels)).astype(np.int32)


def _standing_part(target: Array, scan: Scan, frame: Frame) -> tuple[Array, str]:
    """The scan's pixels under a mask that are above the table; and why, if there are none."""
    frame.check_aligned(target, "target")
    measured = reduce_labels(target, frame) > 0
    mask = measured & (scan.points[..., 2] > ABOVE_TABLE)
    if not target.any():
        return mask, "the target mask is empty"
    if not measured.any():
        return mask, "the target has no depth readings"
    return mask, "" if mask.any() else f"{NOTHING_THERE}: it lies within {1000 * ABOVE_TABLE:g} mm of the table"


class _Overlap(NamedTuple):
    """The background comes first in each array."""

    labels: Array
    sizes: Array
    masked: Array

    @classmethod
    def of(cls, labels: Array, mask: Array) -> "_Overlap":
        ids, sizes = np.unique(np.append(labels[labels != 0], 0), return_counts=True)
        return cls(ids, sizes, np.bincount(np.searchsorted(ids, labels[mask]), minlength=len(ids)))

    def agreeing(self) -> list[int]:
        """The objects that lie within the mask, if together they fill it."""
        inside = (self.labels != 0) & (self.masked >= AGREEMENT * self.sizes)
        return self.labels[inside].tolist() if self.masked[inside].sum() >= AGREEMENT * self.masked.sum() else []
