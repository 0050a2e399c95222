"""Totes, bins and cartons, from the pixels that show their walls and rims."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from graspd.geometry import Array, invert, make_pose, transform
from graspd.values.containers import LONGEST_SIDE, MAX_CONTAINERS, Container
from graspd.values.kinds import Kind
from graspd_models.scene.plane_fitting import fit_plane, heights_above, table_frame
from graspd_models.scene.planes import HYPOTHESES, STEEPEST, Plane, is_on, squared_up, support_pixels
from graspd_models.scene.scan import Scan
from graspd_models.scene.walls import LIP, dividers_in, find_side, squarest_turn

MIN_PIXELS, MOST_POINTS = 120, 4000
JOINING = 9  # Blocks of 2 pixels. Patches of wall this close are of one container.
MIN_FLOOR_POINTS = 40
UNDER_FLOOR = 0.02  # Metres. The outside of a wall goes a little lower than the floor inside.
MIN_ON_WALLS = 0.5
SHALLOWEST = 0.015
NARROWEST = 0.11, 0.06  # With some sides seen, and with all. Two edges of an upright slab look like a narrow box.
THICKNESS, FLOOR_THICKNESS = 0.005, 0.005  # Metres, where they cannot be seen.


@dataclass(frozen=True, eq=False)
class Bin:
    box: Container
    """In the optical frame."""
    walls: Array
    """K×2×3 boxes along its own axes: each side that is known, and each divider."""
    floor_is_seen: bool
    is_whole: bool
    """All four sides are known."""
    is_stated: bool = False

    @classmethod
    def stated(cls, box: Container) -> Bin:
        half, walls = box.size[:2] / 2, []
        for axis in (0, 1):
            walls += [_slab(half, axis, side * (half[axis] + THICKNESS / 2), box.size[2]) for side in (-1, 1)]
        return cls(box, np.array(walls + [_slab(half, *each) for each in box.dividers]), True, True, True)

    @cached_property
    def floor(self) -> Array:
        """`camera_from_table`."""
        up, middle = self.box.pose[:3, 2], self.box.pose[:3, 3]
        return table_frame(up, -float(up @ middle))

    def is_on_a_wall(self, points: Array, slack: float) -> Array:
        """Of (..., 3) points in the optical frame."""
        points = transform(invert(self.box.pose), points)[..., None, :]
        return np.asarray(((points > self.walls[:, 0] - slack) & (points < self.walls[:, 1] + slack)).all(-1).any(-1))


def overlap(one: Container, other: Container) -> bool:
    """Whether either holds the middle of the other's floor, so that they are two sightings of one."""
    pairs = (one, other), (other, one)
    return any(holds(a, b.pose[None, :3, 3] + 0.02 * b.pose[:3, 2])[0] for a, b in pairs)


def holds(box: Container, middles: Array) -> Array:
    """Which of N×3 points are in a container, whose walls may lean out, or are heaped above it."""
    middles = transform(invert(box.pose), middles)
    within: Array = (np.abs(middles[:, :2]) < box.size[:2] / 2 + 0.1 * middles[:, 2:].clip(0, box.size[2])).all(1)
    within &= (middles[:, 2] > -0.01) & (middles[:, 2] < box.size[2] + 0.2)
    return within


def find_bins(scan: Scan, measured: Array) -> list[Bin]:
    """The largest first. The scan's table frame has z up. Where `measured` is 0, its depth is only a guess."""
    is_wall = (scan.kinds[::2, ::2] == Kind.CONTAINER.value).view(np.uint8)
    if 4 * np.count_nonzero(is_wall) < MIN_PIXELS:
        return []
    _, patches = cv2.connectedComponents(cv2.dilate(is_wall, np.ones((JOINING, JOINING), np.uint8)))
    patches *= is_wall
    sizes, bins = np.bincount(patches[patches > 0]), list[Bin]()
    covered = np.zeros(scan.depth.shape, np.uint8)
    for patch in np.argsort(-sizes)[:MAX_CONTAINERS]:
        is_own = patches == patch
        if 4 * sizes[patch] < MIN_PIXELS or covered[::2, ::2][is_own].mean() > 0.5:
            continue
        # A box's outline is convex, so all that shows within this is the box's or is in front of it.
        outline = cv2.fillConvexPoly(
            np.zeros_like(covered), 2 * cv2.convexHull(cv2.findNonZero(is_own.view(np.uint8))), 1
        )
        if (found := _fit(scan, outline.view(bool), measured)) and not any(
            overlap(each.box, found.box) for each in bins
        ):
            bins.append(found)
            covered[outline > 0] = 1
    return bins


