"""From what the detector says of each pixel to the supports, containers and loose objects of one scan."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from graspd.geometry import Array, unit
from graspd.values.kinds import Kind
from graspd_models.scene.attachment import confirm_own_hand, detach
from graspd_models.scene.containers import Bin, find_bins
from graspd_models.scene.plane_fitting import table_frame
from graspd_models.scene.planes import STEEPEST, Plane, find_planes
from graspd_models.scene.scan import Detected, Labelled, Scan
from graspd_models.scene.supports import Support, assign_supports
from graspd_models.scene.things import Things

AGREES = np.cos(np.radians(15))  # The detector's "up" is this close to the truth.
MOSTLY_UNSENSED = 0.8
type Redraw = Callable[[Labelled, list[Plane]], tuple[Array, Array]]
"""From a view to the labels that a caller would give it, and the mask of the pixels that the caller vouches for."""


@dataclass(frozen=True, eq=False)
class Survey:
    """All poses are in the optical frame."""

    measured: Array
    """The scan's depth before its repair."""
    scan: Scan
    """Its table frame is the first support's."""
    labels: Array
    """Of the loose objects, glass among them."""
    up: Array
    """As the detector judged it."""
    planes: list[Plane]
    steep_planes: list[Plane]
    """What looked like supports, but cannot be if the frame's pose is right."""
    supports: list[Support]
    bins: list[Bin]
    has_attached: bool
    """Something that looked loose was ruled out."""

    def relabelled(self, shared: dict[int, int]) -> Survey:
        """Without the objects that have no new label."""
        table = np.zeros(self.labels.max() + 1, np.int32)
        table[list(shared)] = list(shared.values())
        supports = [
            each._replace(labels=[shared[old] for old in each.labels if old in shared]) for each in self.supports
        ]
        return replace(self, labels=table[self.labels], supports=supports)

    @cached_property
    def graspable(self) -> Labelled:
        """What the depth does not show is no part of an object's surface, and much of it rules the object out."""
        labels, unsensed = self.labels, self.labels[self.scan.unsensed]
        names, counts = np.unique(unsensed[unsensed != 0], return_counts=True)
        if not len(names):
            return Labelled(self.scan, labels)
        sizes = np.array([np.count_nonzero(labels == name) for name in names])
        gone = self.scan.unsensed | np.isin(labels, names[counts > MOSTLY_UNSENSED * sizes])
        return Labelled(self.scan, np.where(gone, np.int32(0), labels))


def survey(
    measured: Array,
    detected: Detected,
    up: Array | None,
    planes: list[Plane] | None = None,
    stated: Bin | None = None,
    redraw: Redraw | None = None,
    is_whole: bool = True,
) -> Survey:
    """Find the containers and what each object rests on, and rule out those that are not loose.

    Args:
        up: The vertical, where it is known.
        planes: As `find_planes` gives them, where that has been called.
        stated: The caller's container, in place of any that would be found.
        is_whole: The scan is of the whole picture.
    """
    planes = find_planes(detected.scan, up) if planes is None else planes
    steep = [plane for plane in planes if up is not None and plane.normal @ up <= STEEPEST]
    planes = [plane for plane in planes if up is None or plane.normal @ up > STEEPEST]
    scan = confirm_own_hand(detected.scan, is_whole).in_frame(_level_frame(detected, planes, up))
    bins = [stated] if stated else find_bins(scan, measured)

    def place(view: Labelled) -> tuple[Things, list[Support]]:
        things = Things.of(*view, measured)
        return things, assign_supports(things, view.scan, planes, bins)

    found = Labelled(scan, detected.labels)
    things, supports = place(found)
    view = loose = detach(found, measured, things, supports, bins, is_whole)
    if redraw:
        view = _redrawn(loose, *redraw(loose, planes))
    if view is not found:
        _, supports = place(view)
    main = supports[0].camera_from_table if supports else bins[0].floor if bins else scan.camera_from_table
    scan = view.scan.in_frame(main)
    return Survey(measured, scan, view.labels, detected.up, planes, steep, supports, bins, loose is not found)


def _level_frame(detected: Detected, planes: list[Plane], up: Array | None) -> Array:
    """A table frame whose z is the best that is known of up."""
    if planes:
        return planes[0].camera_from_table
    main = detected.scan.camera_from_table
    if up is None and main[:3, 2] @ detected.up > AGREES:  # Lids, or a rim.
        return main
    normal = unit(detected.up if up is None else up)
    return table_frame(normal, -float(normal @ main[:3, 3]))


def _redrawn(view: Labelled, labels: Array, vouched: Array) -> Labelled:
    """A caller's own mask overrides the detector and the rule of geometry, as for a handover."""
    kinds = np.where(vouched, np.uint8(Kind.LOOSE), view.scan.kinds)
    return Labelled(replace(view.scan, kinds=kinds), labels)
