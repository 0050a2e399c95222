"""Things of every size that a hand can take, heaped or standing, as a picking job has them."""

from collections.abc import Sequence

from numpy.random import Generator
from scipy.spatial.transform import Rotation

from graspd.geometry import Array
from graspd.values.grippers import FRANKA_HAND
from graspd_sim.physics.objects import DISH, MOULDED, STANDING_KINDS, TURNED, draw_object, graspable_scale
from graspd_sim.physics.world import World
from graspd_sim.scenes.layouts import Builder, Layout, set_table, tight_layout
from graspd_sim.scenes.totes import drop, filled

STYLES = {"pile": 0.34, "bin": 0.36, "packed": 0.15, "tight": 0.15}
TURNED_SHARE, MOULDED_SHARE, DISH_SHARE, SHRUNK_SHARE = 0.2, 0.25, 0.03, 0.4
DISHES = 200  # They are slow to make.


def assort(world: World, seeds: Sequence[int], rng: Generator) -> Layout:
    style = str(rng.choice(list(STYLES), p=list(STYLES.values())))
    if style == "tight":
        return tight_layout(world, seeds, FRANKA_HAND.max_opening, rng)
    return {"pile": _on_a_table, "bin": _in_a_tote, "packed": _standing}[style](world, seeds, rng)


def _on_a_table(world: World, seeds: Sequence[int], rng: Generator) -> Layout:
    set_table(world, [])
    builder = Builder(world, seeds, rng, rng.uniform(0.04, 0.11))
    for _ in range(rng.integers(2, 9)):
        builder.add(*draw_product(seeds, rng), Rotation.random(None, rng), on_top=True)
        world.step(15)
    return Layout("pile", builder.finish(), [], builder.radius)


def _in_a_tote(world: World, seeds: Sequence[int], rng: Generator) -> Layout:
    def fill(builder: Builder, half: Array) -> None:
        for _ in range(rng.integers(2, 15)):
            drop(builder, *draw_product(seeds, rng), Rotation.random(None, rng), half, outward=rng.uniform(0.5, 1.3))

    half, height = rng.uniform((0.17, 0.13), (0.3, 0.2)), rng.uniform(0.1, 0.28)
    return filled("bin", Builder(world, seeds, rng, float(half.max())), half, height, 0, fill)


def _standing(world: World, seeds: Sequence[int], rng: Generator) -> Layout:
    set_table(world, [])
    builder = Builder(world, seeds, rng, rng.uniform(0.06, 0.1))
    for _ in range(rng.integers(2, 13)):
        seed = draw_object(seeds, rng, STANDING_KINDS) + TURNED * (rng.random() < TURNED_SHARE / 2)
        scale = graspable_scale(seed, rng.uniform(0.045, 0.08), standing=True, most=1.3)
        if world.touches_an_object(body := builder.add(seed, scale, builder.yaw())):
            world.remove(body)
    return Layout("packed", builder.finish(), [], builder.radius)


def draw_product(seeds: Sequence[int], rng: Generator) -> tuple[int, float]:
    """A seed and a scale."""
    seed, chance = draw_object(seeds, rng), rng.random()
    if chance < DISH_SHARE:
        seed = DISH + seed % DISHES
    elif chance < DISH_SHARE + TURNED_SHARE:
        seed += TURNED
    elif chance < DISH_SHARE + TURNED_SHARE + MOULDED_SHARE:
        seed += MOULDED
    scale = graspable_scale(seed, rng.uniform(0.06, 0.078), standing=False, most=1.2)
    return seed, scale * (rng.uniform(0.5, 1) if rng.random() < SHRUNK_SHARE else 1)
