"""Whether a place was seen to be bare. A controller sends an empty bin away, so any doubt says that it was not."""

import cv2
import numpy as np

from graspd.geometry import Array, transform
from graspd.values.containers import Container
from graspd.values.kinds import Kind
from graspd_models.scene.containers import Bin
from graspd_models.scene.plane_fitting import heights_above
from graspd_models.scene.scan import Scan
from graspd_models.scene.survey import Survey
from graspd_models.scene.walls import LIP

BESIDE_WALL = 0.008  # Metres of floor along each wall that no camera measures well.
HIDING_PLACE = 0.01  # Metres. A hole in the depth this wide could hold something.
THINNEST, NOISES = 0.0025, 4.5  # A bump is this many metres high, and this many deviations of the floor's noise.
LID = 0.025  # A floor this far above the foot of its own walls, or the table beside them, may be a layer of lids.
FLOOR_SLACK = 0.006  # Metres. A floor further above where it was stated may be a flat layer of something.
MAX_DOUBT = 0.015  # Of a floor, that the detector does not take for one.
BESIDE_BIN = 0.3  # Metres.
SAME_HUE, DARK = 0.07, 10  # A share of the light in any one channel; and levels added, as dark things have no hue.
SEAM = 0.08  # A thin line is this much darker than what is beside it.
MIN_TABLE_SHARE = 0.25  # Of the picture.
OFF_LEVEL = 0.02  # Metres. No flaw in a floor's depth is so large. Anything could hide under a step down of more.
SURROUND, THING = 12, 4  # Pixels: around a table's bare part; and across the least thing that counts there.


def bin_is_empty(each: Bin, survey: Survey) -> bool:
    if not (each.is_whole and each.floor_is_seen):
        return False
    scan, half = survey.scan.in_frame(each.box.pose), each.box.size / 2
    points, is_read = scan.points, scan.depth > 0
    within = is_read & (np.abs(points[..., 0]) < half[0] + 0.1) & (np.abs(points[..., 1]) < half[1] + 0.1)
    inside = within & (np.abs(points[..., 0]) < half[0]) & (np.abs(points[..., 1]) < half[1])
    sunken = within & (points[..., 2] < -LID) & (points[..., 2] > -0.3) & (scan.kinds <= Kind.CONTAINER.value)
    if (inside & (scan.kinds == Kind.LOOSE.value)).any() or np.count_nonzero(sunken) > 0.05 * np.count_nonzero(inside):
        return False
    if not (each.is_stated or _is_true_floor(scan, half, inside)):
        return False
    inset = max(BESIDE_WALL, 2.5 * each.box.pose[2, 3] / scan.pinhole[0])
    region = _region(scan, _corners(np.outer((-1, 1), half[:2] - inset)))
    # A flush layer of lids has no depth to show it by, but the detector is then in doubt.
    if region is None or np.mean(scan.kinds[region] == Kind.FIXED.value) > MAX_DOUBT:
        return False
    # A small part in a corner looks like wall too.
    pixels, walls = np.flatnonzero(region & (scan.kinds == Kind.CONTAINER.value)), np.zeros(region.shape, bool)
    walls.flat[pixels] = each.is_on_a_wall(scan.optical(pixels), BESIDE_WALL)
    return _is_bare(region, walls, scan, survey.measured)


def _is_true_floor(scan: Scan, half: Array, inside: Array) -> bool:
    """And not a flush layer of lids: what the container stands on shows level with it, or it is its walls' colour,
    with no seams."""
    is_level = (scan.depth > 0) & (np.abs(scan.points[..., 2]) < LID) & (scan.kinds == Kind.SUPPORT.value)
    beyond = (np.abs(scan.points[..., :2]) - half[:2]).max(2)
    if _holds_a_square(is_level & (beyond > LIP / 2) & (beyond < BESIDE_BIN), THING):
        return True
    floor, walls = is_level & inside, (scan.kinds == Kind.CONTAINER.value) & (scan.depth > 0) & (beyond < LIP)
    if scan.color is None or not (floor.any() and walls.any()):
        return False
    colors = np.array([np.median(scan.color[mask], axis=0) for mask in (floor, walls)]) + DARK
    hues = colors / colors.sum(1, keepdims=True)
    grey, square = cv2.cvtColor(scan.color, cv2.COLOR_RGB2GRAY), np.ones((5, 5), np.uint8)
    is_seam = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, square) > SEAM * grey
    seams = np.count_nonzero(is_seam & cv2.erode(floor.view(np.uint8), square).view(bool))
    return bool(np.abs(hues[0] - hues[1]).max() < SAME_HUE and seams < np.sqrt(np.count_nonzero(floor)) / 2)


