"""From a caller's `target` to the labels that may be grasped."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array
from graspd.values.containers import Container
from graspd.values.kinds import Kind
from graspd.values.reasons import Reason
from graspd_models.scene.masks import ABOVE_TABLE, Overlap, standing_part
from graspd_models.scene.percept import Percept
from graspd_models.scene.reduction import reduce_labels
from graspd_models.scene.scene import Scene
from graspd_models.scene.specks import ONLY_SPECKS, substantial_labels
from graspd_models.scene.status import labels_in

NOTHING_THERE = "no object was found at the target"


class Targets(NamedTuple):
    labels: Sequence[int] = ()
    """Empty for any object."""
    missing: str = ""
    """Why nothing may be grasped, if that is so."""
    reason_code: Reason = Reason.NO_TARGET


def with_label(percept: Percept, label: int) -> Targets:
    is_there = label and any((look.survey.labels == label).any() for look in percept.looks)
    return Targets([label]) if is_there else Targets(missing=NOTHING_THERE)


def at_pixel(percept: Percept, column: int, row: int) -> Targets:
    height, width = percept.frame.depth.shape
    if column >= width or row >= height:
        raise InvalidInput(f"target: the pixel (column {column}, row {row}) is outside the {width}×{height} image")
    if label := int(percept.labels[row, column]):
        return Targets([label])
    kinds, stride = percept.whole.survey.scan.kinds, percept.whole.window.stride
    if kinds[min(row // stride, len(kinds) - 1), min(column // stride, kinds.shape[1] - 1)] == Kind.PERSON:
        return Targets(missing="the target may be part of a person", reason_code=Reason.ATTACHED)
    return Targets(missing=NOTHING_THERE)


def under_mask(percept: Percept, target: Array) -> Targets:
    """The percept's labels must have been through `follow_mask`."""
    if not target.any():
        return Targets(missing="the target mask is empty")
    pixels = np.count_nonzero(target)
    window, _, survey = next(look for look in percept.looks if np.count_nonzero(look.window.of(target)) == pixels)
    measured = reduce_labels(target, percept.frame, window) > 0
    if not measured.any():
        return Targets(missing="the target has no depth readings")
    mask = standing_part(measured, survey.scan, survey.planes, survey.labels)
    if labels := mask.any() and Overlap.of(survey.labels, mask).agreeing():
        return Targets(labels)
    return Targets(missing=f"{NOTHING_THERE}: it lies within {1000 * ABOVE_TABLE:g} mm of the table")


def within_container(targets: Targets, scene: Scene, container: Container | None) -> Targets:
    if container is None or targets.missing:
        return targets
    inside = labels_in(container, scene)
    if not targets.labels:
        why_none = ONLY_SPECKS if inside else "no objects were found in the container"
        inside = sorted(substantial_labels(scene.views).intersection(inside))
        return Targets(inside) if inside else Targets((), why_none, Reason.NO_OBJECTS)
    inside = [label for label in targets.labels if label in inside]
    return Targets(inside) if inside else Targets(missing="the target is not in the container")
