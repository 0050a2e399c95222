"""Finding the surface that the objects rest on. It gives "up", and the floor that no finger may pass."""

import numpy as np

from graspd.geometry import Array, make_pose, unit

HYPOTHESES = 160
VOTERS = 1200
LEVEL = np.cos(np.radians(12))  # A plane this close to the world's horizontal counts as level.


def find_support(points: Array, up: Array | None) -> Array:
    """`camera_from_table` for the support plane among H×W×3 points: z is up, and z = 0 is the surface.

    Args:
        points: In the optical frame, on a coarse grid; z is 0 where there is no reading.
        up: The world's vertical in the optical frame, where it is known.
    """
    valid = points[..., 2] > 0
    if np.count_nonzero(valid) < 3:
        return _table_frame(np.array([0, 0, -1.0]), max(float(points[..., 2].max()), 1.0))
    rng = np.random.default_rng(0)
    rows, columns = np.nonzero(valid)
    cloud = points[rows, columns].astype(np.float64)
    # The surface that matters is the near one in the middle of the picture, not a larger floor or wall around it.
    off_centre = (rows / valid.shape[0] - 0.55) ** 2 + (columns / valid.shape[1] - 0.5) ** 2
    weights = np.exp(-3 * off_centre) / np.maximum(cloud[:, 2], 0.4) ** 1.5
    voters = cloud[rng.choice(len(cloud), VOTERS, p=weights / weights.sum())]
    normals, offsets = _hypotheses(voters, rng)
    tolerance = _tolerance(voters).astype(np.float32)
    heights = np.column_stack([normals, offsets]).astype(np.float32) @ np.vstack([voters.T, np.ones(VOTERS)]).astype(
        np.float32
    )
    on = np.count_nonzero(np.abs(heights) < tolerance, axis=1)
    # Much just under a plane makes it the top of something. A floor far under it is no objection.
    just_under = np.count_nonzero((heights < -3 * tolerance) & (heights > -0.25), axis=1)
    best = np.argmax(on * _prior(normals, up) / (1 + 3 * just_under / np.maximum(on, 1)))
    return _table_frame(*_refit(cloud, weights, normals[best], offsets[best]))


def _tolerance(points: Array) -> Array:
    """Depth noise grows with the square of the distance."""
    tolerance: Array = 0.003 + 0.004 * points[:, 2] ** 2
    return tolerance


def _hypotheses(voters: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Planes through triples of points, facing the camera."""
    first = voters[:HYPOTHESES]
    # Of a few random partners take the closer ones: they are likelier to share a surface.
    partners = voters[rng.integers(0, len(voters), (HYPOTHESES, 5))] - first[:, None]
    order = np.argsort(np.einsum("ijk,ijk->ij", partners, partners), axis=1)
    each = np.arange(HYPOTHESES)
    normals = unit(np.cross(partners[each, order[:, 0]], partners[each, order[:, 1]]))
    normals[~normals.any(1)] = (0, 0, -1)
    offsets = -np.einsum("ij,ij->i", normals, first)
    return normals * np.where(offsets < 0, -1, 1)[:, None], np.abs(offsets)


def _prior(normals: Array, up: Array | None) -> Array:
    if up is not None:
        return np.where(np.abs(normals @ up) > LEVEL, 1.0, 0.02)
    # Cameras mostly stand upright and look down, so a table's normal points up the picture and a wall's does not.
    sideways, downward = np.abs(normals[:, 0]), normals[:, 1]
    return np.where((downward > 0.3) | (sideways > 0.6), 0.25, 1.0)


def _refit(cloud: Array, weights: Array, normal: Array, offset: float) -> tuple[Array, float]:
    tolerance = _tolerance(cloud)
    for slack in (2.0, 1.5, 1.0, 1.0):
        pull = weights * np.maximum(1 - ((cloud @ normal + offset) / (slack * tolerance)) ** 2, 0) ** 2
        if np.count_nonzero(pull) < 10:
            break
        centre = pull @ cloud / pull.sum()
        centred = cloud - centre
        normal = np.linalg.eigh((centred.T * pull) @ centred)[1][:, 0]
        normal = -normal if normal @ centre > 0 else normal
        offset = float(-normal @ centre)
    return normal, offset


def _table_frame(normal: Array, offset: float) -> Array:
    """The origin is under the camera, and y leads away from it."""
    ahead = np.array([0, -0.05, 1.0]) if abs(normal[2]) < 0.97 else np.array([0, -1.0, 0])
    x = unit(np.cross(ahead, normal))
    return make_pose(np.column_stack([x, np.cross(normal, x), normal]), -offset * normal)
