"""A caller's target mask, against the objects that were detected."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graspd.geometry import Array
from graspd_models.scene.plane_fitting import heights_above
from graspd_models.scene.planes import Plane
from graspd_models.scene.scan import Labelled, Scan

AGREEMENT = 0.8  # A mask and detected objects agree when each holds this share of the other.
ABOVE_TABLE = 0.004


def standing_part(mask: Array, scan: Scan, planes: Sequence[Plane], labels: Array) -> Array:
    """The pixels under a mask that have a depth, and are on an object or off every support."""
    pixels = np.flatnonzero(mask & (scan.depth > 0))
    points, standing = scan.optical(pixels), np.zeros(mask.shape, bool)
    is_off = [np.abs(heights_above(plane.camera_from_table, points)) > ABOVE_TABLE for plane in planes]
    standing.flat[pixels] = np.all(is_off, axis=0) | (labels.take(pixels) != 0)
    return standing


def follow_mask(view: Labelled, planes: Sequence[Plane], target: Array, taken: Array) -> tuple[Array, Array]:
    """The labels, redrawn if they disagree with a target mask, since the caller knows better; and the mask's part
    that is an object. No new label is one of those `taken` elsewhere in the frame."""
    labels, mask = view.labels, standing_part(target, view.scan, planes, view.labels)
    overlap = Overlap.of(labels, mask)
    if not mask.any() or overlap.agreeing():
        return labels, mask & (labels != 0)
    # The mask becomes the object that it mostly covers, and the rest of that an obstacle.
    taken = np.union1d(taken, overlap.labels)
    spare = int(np.setdiff1d(np.arange(len(taken) + 1), taken)[0])
    label = int(overlap.labels[1:][overlap.masked[1:].argmax()]) if overlap.masked[1:].any() else spare
    return np.where(mask, label, np.where(labels == label, spare, labels)).astype(np.int32), mask


class Overlap(NamedTuple):
    """The background comes first in each array."""

    labels: Array
    sizes: Array
    masked: Array

    @classmethod
    def of(cls, labels: Array, mask: Array) -> Overlap:
        ids, sizes = np.unique(np.append(labels[labels != 0], 0), return_counts=True)
        return cls(ids, sizes, np.bincount(np.searchsorted(ids, labels[mask]), minlength=len(ids)))

    def agreeing(self) -> list[int]:
        """The objects that lie within the mask, if together they fill it."""
        inside = (self.labels != 0) & (self.masked >= AGREEMENT * self.sizes)
        return self.labels[inside].tolist() if self.masked[inside].sum() >= AGREEMENT * self.masked.sum() else []
