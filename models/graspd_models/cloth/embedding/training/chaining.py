"""Following a garment's points through a whole sequence, by chaining the flow.

Flow alone drifts, and loses whatever goes out of sight. So the points are held together as cloth is: none may get
further from another than it lies on the flat garment.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from graspd.geometry import Array
from graspd_kernels import fast_kernel

PARTICLES, LINKS = 400, 10
SEEN, SAME_PATCH = 0.5, 0.25  # In particle spacings, from the cloud; and in descriptor units.
NO_LINK = 1e3
ROUNDS, RELAXATIONS = 4, 5
type Flow = Callable[[Array, Array, Array], Array]


class Chained(NamedTuple):
    """One frame."""

    points: Array
    """Centred in x and y, since they are kept at half precision."""
    chart: Array
    """Each point's descriptor in the anchor frame."""
    known: Array
    """Whether the chain gives it one."""


def chain(flow: Flow, clouds: Sequence[Array], anchor: int, chart: Array) -> list[Chained]:
    """From one frame, whose points have the descriptors `chart`, to both ends of the sequence."""
    chosen = _spread(clouds[anchor], min(PARTICLES, len(chart)))
    start, chart = clouds[anchor][chosen].astype(np.float32), chart[chosen]
    lengths, links = (each[:, 1:] for each in KDTree(start).query(start, LINKS + 1))
    spacing = float(np.median(lengths[:, 2]))
    lengths[np.linalg.norm(chart[links] - chart[:, None], axis=2) > 2 * SAME_PATCH] = NO_LINK  # Another layer.
    frames = {anchor: _label(clouds[anchor], start, chart, spacing)}
    for step, end in ((1, len(clouds)), (-1, -1)):
        particles = start.copy()
        for frame in range(anchor + step, end, step):
            before, after = clouds[frame - step], clouds[frame]
            _advance(particles, flow(before, after, particles), before, after, links, lengths, spacing)
            frames[frame] = _label(after, particles, chart, spacing)
    return [frames[frame] for frame in range(len(clouds))]


def _advance(
    particles: Array, motion: Array, before: Array, after: Array, links: Array, lengths: Array, spacing: float
) -> None:
    seen, tree = KDTree(before).query(particles)[0] < SEEN * spacing, KDTree(after)
    # What lies unseen on the table stays there. What hangs unseen is likelier to move with the rest.
    particles += motion * (seen | (particles[:, 2] > spacing))[:, None]
    firmness = np.where(seen, 1.0, 0.2)
    for _ in range(ROUNDS):
        # Each measured point draws its nearest particle, which brings hidden ones back into sight.
        owners = KDTree(particles).query(after[::2])[1]
        counts = np.bincount(owners, minlength=len(particles))[:, None]
        sums = np.column_stack([np.bincount(owners, axis, len(particles)) for axis in after[::2].T])
        particles += 0.4 * (sums - counts * particles) / (counts + 1)
        gaps, nearest = tree.query(particles)
        particles += 0.3 * (after[nearest] - particles) * (seen & (gaps < 2 * spacing) & (counts[:, 0] > 0))[:, None]
        _relax(particles, links, lengths, firmness)
    np.maximum(particles[:, 2], 0, out=particles[:, 2])


@fast_kernel
def _relax(particles: Array, links: Array, lengths: Array, firmness: Array) -> None:
    for _ in range(RELAXATIONS):
        for i in range(len(particles)):
            for k in range(links.shape[1]):
                j, apart = links[i, k], 1e-12
                for axis in range(3):
                    apart += (particles[j, axis] - particles[i, axis]) ** 2
                if lengths[i, k] < NO_LINK:
                    excess = 1 - lengths[i, k] / np.sqrt(apart)
                    # Cloth cannot stretch, but it can buckle between two points.
                    share = (0.5 * excess if excess > 0 else 0.1 * max(excess, -1)) / (firmness[i] + firmness[j])
                    for axis in range(3):
                        move = share * (particles[j, axis] - particles[i, axis])
                        particles[i, axis] += firmness[j] * move
                        particles[j, axis] -= firmness[i] * move


def _label(points: Array, particles: Array, chart: Array, spacing: float) -> Chained:
    gaps, nearest = KDTree(particles).query(points, 4)
    same = np.linalg.norm(chart[nearest] - chart[nearest[:, :1]], axis=2) < 2 * SAME_PATCH
    weights = same / (gaps + 0.2 * spacing) ** 2
    blended = np.einsum("nk,nkd->nd", weights / weights.sum(1, keepdims=True), chart[nearest])
    return Chained(
        (points - points.mean(0) * (1, 1, 0)).astype(np.float16),
        blended.astype(np.float16),
        (gaps[:, 0] < spacing) & same[:, :3].all(1),
    )


@fast_kernel
def _spread(points: Array, count: int) -> Array:
    """Each as far as can be from those before it."""
    chosen, gaps = np.zeros(count, np.int64), np.full(len(points), 1e9)
    for n in range(1, count):
        gaps = np.minimum(gaps, np.square(points - points[chosen[n - 1]]).sum(1))
        chosen[n] = gaps.argmax()
    return chosen
