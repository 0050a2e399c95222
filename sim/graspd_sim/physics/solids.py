"""Solids made of convex parts, which is what a physics engine collides quickly."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from graspd.geometry import Array, unit

_CORNERS = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])


def box(size: ArrayLike, centre: ArrayLike = (0, 0, 0)) -> Array:
    corners: Array = _CORNERS * np.asarray(size) + np.asarray(centre)
    return corners


def rounded_box(size: Array, radii: Array, bulge: float) -> Array:
    """Its corners are ellipsoids of these radii, and its sides swell by `bulge` to the full size."""
    swell, octant = np.array([bulge, bulge, 0]), unit(np.array([*np.eye(3), *(1 - np.eye(3)), (1, 1, 1)]))
    corner = np.vstack([size / 2 - swell - radii + radii * octant, size / 2 * np.array([(1, 0.3, 0.4), (0.3, 1, 0.4)])])
    points: Array = (2 * _CORNERS[:, None] * corner).reshape(-1, 3)
    return points


def loft(profile: Iterable[tuple[float, float]], aspect: float = 1, squareness: float = 2, sides: int = 24) -> Array:
    """Superelliptic rings about z at each (radius, z) of `profile`. A `squareness` of 2 is round."""
    angle = np.arange(sides) * 2 * np.pi / sides
    ring = np.column_stack([np.cos(angle), np.sin(angle)])
    ring = ring / np.linalg.norm(ring, ord=squareness, axis=1, keepdims=True) * (1, aspect)
    return np.vstack([np.column_stack([ring * radius, np.full(sides, z)]) for radius, z in profile])


def ellipsoid(radii: ArrayLike, centre: ArrayLike = (0, 0, 0), count: int = 80) -> Array:
    z = 1 - (2 * np.arange(count) + 1) / count
    angle = np.arange(count) * np.pi * (3 - np.sqrt(5))
    ring = np.sqrt(1 - z**2)
    sphere = np.column_stack([ring * np.cos(angle), ring * np.sin(angle), z])
    points: Array = sphere * np.asarray(radii) + np.asarray(centre)
    return points


def tube(path: Array, radii: ArrayLike) -> list[Array]:
    """Capsules from each point of `path` to the next."""
    sizes = np.broadcast_to(radii, len(path))
    balls = [ellipsoid(radius, point, 36) for point, radius in zip(path, sizes, strict=True)]
    return [np.vstack(balls[i : i + 2]) for i in range(len(path) - 1)]


@dataclass(frozen=True)
class Part:
    vertices: Array
    faces: Array
    planes: Array
    """Outward normal and offset of each face."""
    volume: float

    @classmethod
    def around(cls, points: Array) -> Part:
        hull = ConvexHull(points)
        a, b, c = points[hull.simplices].transpose(1, 0, 2)
        inward = np.einsum("ij,ij->i", np.cross(b - a, c - a), hull.equations[:, :3]) < 0
        faces = np.where(inward[:, None], hull.simplices[:, ::-1], hull.simplices)
        return cls(points[hull.vertices], np.searchsorted(hull.vertices, faces), hull.equations, hull.volume)


class Solid:
    """The union of the convex hulls of some point sets."""

    def __init__(self, point_sets: Sequence[Array]) -> None:
        self.parts = [Part.around(points) for points in point_sets]

    @cached_property
    def triangles(self) -> Array:
        return np.concatenate([part.vertices[part.faces] for part in self.parts]).astype(np.float32)

    @cached_property
    def extents(self) -> Array:
        sizes: Array = np.ptp(self.triangles.reshape(-1, 3), axis=0)
        return sizes

    @cached_property
    def area(self) -> float:
        """Of all its parts, buried or not."""
        a, b, c = self.triangles.transpose(1, 0, 2)
        return float(np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2)

    def sample_surface(self, count: int, rng: np.random.Generator) -> Array:
        """Points spread evenly over the outside, leaving out faces that are buried in another part."""
        return self.sample_with_normals(count, rng)[:, :3].copy()

    def sample_with_normals(self, count: int, rng: np.random.Generator) -> Array:
        """N×6: those points, and the outward normal at each."""
        a, b, c = self.triangles.transpose(1, 0, 2).astype(np.float64)
        normals = np.cross(b - a, c - a)
        areas = np.linalg.norm(normals, axis=1)
        face = rng.choice(len(a), 3 * count, p=areas / areas.sum())
        points = np.einsum("nk,nkj->nj", rng.dirichlet((1, 1, 1), len(face)), self.triangles[face])
        points = np.hstack([points, unit(normals[face])])
        just_outside = points[:, :3] + 1e-4 * points[:, 3:]
        for part in self.parts:
            near = ((just_outside >= part.vertices.min(0)) & (just_outside <= part.vertices.max(0))).all(1)
            near[near] = (just_outside[near] @ part.planes[:, :3].T + part.planes[:, 3]).max(1) < 0
            points, just_outside = points[~near], just_outside[~near]
        return np.resize(points, (count, 6)).astype(np.float32)

    def write_obj(self, path: Path) -> None:
        """One OBJ object a part, which PyBullet reads as a compound of hulls."""
        lines, first = [], 1
        for index, part in enumerate(self.parts):
            lines.append(f"o part{index}")
            lines += [f"v {x:.6f} {y:.6f} {z:.6f}" for x, y, z in part.vertices.tolist()]
            lines += [f"f {a} {b} {c}" for a, b, c in (part.faces + first).tolist()]
            first += len(part.vertices)
        path.write_text("\n".join(lines) + "\n")
