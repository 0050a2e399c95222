"""Colours, tables, and loose objects that fit an 80 mm hand."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from graspd.geometry import Array
from hazard_suite.contact import gap
from hazard_suite.solids import Body, Solid, Surface, ball, block, corners_of, moved, placed, rested, rod, upright

type Maker = Callable[[Generator], list[Solid]]
"""Makes one object, near the origin."""

TRIES = 12  # To find room for one object.


def any_color(rng: Generator) -> Array:
    return rng.uniform(25, 250, 3)


def dull_color(rng: Generator) -> Array:
    return rng.uniform(70, 220) + rng.uniform(-22, 22, 3)


def dark_color(rng: Generator) -> Array:
    return rng.uniform(8, 32) + rng.uniform(0, 6, 3)


def floor(rng: Generator, height: float) -> Solid:
    return block(Body("the floor", dull_color(rng)), (-6, -6, height - 0.1), (6, 6, height))


def table(
    rng: Generator, sides: ArrayLike | None = None, dark: bool = False, surface: Surface = "matte"
) -> list[Solid]:
    """With its top at z = 0, and the floor below. `sides` are how far it reaches along −x, −y, +x and +y."""
    left, near, right, far = rng.uniform(0.38, 1.1, 4) if sides is None else np.asarray(sides)
    paint = dark_color if dark else dull_color if rng.random() < 0.8 else any_color
    top = block(Body("the table", paint(rng), surface=surface), (-left, -near, -0.04), (right, far, 0))
    return [top, floor(rng, -rng.uniform(0.65, 0.95))]


def loose(name: str, color: Array, surface: Surface = "matte") -> Body:
    return Body(name, color, "loose", surface)


def standing_object(rng: Generator, heights: tuple[float, float] = (0.025, 0.13)) -> list[Solid]:
    """A box is narrow along y."""
    width, height = rng.uniform(0.025, 0.058), rng.uniform(*heights)
    if rng.random() < 0.4:
        return [upright(loose("a can", any_color(rng)), "cylinder", (width, width, height))]
    return [upright(loose("a box", any_color(rng)), "box", (rng.uniform(width, 0.12), width, height))]


def any_object(rng: Generator) -> list[Solid]:
    form, width = rng.random(), rng.uniform(0.022, 0.056)
    if form < 0.2:
        half = rng.uniform(0.03, 0.07)
        return [rod(loose("a roll", any_color(rng)), (-half, 0, 0), (half, 0, 0), width)]
    if form < 0.35:
        return [upright(loose("a ball", any_color(rng)), "ellipsoid", (width * rng.uniform(1, 1.6), width, width))]
    return standing_object(rng)


def flat_bar(rng: Generator) -> list[Solid]:
    return [upright(loose("a bar", any_color(rng)), "box", rng.uniform((0.06, 0.02, 0.012), (0.13, 0.045, 0.022)))]


def chain(body: Body, joints: Sequence[Array], diameter: float) -> list[Solid]:
    """Rods from each joint to the next, with a ball at each bend and at the end."""
    rods = [rod(body, start, end, diameter) for start, end in pairwise(joints)]
    return rods + [ball(body, joint, diameter) for joint in joints[1:]]


def scatter(
    rng: Generator,
    count: int,
    area: ArrayLike,
    *,
    make: Maker = any_object,
    height: float = 0,
    spacing: float = 0.03,
    clear_of: Sequence[Solid] = (),
    clearance: float = 0.04,
    turn: float = np.pi,
) -> list[Solid]:
    """Up to `count` objects that rest at `height`, wholly inside a rectangle of sides `area` about the origin."""
    half = np.asarray(area)[:2] / 2
    solids: list[Solid] = []
    for _ in range(count):
        made = rested(make(rng), height)
        for _ in range(TRIES):
            tried = moved(made, placed((*rng.uniform(-half, half), 0), rng.uniform(-turn, turn)))
            inside = (np.abs(corners_of(tried)[:, :2]) < half).all()
            if inside and gap(tried, solids) >= spacing and gap(tried, clear_of) >= clearance:
                solids += tried
                break
    return solids