def _fit(scan: Scan, outline: Array, measured: Array) -> Bin | None:
    sensed = outline & (measured > 0) & (scan.depth > 0) & ~scan.unsensed
    walls, contents = (_some_points(scan, sensed & (scan.kinds == kind.value)) for kind in (Kind.CONTAINER, Kind.LOOSE))
    pixels = support_pixels(scan, 2)
    if len(walls) < MIN_PIXELS / 2:
        return None
    heights = heights_above(scan.camera_from_table, walls)
    # A stand's edge can look like a wall, but is low.
    bare = _among(scan.optical(pixels[outline.take(pixels)]), walls[heights >= np.median(heights)], scan)
    floor, bare = _floor_of(scan, bare, walls, contents)
    camera_from_box = floor @ squarest_turn(transform(invert(floor), walls))
    box_from_camera = invert(camera_from_box)
    walls, bare, contents = (transform(box_from_camera, each) for each in (walls, bare, contents))
    walls = walls[walls[:, 2] > 0.005]
    if len(walls) < MIN_PIXELS / 2:
        return None
    inside = np.concatenate([bare, contents])
    sides = [[find_side(walls, inside, box_from_camera[:3, 3], axis, sign) for sign in (-1, 1)] for axis in (0, 1)]
    known = [(axis, side) for axis in (0, 1) for side in sides[axis] if side.is_seen]
    low, high = np.array([[side.foot for side in pair] for pair in sides]).T
    middle, half = (low + high) / 2, (high - low) / 2
    if len(known) < 2 or not NARROWEST[len(known) == 4] < 2 * half.min() <= 2 * half.max() < LONGEST_SIDE:
        return None
    height = float(np.median([side.top for _, side in known]))
    if not SHALLOWEST < height < LONGEST_SIDE:
        return None
    dividers = dividers_in(walls - (*middle, 0), contents - (*middle, 0), half, height)
    box = Container(camera_from_box @ make_pose(np.eye(3), (*middle, 0)), np.append(2 * half, height), dividers)
    slabs = [
        _slab(half, axis, side.rim - middle[axis] + np.sign(side.rim - middle[axis]) * THICKNESS / 2, side.top)
        for axis, side in known
    ]
    found = Bin(box, np.array(slabs + [_slab(half, *each) for each in dividers]), len(bare) > 0, len(known) == 4)
    # A bowl or a robot's shoulder can be taken for a container's wall, but has few points on any box.
    on_walls = found.is_on_a_wall(transform(camera_from_box, walls[::4]), min(LIP, 0.15 * half.min()))
    return found if on_walls.mean() > MIN_ON_WALLS else None


def _some_points(scan: Scan, mask: Array) -> Array:
    pixels = np.flatnonzero(mask)
    return scan.optical(pixels[:: 1 + len(pixels) // MOST_POINTS])


def _among(points: Array, others: Array, scan: Scan) -> Array:
    """Those that lie between the others, seen from above."""
    others, level = transform(scan.table_from_camera, others), transform(scan.table_from_camera, points)
    corners = cv2.convexHull(others[:, :2].astype(np.float32))[:, 0]
    edges = np.roll(corners, -1, axis=0) - corners
    inward = edges[:, ::-1] * (-1, 1)
    among: Array = points[(level[:, :2] @ inward.T > (corners * inward).sum(1)).all(1)]
    return among


def _floor_of(scan: Scan, bare: Array, walls: Array, contents: Array) -> tuple[Array, Array]:
    """`camera_from_table`, and those of the bare points that are on it. If it is hidden, it is put as high as it can
    be."""
    level, others = scan.camera_from_table, np.concatenate([walls, contents])
    up, camera_height = level[:3, 2], float(heights_above(level, np.zeros(3)))
    lowest = float(np.percentile(heights_above(level, others), 0.5))
    if len(bare) >= MIN_FLOOR_POINTS:
        pose = fit_plane(bare, np.ones(len(bare)), None, HYPOTHESES)
        bare = bare[is_on(pose, bare)]
        floor = squared_up(Plane(pose, bare), up, 2) if len(bare) >= MIN_FLOOR_POINTS else None
        if floor and floor.normal @ up > STEEPEST:
            # Level with the rim it is a bench beside the tote, and with things under it a lid.
            inner = np.concatenate([contents, _among(walls, bare, scan), bare[:1]])
            under = np.percentile(heights_above(floor.camera_from_table, inner), 2)
            over = np.percentile(heights_above(floor.camera_from_table, others), 97)
            if under > -UNDER_FLOOR and over > SHALLOWEST:
                return floor.camera_from_table, bare
    return table_frame(up, camera_height - lowest - FLOOR_THICKNESS), bare[:0]


def _slab(half: Array, axis: int, offset: float, height: float) -> Array:
    """A wall or a `Divider`, as low and high corners."""
    corners = np.array([(*-half, 0), (*half, height)])
    corners[:, axis] = offset - THICKNESS / 2, offset + THICKNESS / 2
    return corners
