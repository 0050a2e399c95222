"""The points that the page draws, and which object a click among them is on."""

from dataclasses import dataclass

import numpy as np

from graspd.geometry import Array, transform
from graspd.values.frame import Frame
from graspd.values.plan import Plan
from graspd_models.scene.reduction import stride_for
from graspd_models.scene.scan import MAX_RANGE
from graspd_tools.pictures import colors_of, draw_masks

CLICK_ANGLE = 0.008  # Radians about a click's ray.
CLICK_RADIUS = 0.005  # Metres about it at the least, or a click from close by would pass between a shape's points.
PALENESS = 0.45  # Of predicted points, so that they are told from measured ones.


@dataclass(frozen=True, eq=False)
class Cloud:
    points: Array
    """N×3, in the frame that results are in."""
    ids: Array
    """Each point's object, or 0."""
    colors: Array

    def __add__(self, other: Cloud) -> Cloud:
        return Cloud(
            np.concatenate([self.points, other.points]),
            np.concatenate([self.ids, other.ids]),
            np.concatenate([self.colors, other.colors]),
        )

    @property
    def objects(self) -> dict[int, Array]:
        """The points of each, by its id."""
        return {int(each): self.points[self.ids == each] for each in np.unique(self.ids) if each}

    def object_along(self, origin: Array, direction: Array) -> int | None:
        """The id of the first thing that a ray meets, if that is an object."""
        offsets = self.points - origin
        along = offsets @ direction
        aside = np.linalg.norm(np.cross(offsets, direction), axis=1)
        hits = np.flatnonzero((along > 0) & (aside < np.maximum(CLICK_ANGLE * along, CLICK_RADIUS)))
        if not len(hits):
            return None
        return int(self.ids[hits[along[hits].argmin()]]) or None


NO_POINTS = Cloud(np.zeros((0, 3)), np.zeros(0, int), np.zeros((0, 3), np.uint8))


def measured(frame: Frame, plan: Plan | None, tinted: bool = True) -> Cloud:
    """At the planner's resolution. With no plan, no point is an object's."""
    labels = np.zeros(frame.depth.shape, int) if plan is None or plan.labels is None else plan.labels
    stride = stride_for(frame.depth.shape)
    grid = np.s_[::stride, ::stride]
    read = (frame.depth[grid] > 0) & (frame.depth[grid] < MAX_RANGE)
    if not read.any():
        return NO_POINTS
    points = frame.intrinsics.back_project(frame.depth * (plan.depth_scale if plan else 1))[grid][read]
    colors = draw_masks(frame, labels * tinted)[grid][read]
    return Cloud(transform(frame.result_from_camera, points), labels[grid][read], colors)


def predicted(plan: Plan | None) -> Cloud:
    if plan is None or not plan.shapes:
        return NO_POINTS
    ids = np.repeat(list(plan.shapes), [len(shape) for shape in plan.shapes.values()])
    return Cloud(np.concatenate(list(plan.shapes.values())), ids, paler(colors_of(ids)))


def paler(colors: Array) -> Array:
    pale: Array = (colors + PALENESS * (255 - colors)).astype(np.uint8)
    return pale


def spacing_of(frame: Frame) -> float:
    """Metres between neighbours among the measured points, at their usual distance."""
    readings = frame.depth[::4, ::4]
    distance = np.median(readings[readings > 0]) if readings.any() else 1.0
    return float(distance * stride_for(frame.depth.shape) / frame.intrinsics.fx)
