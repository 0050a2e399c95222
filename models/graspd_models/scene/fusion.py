"""Several views of one still scene, as one: the same table frame, and one label and one shape for each object."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, count, permutations
from typing import NamedTuple

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array, evenly, invert, transform
from graspd.values.containers import MAX_CONTAINERS, Container
from graspd.values.labels import MAX_OBJECTS
from graspd_models.scene.containers import overlap
from graspd_models.scene.scan import Labelled
from graspd_models.scene.scene import Enclosure, Floor, Scene

SAMPLES, SHAPE_SAMPLES = 48, 400
SAME_OBJECT, NO_MATCH = 0.008, 0.025  # Metres from measured points to a predicted shape: on average, and at most.
SPARSENESS = 0.04  # Of a shape's diagonal: from a point on its hidden side to the nearest of its samples.
SAME_FLOOR = 0.015
FLOATING, MAX_FLOATING_SHARE = 0.015, 0.3


class _Object(NamedTuple):
    """As one view showed it."""

    measured: Array
    shape: Array
    bounds: Array

    @classmethod
    def of(cls, views: Sequence[Labelled], label: int, cloud: Array) -> _Object:
        view = max(views, key=lambda each: np.count_nonzero(each.labels == label))
        pixels = np.flatnonzero((view.labels == label) & (view.scan.depth > 0))
        shape = evenly(cloud, SHAPE_SAMPLES)
        return cls(
            view.scan.points.reshape(-1, 3)[evenly(pixels, SAMPLES)], shape, np.array([shape.min(0), shape.max(0)])
        )


def fuse(scenes: Sequence[Scene], first_is_given: bool, first_labels: Sequence[Array]) -> Scene:
    """Scenes of one frame each, in the first one's table frame and with its labels. Other objects get unused ones.

    Args:
        first_is_given: The caller drew the first view's masks, so no later detection may enlarge one.
        first_labels: Its label images, with the glass and black things that have an id and no shape.
    """
    first = scenes[0]
    if len(scenes) == 1:
        return first
    others = [_in_frame_of(first, each) for each in scenes[1:]]
    _check_agreement([(index, view) for index, each in enumerate((first, *others)) for view in each.views])
    views, taken = list(first.views), np.unique(np.concatenate([np.unique(labels) for labels in first_labels]))
    floors, enclosures = list(first.floors), list(first.enclosures)
    unused = (label for label in count(1) if label not in taken)
    objects = {label: _Object.of(views, label, cloud) for label, cloud in first.shapes.items()}
    clouds = {label: [_with_doubts(first, label)] for label in first.shapes}
    for each in others:
        (view,) = each.views
        known, labels = dict(objects), np.zeros_like(view.labels)
        bounds = np.array([other.bounds for other in known.values()]).reshape(-1, 2, 3)
        for own, cloud in each.shapes.items():
            seen, mask = _Object.of([view], own, cloud), view.labels == own
            overlapping = ((bounds[:, 0] < seen.bounds[1]) & (bounds[:, 1] > seen.bounds[0])).all(1)
            near = list(compress(known, overlapping))
            within = {label: _gap(seen.measured, known[label].shape) for label in near}
            covered = [label for label in near if _gap(known[label].measured, seen.shape) < SAME_OBJECT]
            label = covered[0] if covered else min(within, key=within.__getitem__, default=0)
            outgrown = first_is_given and label in first.shapes and within[label] > SAME_OBJECT
            if len(covered) > 1 or (covered and outgrown):
                labels[mask] = _share_out(view.scan.points[mask], {label: known[label] for label in covered})
                continue
            if not covered and within.get(label, NO_MATCH) > SAME_OBJECT:
                if len(objects) >= MAX_OBJECTS:
                    continue
                label = next(unused)
                objects[label] = seen
                _put_on_floor(label, own, each, floors)
            clouds.setdefault(label, []).append(_with_doubts(each, own))
            labels[mask] = label
        views.append(Labelled(view.scan, labels))
        enclosures += each.enclosures
    fused = {label: _one_shape(guesses, views) for label, guesses in clouds.items()}
    shapes = {label: points[:, :3].copy() for label, points in fused.items()}
    doubts = {label: points[:, 3] for label, points in fused.items()}
    return Scene(views, shapes, first.result_from_table, floors, _best_seen(enclosures), doubts)


def _with_doubts(scene: Scene, label: int) -> Array:
    return np.column_stack([scene.shapes[label], scene.doubts_of(label)])


def _in_frame_of(first: Scene, other: Scene) -> Scene:
    """Its main support becomes the last of its floors."""
    floors = [*other.floors, Floor(np.eye(4), list(other.shapes))]
    return replace(other, floors=floors).in_frame(invert(other.result_from_table) @ first.result_from_table)


def _put_on_floor(label: int, own: int, scene: Scene, floors: list[Floor]) -> None:
    """Add to `floors` the one under an object that only `scene` shows, unless that is the main support."""
    pose, middle = next(each.table_from_floor for each in scene.floors if own in each.labels), scene.shapes[own].mean(0)
    if abs(transform(invert(pose), middle)[2] - middle[2]) > SAME_FLOOR:
        floors.append(Floor(pose, [label]))


def _best_seen(enclosures: list[Enclosure]) -> list[Enclosure]:
    """Each container once, from the view that found most of its walls."""
    kept: list[Enclosure] = []
    for each in sorted(enclosures, key=lambda each: -len(each.walls)):
        box = Container(each.table_from_box, each.size)
        if not any(overlap(box, Container(other.table_from_box, other.size)) for other in kept):
            kept.append(each)
    return kept[:MAX_CONTAINERS]


def _check_agreement(views: list[tuple[int, Labelled]]) -> None:
    """A wrong camera pose would put a phantom copy of every object in the scene. Each view has its frame's number."""
    for (index, (scan, labels)), (other, (witness, _)) in permutations(views, 2):
        points = scan.points[(labels != 0) & (scan.depth > 0)][::4]
        if (
            index != other
            and len(points)
            and (share := witness.sees_past(points, FLOATING).mean()) > MAX_FLOATING_SHARE
        ):
            raise InvalidInput(
                f"views: {share:.0%} of the objects' surface in view {index} is in space that view {other} saw to be "
                "empty; check each world_from_camera, and that nothing moved"
            )


def _distances(points: Array, shape: Array) -> Array:
    squared = np.square(shape).sum(1) - 2 * points @ shape.T
    distances: Array = np.sqrt(np.abs(squared.min(1) + np.square(points).sum(1)))
    return distances


def _gap(points: Array, shape: Array) -> float:
    """Less what comes of a large shape's points being further apart, so that one limit serves every size."""
    sparseness = max(SPARSENESS * float(np.linalg.norm(np.ptp(shape, axis=0))) - SAME_OBJECT / 2, 0)
    return float((_distances(points, shape) - sparseness).clip(0, NO_MATCH).mean())


def _share_out(points: Array, objects: dict[int, _Object]) -> Array:
    """For a mask that merges objects: each point's label, or 0 where it is on none of them."""
    distances = np.array([_distances(points, each.shape) for each in objects.values()])
    return np.where(distances.min(0) < 2 * SAME_OBJECT, np.array(list(objects))[distances.argmin(0)], 0)


def _one_shape(clouds: list[Array], views: list[Labelled]) -> Array:
    """Each view's guess at its hidden side, less whatever another view saw to be empty."""
    points = np.concatenate(clouds)
    kept = points[~np.any([scan.sees_past(points[:, :3], slack=0.001) for scan, _ in views], axis=0)]
    return evenly(kept if len(kept) else points, len(clouds[0]))
