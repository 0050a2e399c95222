"""First guesses: poses at points of the predicted surfaces."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array, cross, unit
from graspd.values.constraints import Cone
from graspd_kernels import fast_kernel
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.cone import across
from graspd_models.grasp.jaws.hand import Hand
from graspd_models.scene.plane_fitting import thinnest_direction

SITES = 48  # Points on each object at which a normal is estimated.
NEIGHBOURS = (16, 64)  # Few follow small parts; many give the exact normal that a tight fit needs.
MAX_STANDOFF = 0.6  # Of the fingers' length.
FIRST_OFFSET = 0.001  # Metres, as a standard deviation.


class Sites(NamedTuple):
    objects: Array
    points: Array
    """M×SITES×3."""
    normals: Array
    """They point away from the object's middle."""
    middles: Array


def sites_on(clouds: Array, objects: tuple[int, ...]) -> Sites:
    """On some of M×3×K clouds."""
    clouds = clouds[list(objects)]
    points, normals = _neighbourhoods(clouds)
    middles = clouds.mean(2)
    outward = np.einsum("msi,msi->ms", normals, points - middles[:, None]) > 0
    return Sites(np.array(objects), points, np.where(outward[..., None], normals, -normals), middles)


def propose(sites: Sites, hand: Hand, cone: Cone, count: int, rng: Generator) -> Candidates:
    which = np.arange(count) % len(sites.objects)
    site = rng.integers(0, SITES, count)
    surface = sites.points[which, site], sites.normals[which, site], sites.middles[which]
    poses = _poses_at(*surface, float(hand.half_opening), cone, rng)
    standoffs = rng.random(count, np.float32) ** 2 * (MAX_STANDOFF * (hand.tip - hand.face))
    offsets = FIRST_OFFSET * rng.standard_normal(count, np.float32)
    return Candidates.at(poses, sites.objects[which], offsets, standoffs)


def _poses_at(points: Array, normals: Array, middles: Array, half_opening: float, cone: Cone, rng: Generator) -> Array:
    """One N×4×4 pose at each point. Most close along the normal; the rest come along it or along the cone."""
    count = len(points)
    family = rng.random((count, 1))
    random = rng.standard_normal((3, count, 3), np.float32)
    pinching, head_on = family < 0.7, family > 0.9
    # A finger on the table fails, so closing axes are often levelled.
    levelled = normals * np.array([1, 1, 0], np.float32) + 0.005 * random[0]
    closing = unit(np.where(pinching, np.where(family < 0.3, levelled, normals), random[0]))
    spread = rng.choice(np.array([0.1, 0.5, 1.5], np.float32), (count, 1)) * min(cone.angle, 1)
    approach = np.where(head_on, -normals, cone.direction.astype(np.float32) + random[1] * spread)
    approach = unit(np.where(pinching, across(approach, closing), approach))
    approach *= np.where(approach[:, 2:] > 0.05, np.float32(-1), np.float32(1))
    closing = unit(across(closing, approach))
    position = points - pinching * normals * rng.random((count, 1), np.float32) * half_opening
    # Near the middle, the object's weight twists the grasp least.
    position += (middles - position) * (rng.random((count, 1), np.float32) * 2 - 0.8).clip(0, 1)
    poses = np.zeros((count, 4, 4), np.float32)
    poses[:, :3] = np.stack([cross(closing, approach), closing, approach, position], axis=2)
    poses[:, 3, 3] = 1
    return poses


@fast_kernel
def _neighbourhoods(clouds: Array) -> tuple[Array, Array]:
    count, size = len(clouds), clouds.shape[2]
    points, normals = np.empty((count, SITES, 3), np.float32), np.empty((count, SITES, 3), np.float32)
    scatter = np.empty((3, 3))
    squared, total = np.empty(size, np.float32), np.empty(3, np.float32)
    for m in range(count):
        xs, ys, zs = clouds[m, 0], clouds[m, 1], clouds[m, 2]
        for site in range(SITES):
            index = int(site * 0.6180339887 % 1 * size)
            x, y, z = xs[index], ys[index], zs[index]
            points[m, site, 0], points[m, site, 1], points[m, site, 2] = x, y, z
            for i in range(size):
                squared[i] = (xs[i] - x) * (xs[i] - x) + (ys[i] - y) * (ys[i] - y) + (zs[i] - z) * (zs[i] - z)
            limit, inside = np.float32(0.006**2), 0
            while inside < min(NEIGHBOURS[site % 2], size):
                limit, inside = limit * np.float32(1.6), 0
                for i in range(size):
                    inside += squared[i] < limit
            total[:], scatter[:] = 0, 0
            for i in range(size):
                if squared[i] < limit:
                    offset = (xs[i] - x, ys[i] - y, zs[i] - z)
                    for a in range(3):
                        total[a] += offset[a]
                        for b in range(3):
                            scatter[a, b] += offset[a] * offset[b]
            for a in range(3):
                for b in range(3):
                    scatter[a, b] -= total[a] * total[b] / inside
            normals[m, site, 0], normals[m, site, 1], normals[m, site, 2] = thinnest_direction(scatter)
    return points, normals
