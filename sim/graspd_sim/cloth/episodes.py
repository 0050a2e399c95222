"""A flat garment, handled at random: dragged, folded, lifted and dropped."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array, unit
from graspd_sim.cloth.garments import Garment
from graspd_sim.cloth.world import ClothWorld

ACTIONS, SETTLING_SECONDS = 2, 0.4
MAX_STRETCH = 1.3  # Of the mean edge. Past it the solver has failed.


class Episode(NamedTuple):
    garment: Garment
    vertices: Array
    """T×V×3, every tenth of a second."""
    resting: Array
    """The frames at which it lies still, let go."""


def play(garment: Garment, rng: Generator) -> Episode:
    while True:
        world = ClothWorld(garment, rng.uniform(0, 2 * np.pi), rng.uniform(0.4, 1.1))
        frames, resting = [world.vertices], [0]
        for action in rng.choice(3, ACTIONS, p=(0.45, 0.3, 0.25)):
            frames += (_fold, _drag, _lift)[action](world, rng)
            frames += world.rest(SETTLING_SECONDS + 0.2 * (action == 2))
            resting.append(len(frames) - 1)
        vertices = np.array(frames, np.float32)
        lengths = np.linalg.norm(np.diff(vertices[:, garment.triangles], axis=2), axis=3).mean((1, 2))
        if lengths.max() < MAX_STRETCH * lengths[0]:
            return Episode(garment, vertices, np.array(resting))


def _fold(world: ClothWorld, rng: Generator) -> Iterator[Array]:
    held, size = _grip(world, rng, hands=1 + (rng.random() < 0.35), anywhere=0), world.garment.size
    vertices = world.vertices
    starts, centre = vertices[held], vertices.mean(0)
    inward = (centre - starts.mean(0)) * (1, 1, 0)
    swerve = rng.normal(0, 0.3 if len(held) == 1 else 0.08)
    offset = (inward + swerve * np.cross((0, 0, 1), inward)) * rng.choice([rng.uniform(0.7, 2), 2], p=(0.7, 0.3))
    ends, length = starts + offset, float(np.linalg.norm(offset))
    ends[:, 2] = vertices[:, 2].max() + 2 * world.garment.thickness
    return world.move(held, ends, length * rng.uniform(0.15, 0.4), _seconds(0.6 + 0.7 * length / size, world))


def _drag(world: ClothWorld, rng: Generator) -> Iterator[Array]:
    held, size = _grip(world, rng, hands=1, anywhere=0.4), world.garment.size
    offset = unit(rng.normal(size=3) * (1, 1, 0)) * rng.uniform(0.1, 0.55) + (0, 0, 0.03)
    return world.move(held, world.vertices[held] + size * offset, size * rng.uniform(0, 0.15), _seconds(0.8, world))


def _lift(world: ClothWorld, rng: Generator) -> Iterator[Array]:
    held, size = _grip(world, rng, hands=1 + (rng.random() < 0.4), anywhere=0.4), world.garment.size
    starts = world.vertices[held]
    sideways = (world.vertices.mean(0) - starts.mean(0)) * (1, 1, 0) * rng.uniform(0, 1) + rng.normal(0, 0.08 * size, 3)
    ends = starts.mean(0) + (starts - starts.mean(0)) * rng.uniform(0.7, 1) + sideways
    ends[:, 2] = size * rng.uniform(0.3, 1.15)
    yield from world.move(held, ends, 0, _seconds(1.1, world))
    if rng.random() < 0.5:  # Laid down as it is drawn along, not dropped.
        ends = ends * (1, 1, 0.15) + unit(rng.normal(size=3) * (1, 1, 0)) * size * rng.uniform(0.2, 0.8)
        yield from world.move(held, ends, 0, _seconds(0.9, world))


def _grip(world: ClothWorld, rng: Generator, hands: int, anywhere: float) -> Array:
    """Vertices that nothing covers: mostly corners, else on the rim or, with that chance, anywhere."""
    garment, vertices = world.garment, world.vertices
    apart = np.linalg.norm(vertices[:, None, :2] - vertices[:, :2], axis=2)
    in_cloth = np.linalg.norm(garment.flat[:, None] - garment.flat, axis=2)
    over = (apart < 0.04 * garment.size) & (vertices[:, 2] > vertices[:, None, 2] + garment.thickness / 2)
    weights = np.full(len(vertices), anywhere / len(vertices) + 1e-9)
    weights[: garment.rim] += 0.3 / garment.rim
    weights[garment.corners] += 0.7 / len(garment.corners)
    weights *= np.where((over & (in_cloth > 0.15 * garment.size)).any(1), 1e-3, 1)
    first = rng.choice(len(weights), p=weights / weights.sum())
    if hands == 1:
        return np.array([first])
    # The other hand takes the same side: it is far from the first, and the line between them misses the middle.
    off_centre = np.linalg.norm((vertices[first] + vertices)[:, :2] / 2 - vertices[:, :2].mean(0), axis=1)
    weights *= (apart[first] * off_centre) ** 4 + 1e-30
    weights[first] = 0
    return np.array([first, rng.choice(len(weights), p=weights / weights.sum())])


def _seconds(typical: float, world: ClothWorld) -> float:
    return typical * float(np.sqrt(world.garment.size / 0.5))
