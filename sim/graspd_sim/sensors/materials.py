"""What props are made of, to a colour camera and to a depth camera's infrared."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array
from graspd_sim.scenes.props import Prop
from graspd_sim.sensors.prints import FACES, SURFACES

PALEST_SKIN, DARKEST_SKIN = np.array([0.98, 0.82, 0.72]), np.array([0.22, 0.13, 0.09])
BUSY_SHARE = 0.2  # Of tables, totes and all else, that are as patterned as a product.
PRINTED_SHARES = {"product": 0.62, "printed": 0.92, "surface": 0.55}


class Materials(NamedTuple):
    """A row for each prop."""

    colors: Array
    """N×4×3: the ground, then three inks."""
    tiles: Array
    """N×3: the print on the faces across each axis."""
    tile_sizes: Array
    """Metres; or 0 where one tile covers each face."""
    gloss: Array
    infrared: Array
    """The share of a projector's light that comes back."""


def draw_materials(props: Sequence[Prop], rng: Generator) -> Materials:
    count, finishes = len(props), np.array([prop.finish for prop in props])
    is_product, is_surface, is_black = (
        np.isin(finishes, ("product", "printed")),
        finishes == "surface",
        finishes == "black",
    )
    colors = _colors(4 * count, rng).reshape(count, 4, 3)
    colors[:, 1] = np.where(rng.random((count, 1)) < 0.35, rng.uniform(0.85, 1), colors[:, 1])
    tone = DARKEST_SKIN + rng.random((count, 1)) * (PALEST_SKIN - DARKEST_SKIN)
    colors[:, 0] = np.where(finishes[:, None] == "skin", tone * rng.normal(1, 0.03, (count, 3)), colors[:, 0])
    # What is black to infrared is mostly dark to the eye too, but a mirror is not.
    colors[:, 0] *= np.where(is_black & (rng.random(count) < 0.85), rng.uniform(0.02, 0.25, count), 1)[:, None]
    printed = rng.random(count) < [PRINTED_SHARES.get(prop.finish, 0) for prop in props]
    ink = np.where(printed, rng.uniform(0.3, 2.5, count).clip(0, 1), rng.uniform(-0.1, 0.1, count).clip(0))
    is_busy = ~is_product & ~is_black & (finishes != "skin") & (rng.random(count) < BUSY_SHARE)
    ink = np.where(is_busy, rng.uniform(0.5, 1, count), ink * np.where(is_surface, rng.random(count) ** 0.7, 1))
    colors[:, 1:] = colors[:, :1] + ink[:, None, None] * (colors[:, 1:] - colors[:, :1])
    fitted = is_product & (rng.random(count) < 0.92) & printed
    tiles = np.where(
        (fitted | is_busy & (rng.random(count) < 0.7))[:, None],
        rng.integers(FACES, size=(count, 3)),
        FACES + rng.integers(SURFACES, size=(count, 1)),
    )
    tile_sizes = np.where(
        fitted, 0, np.where(is_product, 0.15, np.where(is_busy, 0.25, 0.6)) * rng.lognormal(0, 0.5, count)
    )
    gloss = rng.random(count) ** 3
    infrared = np.where(is_black, rng.uniform(-0.02, 0.02, count).clip(0), rng.beta(2, 1.2, count) + 0.04)
    rows = (colors.astype(np.float32), tiles, *(each.astype(np.float32) for each in (tile_sizes, gloss, infrared)))
    products = np.array([prop.product if prop.product >= 0 else -1 - index for index, prop in enumerate(props)])
    _, first, product = np.unique(products, return_index=True, return_inverse=True)
    return Materials(*(each[first[product]] for each in rows))


def _colors(count: int, rng: Generator) -> Array:
    saturation = rng.random((count, 1)) ** 0.8
    colors: Array = rng.beta(0.6, 0.6, (count, 3)) * saturation + rng.beta(1, 0.6, (count, 1)) * (1 - saturation)
    return colors
