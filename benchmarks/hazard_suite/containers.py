"""Totes and bins, which stand at z = 0 over the origin, and what they stand on."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from graspd.geometry import Array
from hazard_suite.cameras import Camera, Span, camera_above
from hazard_suite.props import any_color, dark_color, dull_color, floor
from hazard_suite.solids import Body, Solid, block, corners_of


@dataclass(frozen=True, eq=False)
class Tote:
    size: Array
    """Inner x, y and z."""
    wall: float
    """The thickness of its walls, and so the height of its inner floor."""
    solids: list[Solid]

    @property
    def outer(self) -> Array:
        """Half its outer length and width, and the height of its rim."""
        return np.asarray(self.size / (2, 2, 1) + self.wall)

    @property
    def workspace(self) -> Array:
        """What a user would type: its inside, down to its underside."""
        x, y = self.size[:2] / 2
        return np.array([(-x, -y, 0), (x, y, max(self.outer[2], 0.075))])


def make_tote(
    rng: Generator, least: ArrayLike, most: ArrayLike, walls: Span = (0.003, 0.012), black: bool = False
) -> Tote:
    """Of an inner size between `least` and `most`. A `black` one's walls give no depth, nor at times its floor."""
    size, wall = rng.uniform(np.asarray(least), np.asarray(most)), rng.uniform(*walls)
    color = dark_color(rng) if black else any_color(rng) if rng.random() < 0.7 else dull_color(rng)
    sides = Body("the tote's wall", color, surface="black" if black else "matte")
    base = Body("the tote's floor", color, surface="black" if black and rng.random() < 0.4 else "matte")
    x, y, rim = size[0] / 2, size[1] / 2, size[2] + wall
    solids = [block(base, (-x, -y, 0), (x, y, wall))]
    for sign in (-1, 1):
        solids.append(block(sides, (sign * x, -y - wall, 0), (sign * (x + wall), y + wall, rim)))
        solids.append(block(sides, (-x, sign * y, 0), (x, sign * (y + wall), rim)))
    return Tote(size, wall, solids)


def stand(rng: Generator, tote: Tote, margin: float) -> list[Solid]:
    """With the floor below. Its top reaches `margin` past the tote, which may hide it."""
    x, y = tote.outer[:2] + margin
    height, body = rng.uniform(0.35, 0.9), Body("the stand", dull_color(rng))
    top = block(body, (-x, -y, -0.02), (x, y, 0))
    return [top, block(body, (-0.04, -0.04, -height), (0.04, 0.04, -0.02)), floor(rng, -height)]


def camera_over(rng: Generator, tote: Tote, distances: Span = (0.65, 1.2), tilts_deg: Span = (0, 20)) -> Camera:
    """With the whole tote in the picture."""
    camera = camera_above(rng, (0, 0, tote.outer[2] / 2), distances, tilts_deg)
    return camera.backed_off(corners_of(tote.solids), -camera.pose[:3, 2])
