"""A few spheres that hold the convex hulls of a link's pieces, and stand out from them by little."""

import numpy as np
import trimesh
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist

from graspd.geometry import Array

CENTRES, SAMPLES = 1500, 2000  # That are tried; and of the surface, that they must cover.
MOST_SPHERES = 40
CENTRINGS, ANOTHER_FACE = 2, 0.3  # The second is one less the cosine between two normals.
SPARE = 0.85  # Of the tolerance. The rest is for the surface between samples.
FLATTEST = 1e-4  # Metres. A flat piece has no hull.


def spheres_around(pieces: list[Array], tolerance: float) -> Array:
    """M×4 centres and radii. They stand out by about `tolerance`, or more if that would take too many."""
    if not pieces:
        return np.zeros((0, 4))
    hulls, rng = [_hull_of(piece) for piece in pieces], np.random.default_rng(0)
    surface = trimesh.Trimesh(*trimesh.util.append_faces(*zip(*((h.points, h.simplices) for h in hulls), strict=True)))
    samples = np.vstack([trimesh.sample.sample_surface(surface, SAMPLES, seed=0)[0], surface.vertices[:SAMPLES]])
    centres = np.vstack([_inside(hull, CENTRES // len(hulls) + 1, rng) for hull in hulls])
    depths = np.max([-(centres @ hull.equations[:, :3].T + hull.equations[:, 3]).max(1) for hull in hulls], axis=0)
    beyond = cdist(centres, samples) - depths[:, None]
    while (chosen := _cover(beyond <= SPARE * tolerance)) is None:
        tolerance *= 1.15
    return _grown_over(surface, centres[chosen], depths[chosen], tolerance)


def _hull_of(corners: Array) -> ConvexHull:
    outermost = corners[ConvexHull(corners, qhull_options="QJ").vertices] if len(corners) > 8 else corners
    if np.linalg.svd(outermost - outermost.mean(0), compute_uv=False).min() < FLATTEST or len(outermost) < 4:
        outermost = (outermost[:, None] + FLATTEST * np.vstack([np.eye(3), -np.ones(3)])).reshape(-1, 3)
    return ConvexHull(outermost)


def _inside(hull: ConvexHull, count: int, rng: np.random.Generator) -> Array:
    """Random points, each moved away from the nearest face until another is as near. Its ball only grows."""
    corners, normals = hull.points[hull.vertices], hull.equations[:, :3]
    picked = corners[rng.integers(len(corners), size=(count, 3))]
    points: Array = np.einsum("nk,nkj->nj", rng.dirichlet((0.6,) * 3, count), picked)
    for _ in range(CENTRINGS):
        depths = -(points @ normals.T + hull.equations[:, 3])
        inward = -normals[depths.argmin(1)]
        closing = 1 + inward @ normals.T
        room = (depths - depths.min(1, keepdims=True)) / np.maximum(closing, ANOTHER_FACE)
        points = points + inward * np.where(closing > ANOTHER_FACE, room, np.inf).min(1, keepdims=True)
    return points


def _cover(covers: Array) -> list[int] | None:
    """Rows that between them cover every column, taken greedily; None if that takes too many."""
    chosen: list[int] = []
    while covers.shape[1]:
        if len(chosen) == MOST_SPHERES:
            return None
        chosen.append(int(covers.sum(1).argmax()))
        covers = covers[:, ~covers[chosen[-1]]]
    return chosen


def _grown_over(surface: trimesh.Trimesh, centres: Array, depths: Array, longest_edge: float) -> Array:
    """Each small triangle goes whole into the sphere that it swells least, so that all of the surface is held."""
    fine = surface.subdivide_to_size(longest_edge, max_iter=20)
    assert isinstance(fine, trimesh.Trimesh)
    vertices, faces = fine.vertices, fine.faces
    distances = cdist(vertices, centres).astype(np.float32)[faces].max(1)
    owners, radii = (distances - depths).argmin(1), np.maximum(depths, 0)
    np.maximum.at(radii, owners, distances[np.arange(len(faces)), owners] + 1e-6)
    return np.column_stack([centres, radii])[radii > 0]
