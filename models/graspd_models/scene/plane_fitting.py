"""Fitting planes to depth."""

import numpy as np

from graspd.geometry import Array, cross, make_pose, unit
from graspd_kernels import fast_kernel, kernel

HYPOTHESES = 160
VOTERS = 1200
NEAR_NOISE, NOISE_GROWTH = 0.003, 0.004  # Metres, and metres for each square metre of distance.
LEVEL = np.cos(np.radians(12))  # A plane this close to the world's horizontal counts as level.


def main_plane(points: Array, up: Array | None) -> Array:
    """`camera_from_table` for the main plane among H×W×3 points: z is up, and z = 0 is the surface.

    Args:
        points: In the optical frame, on a coarse grid; z is 0 where there is no reading.
        up: The world's vertical in the optical frame, where it is known.
    """
    valid = points[..., 2] > 0
    if np.count_nonzero(valid) < 3:
        return table_frame(np.array([0, 0, -1.0]), max(float(points[..., 2].max()), 1.0))
    return fit_plane(*_weigh(points), up)


def fit_plane(cloud: Array, weights: Array, up: Array | None, hypotheses: int = HYPOTHESES) -> Array:
    """`camera_from_table` for the plane that holds the most weight of N×3 points."""
    rng, shares = np.random.default_rng(0), weights.cumsum()
    voters = cloud[np.searchsorted(shares, rng.random(VOTERS * hypotheses // HYPOTHESES) * shares[-1])]
    normals, offsets = _hypotheses(voters, hypotheses, rng)
    on, just_under = _count_votes(np.ascontiguousarray(voters.T, np.float32), normals, offsets)
    best = np.argmax(on * _prior(normals, up) / (1 + 3 * just_under / np.maximum(on, 1)))
    normal = normals[best].copy()
    return table_frame(normal, _refit(cloud, weights, normal, offsets[best]))


def heights_above(camera_from_table: Array, points: Array) -> Array:
    """Of (..., 3) points in the optical frame."""
    heights: Array = (points - camera_from_table[:3, 3]) @ camera_from_table[:3, 2]
    return heights


def noise_at(distances: Array) -> Array:
    """How far from a plane its own readings may lie."""
    noise: Array = NEAR_NOISE + NOISE_GROWTH * distances**2
    return noise


@kernel
def _weigh(points: Array) -> tuple[Array, Array]:
    """The surface that matters is the near one in the middle of the picture, not a larger floor or wall around it."""
    height, width = points.shape[:2]
    cloud, weights, count = np.empty((height * width, 3)), np.empty(height * width), 0
    across = np.exp(-3 * (np.arange(width) / width - 0.5) ** 2)
    for row in range(height):
        down = np.exp(-3 * (row / height - 0.55) ** 2)
        for column in range(width):
            if points[row, column, 2] > 0:
                for axis in range(3):
                    cloud[count, axis] = points[row, column, axis]
                distance = max(cloud[count, 2], 0.4)
                weights[count] = down * across[column] / (distance * np.sqrt(distance))
                count += 1
    return cloud[:count], weights[:count]


@fast_kernel
def _tolerance(distance: np.float32) -> np.float32:
    """Depth noise grows with the square of the distance."""
    return np.float32(NEAR_NOISE) + np.float32(NOISE_GROWTH) * distance * distance


@fast_kernel
def _count_votes(voters: Array, normals: Array, offsets: Array) -> tuple[Array, Array]:
    """Points on each plane, and just under it, which make it the top of something. A floor far below does not."""
    on, just_under, f = np.empty(len(normals)), np.empty(len(normals)), np.float32
    xs, ys, zs = voters[0], voters[1], voters[2]
    for plane in range(len(normals)):
        a, b, c, offset = f(normals[plane, 0]), f(normals[plane, 1]), f(normals[plane, 2]), f(offsets[plane])
        near, under = f(0), f(0)
        for i in range(len(xs)):
            height, tolerance = a * xs[i] + b * ys[i] + c * zs[i] + offset, _tolerance(zs[i])
            near += f(abs(height) < tolerance)
            under += f((height < f(-3) * tolerance) & (height > f(-0.25)))
        on[plane], just_under[plane] = near, under
    return on, just_under


def _hypotheses(voters: Array, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Planes through triples of points, facing the camera."""
    first = voters[:count]
    # Of a few random partners take the closer ones: they are likelier to share a surface.
    partners = voters[rng.integers(0, len(voters), (count, 5))] - first[:, None]
    order = np.argsort(np.einsum("ijk,ijk->ij", partners, partners), axis=1)
    each = np.arange(count)
    normals = unit(cross(partners[each, order[:, 0]], partners[each, order[:, 1]]))
    normals[~normals.any(1)] = (0, 0, -1)
    offsets = -np.einsum("ij,ij->i", normals, first)
    return normals * np.where(offsets < 0, -1, 1)[:, None], np.abs(offsets)


def _prior(normals: Array, up: Array | None) -> Array:
    if up is not None:
        return np.where(normals @ up > LEVEL, 1.0, 0.02)
    # Cameras mostly stand upright and look down, so a table's normal points up the picture and a wall's does not.
    sideways, downward = np.abs(normals[:, 0]), normals[:, 1]
    return np.where((downward > 0.3) | (sideways > 0.6), 0.25, 1.0)


@fast_kernel
def _refit(cloud: Array, weights: Array, normal: Array, offset: float) -> float:
    """Improve `normal` in place, and return the plane's offset."""
    for slack in (2.0, 1.5, 1.0, 1.0):
        scatter, centre, total, count = np.zeros((3, 3)), np.zeros(3), 0.0, 0
        for i in range(len(cloud)):
            point = cloud[i, 0], cloud[i, 1], cloud[i, 2]
            height = normal[0] * point[0] + normal[1] * point[1] + normal[2] * point[2] + offset
            nearness = 1 - (height / (slack * _tolerance(np.float32(point[2])))) ** 2
            if nearness > 0:
                pull = weights[i] * nearness**2
                total, count = total + pull, count + 1
                for a in range(3):
                    centre[a] += pull * point[a]
                    for b in range(a + 1):
                        scatter[a, b] += pull * point[a] * point[b]
        if count < 10:
            break
        for a in range(3):
            for b in range(a + 1):
                scatter[a, b] = scatter[b, a] = scatter[a, b] - centre[a] * centre[b] / total
        x, y, z = thinnest_direction(scatter)
        offset = -(x * centre[0] + y * centre[1] + z * centre[2]) / total
        side = -1 if offset < 0 else 1
        normal[0], normal[1], normal[2], offset = side * x, side * y, side * z, side * offset
    return offset


@kernel
def thinnest_direction(scatter: Array) -> tuple[float, float, float]:
    """The unit eigenvector of a 3×3 scatter matrix's least eigenvalue, by squaring its adjugate. numba's own
    eigensolver needs scipy."""
    slack = 1e-9 * (scatter[0, 0] + scatter[1, 1] + scatter[2, 2]) + 1e-20
    a, b, c = scatter[0, 0] + slack, scatter[1, 1] + slack, scatter[2, 2] + slack
    d, e, f = scatter[0, 1], scatter[0, 2], scatter[1, 2]
    a, b, c, d, e, f = b * c - f * f, a * c - e * e, a * b - d * d, e * f - d * c, d * f - e * b, d * e - a * f
    for _ in range(5):
        scale = max(abs(a), abs(b), abs(c), 1e-100)
        a, b, c, d, e, f = a / scale, b / scale, c / scale, d / scale, e / scale, f / scale
        a, b, c, d, e, f = (
            a * a + d * d + e * e,
            d * d + b * b + f * f,
            e * e + f * f + c * c,
            a * d + d * b + e * f,
            a * e + d * f + e * c,
            d * e + b * f + f * c,
        )
    x, y, z = (a, d, e) if a > max(b, c) else (d, b, f) if b > c else (e, f, c + 1e-100)
    length = np.sqrt(x * x + y * y + z * z)
    return x / length, y / length, z / length


def table_frame(normal: Array, offset: float) -> Array:
    """The origin is under the camera, and y leads away from it."""
    ahead = np.array([0, -0.05, 1.0]) if abs(normal[2]) < 0.97 else np.array([0, -1.0, 0])
    x = unit(cross(ahead, normal))
    return make_pose(np.column_stack([x, cross(normal, x), normal]), -offset * normal)