def table_is_empty(survey: Survey) -> bool:
    """The main support, as far as it is seen to go. What stands at the end of that may be standing on it."""
    if not survey.planes or survey.has_attached or (survey.scan.kinds == Kind.PERSON.value).any():
        return False
    plane = survey.planes[0]
    scan = survey.scan.in_frame(plane.camera_from_table)
    region = _region(scan, transform(scan.table_from_camera, plane.points))
    if region is None or region.mean() < MIN_TABLE_SHARE:
        return False
    around = cv2.dilate(region.view(np.uint8), np.ones((2 * SURROUND + 1,) * 2, np.uint8)).view(bool)
    if _holds_a_square(around & _stands_up(scan), THING):
        return False
    return _is_bare(region, np.zeros_like(region), scan, survey.measured)


def workspace_is_empty(corners: Array, survey: Survey) -> bool:
    """The support nearest its foot is bare under it, and nothing shows in it. `corners` are in the optical frame."""
    if not survey.planes:
        return False
    plane = min(survey.planes, key=lambda each: abs(heights_above(each.camera_from_table, corners).min()))
    scan = survey.scan.in_frame(plane.camera_from_table)
    corners = transform(scan.table_from_camera, corners)
    # What is under a surface is not seen.
    region = _region(scan, corners * (1, 1, 0)) if corners[:, 2].max() > 0 else None
    if region is None or _holds_a_square(_within(corners, scan.points) & _stands_up(scan), THING):
        return False
    return _is_bare(region, np.zeros_like(region), scan, survey.measured)


def is_clear_around(box: Container, corners: Array, survey: Survey) -> bool:
    """Whether a workspace that is drawn around a container shows nothing outside it. Both are in the optical frame."""
    scan = survey.scan.in_frame(box.pose)
    footprint = _outline(scan, transform(scan.table_from_camera, corners) * (1, 1, 0))
    foot = _corners(np.outer((-1, 1), box.size[:2] / 2 + LIP))
    own = _outline(scan, np.concatenate([foot, foot + box.size * (0, 0, 1)]))
    return not _holds_a_square(footprint & ~own & (scan.unsensed | (scan.kinds == Kind.LOOSE.value)), THING)


def _stands_up(scan: Scan) -> Array:
    stands: Array = scan.unsensed | ((scan.depth > 0) & (scan.points[..., 2] > OFF_LEVEL))
    return stands


def _within(corners: Array, points: Array) -> Array:
    """Of a box whose corners are in the order that `workspace_corners` gives."""
    edges = corners[[4, 2, 1]] - corners[0]
    along = (points - corners[0]) @ edges.T
    within: Array = ((along > 0) & (along < np.square(edges).sum(1))).all(-1)
    return within


def _corners(bounds: Array) -> Array:
    return np.array([(x, y, 0) for x in bounds[:, 0] for y in bounds[:, 1]])


def _region(scan: Scan, corners: Array) -> Array | None:
    """The pixels within some points of the table frame; None if any is outside the picture."""
    in_camera = transform(scan.camera_from_table, corners)
    if in_camera[:, 2].min() <= 0:
        return None
    pixels = np.rint(scan.intrinsics.project(in_camera))
    if pixels.min() < 0 or (pixels >= scan.depth.shape[::-1]).any():
        return None
    return _outline(scan, corners)


def _outline(scan: Scan, corners: Array) -> Array:
    """Likewise, as far as the picture goes."""
    in_camera = transform(scan.camera_from_table, corners)
    in_camera[:, 2] = in_camera[:, 2].clip(0.01)
    hull = cv2.convexHull(np.rint(scan.intrinsics.project(in_camera)).clip(-1e5, 1e5).astype(np.int32))
    return cv2.fillConvexPoly(np.zeros(scan.depth.shape, np.uint8), hull, 1).view(bool)


def _is_bare(region: Array, is_wall: Array, scan: Scan, measured: Array) -> bool:
    heights, is_read = scan.points[..., 2], (measured > 0) & (scan.depth > 0) & ~scan.unsensed
    on_floor = region & is_read & (np.abs(heights) < OFF_LEVEL)
    if np.count_nonzero(on_floor) < 16:
        return False
    level = float(np.median(heights[on_floor]))  # A stated floor is a little out.
    if level > FLOOR_SLACK:
        return False
    noise = 1.5 * float(np.median(np.abs(heights[on_floor] - level)))
    is_raised = is_read & (heights - level > max(THINNEST, NOISES * noise))
    bumps = region & ((is_raised & ~is_wall) | (scan.kinds == Kind.LOOSE.value))
    unseen = region & (~is_read | (is_raised & is_wall) | (heights < level - OFF_LEVEL))
    across = max(round(HIDING_PLACE * scan.pinhole[0] / float(np.median(measured[on_floor]))), 3)
    return not (_holds_a_square(bumps, 2) or _holds_a_square(unseen, across))


def _holds_a_square(mask: Array, side: int) -> bool:
    return bool(cv2.erode(mask.view(np.uint8), np.ones((side, side), np.uint8), borderValue=0).any())
