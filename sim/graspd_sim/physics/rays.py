"""Parallel rays against true surfaces."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graspd.geometry import Array, make_pose, transform
from graspd_kernels import fast_kernel, inlined
from graspd_sim.physics.solids import Solid, box

FIXTURE = -1  # The owner of the floor and the walls, and of a ray that meets nothing.
MISSED = 10.0
_FLOOR = np.array([4, 4, 0.1]), make_pose(np.eye(3), (0, 0, -0.05))


class Bodies(NamedTuple):
    triangles: Array
    """T×3×3 in the world, body by body."""
    starts: Array
    owners: Array
    centres: Array
    radii: Array

    @classmethod
    def of(cls, items: dict[int, tuple[Array, Array]], walls: Sequence[tuple[Array, Array]] | None = None) -> Bodies:
        """Each item's triangles and pose, by its index. With `walls`, even none, there is a floor at z = 0 too."""
        fixtures = [] if walls is None else [(Solid([box(size)]).triangles, pose) for size, pose in (*walls, _FLOOR)]
        corners = [transform(pose, each.reshape(-1, 3)) for each, pose in (*items.values(), *fixtures)]
        lows, highs = (np.array([extreme(each, 0) for each in corners]) for extreme in (np.min, np.max))
        return cls(
            np.concatenate(corners).reshape(-1, 3, 3).astype(float),
            np.cumsum([0, *(len(each) // 3 for each in corners)]),
            np.array([*items, *[FIXTURE] * len(fixtures)]),
            (lows + highs).astype(float) / 2,
            np.linalg.norm(highs - lows, axis=1).astype(float) / 2,
        )


@fast_kernel
def first_hits(bodies: Bodies, pose: Array, rays: Array, start: float) -> tuple[Array, Array]:
    """Rays run along the pose's +z from z = `start`, at N×2 places in its xy plane. Returns the z at which each first
    meets a body, and that body's owner."""
    depths, owners, local = np.full(len(rays), MISSED), np.full(len(rays), FIXTURE), np.empty((3, 3))
    left, right, low, high = rays[:, 0].min(), rays[:, 0].max(), rays[:, 1].min(), rays[:, 1].max()
    for body in range(len(bodies.owners)):
        x, y = _along(pose, 0, bodies.centres[body]), _along(pose, 1, bodies.centres[body])
        if max(left - x, x - right, low - y, y - high) > bodies.radii[body]:
            continue
        for triangle in range(bodies.starts[body], bodies.starts[body + 1]):
            for corner in range(3):
                for axis in range(3):
                    local[corner, axis] = _along(pose, axis, bodies.triangles[triangle, corner])
            ax, ay, bx, by, cx, cy = local[0, 0], local[0, 1], local[1, 0], local[1, 1], local[2, 0], local[2, 1]
            area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
            is_aside = max(ax, bx, cx) < left or min(ax, bx, cx) > right or max(ay, by, cy) < low
            if is_aside or min(ay, by, cy) > high or abs(area) < 1e-14:
                continue
            for ray in range(len(rays)):
                x, y = rays[ray, 0] - ax, rays[ray, 1] - ay
                b, c = (x * (cy - ay) - y * (cx - ax)) / area, (y * (bx - ax) - x * (by - ay)) / area
                z = local[0, 2] + b * (local[1, 2] - local[0, 2]) + c * (local[2, 2] - local[0, 2])
                if min(b, c, 1 - b - c) > -1e-9 and start < z < depths[ray]:
                    depths[ray], owners[ray] = z, bodies.owners[body]
    return depths, owners


@inlined
def _along(pose: Array, axis: int, point: Array) -> float:
    x, y, z = point[0] - pose[0, 3], point[1] - pose[1, 3], point[2] - pose[2, 3]
    return float(pose[0, axis] * x + pose[1, axis] * y + pose[2, axis] * z)
