"""Which space is occupied, which is free, and which was not seen.

Occupied is each repaired reading and each predicted point: a shape only ever adds to what was measured. Free is in
front of the readings. Behind an object its shape says what is solid. Behind anything else nothing does, and that
includes glass and black things, whose readings are the nearest that they are likely to be.
"""

from dataclasses import dataclass

import numpy as np

from graspd.geometry import Array
from graspd.values.kinds import Kind
from graspd_kernels import kernel
from graspd_models.collision.obstacles import Nearby, Obstacles, binned, fixed_part, scratch_for
from graspd_models.collision.points import f32
from graspd_models.collision.shadows import shadow_edges
from graspd_models.collision.visibility import Sight, has_walls
from graspd_models.scene.scan import Scan
from graspd_models.scene.scene import Scene

TABLE_SKIN = 0.002  # Points lower than this are the table, which is checked as a plane.
TABLE_NOISE = 0.004  # Likewise, for those that look like it. They would keep fingers off small parts.
UPRIGHT = 0.08  # Metres above it.
_LOOSE = int(Kind.LOOSE)


@dataclass(frozen=True, eq=False)
class Occupancy:
    """In the table frame."""

    occupied: Obstacles
    fixed: Obstacles
    """Those of the occupied points that are no object's."""
    people: Obstacles
    sight: Sight
    has_walls: bool
    """Some unseen space is broad enough for a probe to find."""
    shadow_edges: Obstacles
    """The boundary of unseen space, which finds the rest."""
    glass_edges: Obstacles
    """Those of them that bound glass or a black thing, whose outline is a guess too."""
    uprights: Array
    """N×3 points at which a person or something fixed rises out of a picture."""
    scratch: Nearby

    @classmethod
    def of(cls, scene: Scene, bounds: Array) -> Occupancy:
        """Within 2×3 bounds."""
        views, shapes = scene.views, scene.shapes
        guessed = np.repeat(-np.array(list(shapes), np.int32), [len(cloud) for cloud in shapes.values()])
        sources = [(np.concatenate(list(shapes.values())), guessed)]
        people, edges, glass_edges = [], [], []
        for view in views:
            scan, labels = view
            others = [other for other, _ in views if other is not scan]
            points, owners, is_guess = _readings(scan.points, scan.depth, labels, scan.kinds, scan.unsensed)
            sheets, casters = shadow_edges(view, bounds)
            is_glass = scan.unsensed.take(casters) & (scan.kinds.take(casters) == _LOOSE)
            glass_edges.append(sheets[is_glass])
            # What one camera could not see, another may have seen to be free. But every camera sees past glass.
            for other in others:
                stays = is_glass | ~other.sees_past(sheets)
                sheets, is_glass = sheets[stays], is_glass[stays]
                stays = ~is_guess
                stays[is_guess] = ~other.sees_past(points[is_guess])
                points, owners, is_guess = points[stays], owners[stays], is_guess[stays]
            sources.append((points, owners))
            edges.append(sheets)
            people.append(
                scan.points.reshape(-1, 3)[np.flatnonzero((scan.kinds == Kind.PERSON.value) & (scan.depth > 0))]
            )
        points, owners = map(np.concatenate, zip(*sources, strict=True))
        occupied = binned(points, owners, bounds)
        return cls(
            occupied=occupied,
            fixed=fixed_part(occupied),
            people=_nobodys(people, bounds),
            sight=Sight.of(views),
            has_walls=any(map(has_walls, views)),
            shadow_edges=_nobodys(edges, bounds),
            glass_edges=_nobodys(glass_edges, bounds),
            uprights=np.concatenate([_rising_out(scan) for scan, _ in views]),
            scratch=scratch_for(occupied),
        )


def _rising_out(scan: Scan) -> Array:
    height, width = scan.depth.shape
    across, down = np.arange(0, width, 8), np.arange(0, height, 8) * width
    border = np.concatenate([across, across + (height - 1) * width, down, down + width - 1])
    points, kinds = scan.points.reshape(-1, 3)[border], scan.kinds.take(border)
    is_fixed = (
        ((kinds == Kind.FIXED.value) | (kinds == Kind.PERSON.value))
        & (scan.depth.take(border) > 0)
        & ~scan.unsensed.take(border)
    )
    rising: Array = points[is_fixed & (points[:, 2] > UPRIGHT)]
    return rising


def _nobodys(parts: list[Array], bounds: Array) -> Obstacles:
    points = np.concatenate(parts)
    return binned(points, np.zeros(len(points), np.int32), bounds)


@kernel
def _readings(points: Array, depth: Array, labels: Array, kinds: Array, unsensed: Array) -> tuple[Array, Array, Array]:
    kept, owners, is_guess = (
        np.empty((depth.size, 3), f32),
        np.empty(depth.size, np.int32),
        np.empty(depth.size, np.bool_),
    )
    count = 0
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            skin = TABLE_NOISE if kinds[row, column] == Kind.SUPPORT.value else TABLE_SKIN
            if depth[row, column] > 0 and (points[row, column, 2] >= skin or labels[row, column] != 0):
                for axis in range(3):
                    kept[count, axis] = points[row, column, axis]
                owners[count], is_guess[count] = (
                    labels[row, column],
                    unsensed[row, column] and kinds[row, column] != _LOOSE,
                )
                count += 1
    return kept[:count], owners[:count], is_guess[:count]
