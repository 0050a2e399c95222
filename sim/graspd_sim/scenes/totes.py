"""What warehouses and factories keep in totes, dropped in and left to settle."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from graspd.geometry import Array
from graspd_sim.physics.objects import CARTON, HARDWARE, draw_object, graspable_scale, make_object
from graspd_sim.physics.world import World
from graspd_sim.scenes.layouts import Builder, Layout, bin_walls, set_table

STYLES = {"cartons": 0.42, "deep": 0.16, "walls": 0.16, "parts": 0.26}
THICKNESS = 0.02  # Of the walls while things fall. Thinner ones let small parts through.


def fill_tote(world: World, seeds: Sequence[int], rng: Generator, style: str | None = None) -> Layout:
    """A heap of like cartons, a deep mixed heap, a few things along the walls, or small hardware."""
    style = style or str(rng.choice(list(STYLES), p=list(STYLES.values())))
    if style == "parts":
        half, height = rng.uniform((0.07, 0.05), (0.17, 0.12)), rng.uniform(0.025, 0.09)
    else:
        half, height = rng.uniform((0.16, 0.12), (0.29, 0.2)), rng.uniform(0.1, 0.3)
    lean = max(0, rng.uniform(-0.2, 0.2))
    fill = {"cartons": _cartons, "deep": _deep, "walls": _along_walls, "parts": _parts}[style]
    return filled(style, Builder(world, seeds, rng, float(half.max())), half, height, lean, fill)


def filled(
    style: str, builder: Builder, half: Array, height: float, lean: float, fill: Callable[[Builder, Array], None]
) -> Layout:
    """A tote of these half sides, with whatever `fill` drops that stays in it."""
    set_table(builder.world, bin_walls(half[0], half[1], height, THICKNESS, lean))
    fill(builder, half)
    inside = [each for each in builder.finish() if (np.abs(each.pose[:2, 3]) < half + height * lean).all()]
    walls = bin_walls(half[0], half[1], height, builder.rng.uniform(0.002, 0.012), lean)
    return Layout(style, inside, walls, builder.radius)


def _cartons(builder: Builder, half: Array) -> None:
    rng = builder.rng
    products = [CARTON + builder.draw() for _ in range(rng.integers(1, 4))]
    for _ in range(rng.integers(6, 24)):
        turn = builder.on_a_side() if rng.random() < 0.5 else builder.yaw()
        drop(builder, draw_object(products, rng), 1, turn, half)


def _deep(builder: Builder, half: Array) -> None:
    for _ in range(builder.rng.integers(8, 20)):
        seed = builder.draw()
        scale = graspable_scale(seed, builder.rng.uniform(0.05, 0.12), standing=False)
        drop(builder, seed, scale, Rotation.random(None, builder.rng), half)


def _along_walls(builder: Builder, half: Array) -> None:
    rng = builder.rng
    for _ in range(rng.integers(1, 7)):
        seed = builder.draw()
        scale = graspable_scale(seed, rng.uniform(0.03, 0.075), standing=False)
        drop(builder, seed, scale, builder.on_a_side(), half, outward=5)


def _parts(builder: Builder, half: Array) -> None:
    rng = builder.rng
    products = [HARDWARE + builder.draw() for _ in range(rng.integers(1, 4))]
    for _ in range(rng.integers(1, 26)):
        lying = builder.yaw() * Rotation.from_euler("x", rng.normal(np.pi / 2, 0.3))
        drop(builder, draw_object(products, rng), 1, lying, half, steps=3)


def drop(
    builder: Builder, seed: int, scale: float, turn: Rotation, half: Array, outward: float = 1, steps: int = 10
) -> None:
    """Clear of the walls. With `outward` over 1, most land against one."""
    reach = np.abs(turn.apply(make_object(seed).triangles.reshape(-1, 3))[:, :2]).max(0) * scale
    spot = builder.rng.uniform(-outward, outward, 2).clip(-1, 1) * (half - reach - 0.001).clip(0)
    builder.add(seed, scale, turn, spot, on_top=True)
    builder.world.step(steps)
