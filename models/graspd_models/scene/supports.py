"""What each object rests on. It gives "up", and the floor that no finger may pass."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from graspd.geometry import Array, invert, transform
from graspd.values.kinds import Kind
from graspd_models.scene.containers import Bin, holds
from graspd_models.scene.plane_fitting import heights_above, table_frame
from graspd_models.scene.planes import Plane
from graspd_models.scene.scan import Scan
from graspd_models.scene.things import Things

TALLEST_HEAP = 0.35  # Metres. What is all above this is on something else.
TOUCHING = 0.03
BESIDE, BESIDE_AND_LEVEL = 0.06, 0.3  # How far from what was seen of a plane a thing may be, and still be on it.
DEEP_GAP = 0.06  # Open space this far under a thing means that a plane further down does not bear it.
ONE_LEVEL = 0.15  # Things whose unseen supports are closer than this share one.
RING, MOSTLY_DARK = 3, 2.0  # Blocks of 4 pixels around a thing; and dark support for each of measured support there.


class Support(NamedTuple):
    camera_from_table: Array
    labels: list[int]
    is_seen: bool
    """If not, it is put at the lowest reading among its objects. The true one is there or lower."""


def assign_supports(things: Things, scan: Scan, planes: Sequence[Plane], bins: Sequence[Bin]) -> list[Support]:
    """Those that bear something, the fullest first. The scan's table frame has z up."""
    supports, left = [], np.ones(len(things.labels), bool)
    for each in bins:
        inside = left & holds(each.box, things.points.mean(1))
        supports.append(Support(each.floor, things.labels[inside].tolist(), each.floor_is_seen))
        left &= ~inside
    if planes and left.any():
        clearances = np.array([_clearances(things, scan, plane) for plane in planes])
        for index, plane in enumerate(planes):
            borne = left & (clearances.argmin(0) == index) & np.isfinite(clearances[index])
            supports.append(Support(plane.camera_from_table, things.labels[borne].tolist(), True))
            left &= ~borne
    supports += _inferred(things.where(left), scan)
    sizes = dict(zip(things.labels.tolist(), things.sizes.tolist(), strict=True))
    return sorted(
        (each for each in supports if each.labels), key=lambda each: -sum(map(sizes.__getitem__, each.labels))
    )


def _clearances(things: Things, scan: Scan, plane: Plane) -> Array:
    """How far each thing's lowest reading is from the plane; infinite if the plane cannot be what bears it."""
    table_from_camera, lows = invert(plane.camera_from_table), things.lows(plane.camera_from_table)
    middles = transform(table_from_camera, things.points.mean(1))
    outline = cv2.convexHull(
        transform(table_from_camera, plane.points[:: 1 + len(plane.points) // 600])[:, :2].astype(np.float32)
    )
    outside = -np.array([cv2.pointPolygonTest(outline, middle, True) for middle in middles[:, :2].tolist()])
    touches = np.abs(lows) < TOUCHING
    possible = (
        (middles[:, 2] > -0.003) & (lows < TALLEST_HEAP) & (outside < np.where(touches, BESIDE_AND_LEVEL, BESIDE))
    )
    possible &= lows > -TOUCHING
    if (possible & ~touches).any():
        possible &= touches | ~_on_dark_support(things, scan)
        possible &= (lows < 2 * DEEP_GAP) | ~things.gaps_under(scan, DEEP_GAP)
    return np.where(possible, np.abs(lows), np.inf)


def _on_dark_support(things: Things, scan: Scan) -> Array:
    """A black table gives no readings, and the floor around it must not be taken for it."""
    is_support, is_hole = scan.kinds[::4, ::4] == Kind.SUPPORT.value, scan.depth[::4, ::4] == 0
    rows, columns = np.divmod(things.pixels, scan.depth.shape[1])
    dark, measured = (
        cv2.blur(mask.astype(np.float32), (2 * RING + 1,) * 2)[rows // 4, columns // 4].sum(1)
        for mask in (is_support & is_hole, is_support & ~is_hole)
    )
    is_dark: Array = dark > MOSTLY_DARK * measured + 1
    return is_dark


def _inferred(things: Things, scan: Scan) -> list[Support]:
    up, camera_height = scan.camera_from_table[:3, 2], float(heights_above(scan.camera_from_table, np.zeros(3)))
    lows, supports = things.lows(scan.camera_from_table), []
    left = np.ones(len(lows), bool)
    while left.any():
        floor = lows[left].min()
        level = left & (lows < floor + ONE_LEVEL)
        supports.append(Support(table_frame(up, camera_height - floor), things.labels[level].tolist(), False))
        left &= ~level
    return supports
