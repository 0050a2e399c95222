"""How far convex things are into, or apart from, one another."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import ConvexHull

from graspd.geometry import Array, unit
from hazard_suite.meshes import unit_mesh
from hazard_suite.solids import Solid

_DIRECTIONS = unit(unit_mesh("ellipsoid").corners)


def depth_in(points: Array, solid: Solid, beyond: float = 0.0) -> float:
    """The shortest move that takes the points' convex hull out of `solid`, or 0 if that is no more than `beyond`.

    Going right through a thin wall therefore counts for more than the wall's thickness.
    """
    # The overlap along any one direction bounds the answer, and settles nearly every pair without a hull.
    offsets = points - solid.centre
    for directions in (np.vstack([solid.axes, -solid.axes]), _DIRECTIONS):
        if (solid.reach(directions) - (offsets @ directions.T).min(0)).min() <= beyond:
            return 0.0
    differences = (points[:, None] - solid.corners).reshape(-1, 3)
    depth = -float(ConvexHull(differences).equations[:, 3].max())
    return depth if depth > beyond else 0.0


def gap(these: Sequence[Solid], those: Sequence[Solid]) -> float:
    """They are at least this far apart."""
    return min((_gap(one, other) for one in these for other in those), default=np.inf)


def _gap(one: Solid, other: Solid) -> float:
    directions = np.vstack([one.axes, other.axes, _DIRECTIONS])
    between_middles = np.abs(directions @ (one.centre - other.centre))
    return float((between_middles - one.reach(directions) - other.reach(directions)).max())
