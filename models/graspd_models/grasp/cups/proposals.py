"""First guesses: rays at points of the predicted surfaces, mostly over each object's middle."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array, unit
from graspd.values.constraints import Cone
from graspd_kernels import fast_kernel
from graspd_models.grasp.candidates import Candidates

SITES = 192
HEIGHT_COUNTS = 0.4  # A site that is a centimetre higher is as good as one this much nearer the middle.
SQUARE_SHARE, ALONG_CONE_SHARE = 0.55, 0.35
MOST_LEAN = 0.85  # Of the bellows' tilt.
SCATTER = 0.15  # Radians.


class Sites(NamedTuple):
    objects: Array
    points: Array
    """M×SITES×3, those first where the object would hang most level."""
    middles: Array


def sites_on(clouds: Array, objects: tuple[int, ...]) -> Sites:
    """On some of M×3×K clouds."""
    clouds = clouds[list(objects)]
    middles = clouds.mean(2)
    points = clouds[:, :, np.linspace(0, clouds.shape[2] - 1, SITES).astype(int)].transpose(0, 2, 1)
    levers = np.linalg.norm(points[..., :2] - middles[:, None, :2], axis=2)
    order = np.argsort(levers - HEIGHT_COUNTS * points[..., 2], axis=1)
    return Sites(np.array(objects), np.take_along_axis(points, order[..., None], axis=1), middles)


def propose(sites: Sites, eyes: Array, max_tilt: float, cone: Cone, count: int, rng: Generator) -> Candidates:
    """Most come along a line of sight, which is known to be clear. Fitting turns each square to its surface, but for
    as many radians as its standoff says: beside a wall, only a cup that leans has room for its body."""
    which = np.arange(count) % len(sites.objects)
    points = sites.points[which, (SITES * rng.random(count) ** 3).astype(int)]
    points[:, :2] += (sites.middles[which, :2] - points[:, :2]) * rng.uniform(-1, 1, (count, 1)).clip(0)
    sight_lines = unit(points - eyes[rng.integers(len(eyes), size=count)])
    approaches = np.where(rng.random((count, 1)) < ALONG_CONE_SHARE, cone.direction, sight_lines)
    approaches = unit(approaches + SCATTER * rng.standard_normal((count, 3)))
    leans = MOST_LEAN * max_tilt * rng.random(count) * (rng.random(count) > SQUARE_SHARE)
    poses = np.tile(np.eye(4, dtype=np.float32), (count, 1, 1))
    poses[:, :3, 3] = points
    face(poses, approaches, rng.standard_normal((count, 3)))
    return Candidates.at(poses, sites.objects[which], np.zeros(count), leans.astype(np.float32))


@fast_kernel
def face(poses: Array, approaches: Array, sideways: Array) -> None:
    """Turn each pose, in place, to its unit approach, with its x as near as can be to its `sideways`."""
    for i in range(len(poses)):
        m, along, length = poses[i], 0.0, 0.0
        for row in range(3):
            m[row, 2] = approaches[i, row]
            along += sideways[i, row] * m[row, 2]
        for row in range(3):
            # The second term keeps an x that lay along the approach from vanishing.
            m[row, 0] = sideways[i, row] - along * m[row, 2] + 1e-4 * (row == 2) - 1e-4 * m[2, 2] * m[row, 2]
        for row in range(3):
            m[row, 1] = m[(row + 1) % 3, 2] * m[(row + 2) % 3, 0] - m[(row + 2) % 3, 2] * m[(row + 1) % 3, 0]
            length += m[row, 1] ** 2
        for row in range(3):
            m[row, 1] /= np.sqrt(length)
        for row in range(3):
            m[row, 0] = m[(row + 1) % 3, 1] * m[(row + 2) % 3, 2] - m[(row + 2) % 3, 1] * m[(row + 1) % 3, 2]
