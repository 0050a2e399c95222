"""Arrangements of procedural objects at rest on a table whose top is z = 0, around the origin."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from graspd.geometry import Array, make_pose, transform
from graspd_sim.physics.items import Item
from graspd_sim.physics.objects import STANDING_KINDS, draw_object, graspable_scale, kind_of, make_object
from graspd_sim.physics.world import World

Block = tuple[Array, Array]
"""A fixed box: its size and its pose."""

# Each style's share of the mix. Piles, packs and bins hold objects that a hand can close on.
STYLES = {"pile": 0.3, "packed": 0.2, "bin": 0.12, "spread": 0.16, "heap": 0.14, "rows": 0.08}
FEW_PRODUCTS_SHARE = 0.4  # Of bins and heaps, that hold many of the same things, as in a warehouse.
SQUARE_TURNS = Rotation.create_group("O")


@dataclass(frozen=True)
class Placed:
    seed: int
    scale: float
    pose: Array

    @property
    def item(self) -> Item:
        parts = make_object(self.seed).parts
        return Item.of(f"{kind_of(self.seed)} {self.seed}", [part.vertices * self.scale for part in parts])

    def move(self, points: Array) -> Array:
        """Points of the unscaled object, in the world."""
        return transform(self.pose, points * np.float32(self.scale))


@dataclass(frozen=True)
class Layout:
    style: str
    objects: list[Placed]
    walls: list[Block]
    radius: float
    """Half the side of a square that holds the objects' centres."""

    def build(self, world: World) -> None:
        set_table(world, self.walls)
        for placed in self.objects:
            world.add_object(world.object_urdf(placed.seed), placed.pose, placed.scale)


def bin_walls(half_x: float, half_y: float, height: float, thickness: float, lean: float) -> list[Block]:
    """Four walls around a floor of the given half sides, leaning out by `lean` radians."""
    walls = []
    for turn, (reach, half) in enumerate([(half_x, half_y), (half_y, half_x)] * 2):
        yaw = Rotation.from_euler("z", turn * np.pi / 2)
        size = np.array([thickness, 2 * (half + thickness + height * np.sin(lean)), height])
        centre = yaw.apply([reach + thickness / 2 + height / 2 * np.sin(lean), 0, height / 2 * np.cos(lean)])
        walls.append((size, make_pose((yaw * Rotation.from_euler("y", lean)).as_matrix(), centre)))
    return walls


def make_layout(world: World, seeds: Sequence[int], rng: Generator, style: str | None = None) -> Layout:
    """Arrange objects drawn from `seeds` in `world`, and let them come to rest."""
    style = style or str(rng.choice(list(STYLES), p=list(STYLES.values())))
    radius = rng.uniform(*{"pile": (0.04, 0.08), "packed": (0.06, 0.1), "spread": (0.1, 0.3)}.get(style, (0.09, 0.19)))
    walls = []
    if style == "bin" or (style in ("rows", "heap") and rng.random() < 0.35):
        sides = radius + rng.uniform(0.04, 0.1, 2)
        walls = bin_walls(
            sides[0], sides[1], rng.uniform(0.05, 0.22), rng.uniform(0.004, 0.02), max(0, rng.uniform(-0.2, 0.4))
        )
    set_table(world, walls)
    builder = Builder(world, seeds, rng, radius)
    if style in ("bin", "heap") and rng.random() < FEW_PRODUCTS_SHARE:
        builder.products = [builder.draw(("box",) if rng.random() < 0.6 else None) for _ in range(rng.integers(1, 4))]
    if style == "rows":
        builder.rows()
    elif style in ("packed", "spread"):
        builder.apart(int(rng.integers(1, 9 if style == "packed" else 13)), packed=style == "packed")
    elif style == "heap":
        builder.heap(int(rng.integers(2, 15)))
    else:
        builder.pile(int(rng.integers(1, 9) if style == "pile" else rng.integers(2, 18)), fenced=style == "pile")
    return Layout(style, builder.finish(), walls, radius)


def tight_layout(world: World, seeds: Sequence[int], opening: float, rng: Generator) -> Layout:
    """A few objects about as wide as a hand opens, where a millimetre decides a grasp."""
    set_table(world, [])
    builder = Builder(world, seeds, rng, 0.08)
    for _ in range(rng.integers(1, 5)):
        seed = builder.draw(("box", "can", "fruit", "bottle")[: rng.choice([2, 2, 4])])
        turn = SQUARE_TURNS[int(rng.integers(24))] if rng.random() < 0.4 else Rotation.identity()
        size = np.abs(turn.apply(make_object(seed).extents))
        scale = opening * rng.triangular(0.75, 0.9, 1.2) / size[:2].min()
        if scale * size.max() < 0.26:
            body = builder.add(seed, scale, builder.yaw() * turn)
            if world.touches_an_object(body):
                world.remove(body)
    return Layout("packed", builder.finish(), [], builder.radius)


def set_table(world: World, walls: list[Block]) -> None:
    world.reset()
    world.add_table(side=3)
    for size, pose in walls:
        world.add_block(size, pose)


class Builder:
    """Sets objects down in a world, one by one."""

    def __init__(self, world: World, seeds: Sequence[int], rng: Generator, radius: float) -> None:
        self.world, self.seeds, self.rng, self.radius = world, seeds, rng, radius
        self.added: dict[int, tuple[int, float]] = {}
        self.products: list[int] = []

    def draw(self, kinds: Sequence[str] | None = None) -> int:
        return draw_object(self.products, self.rng) if self.products else draw_object(self.seeds, self.rng, kinds)

    def yaw(self) -> Rotation:
        return Rotation.from_euler("z", self.rng.uniform(0, 2 * np.pi))

    def on_a_side(self) -> Rotation:
        return self.yaw() * SQUARE_TURNS[int(self.rng.integers(24))]

    def add(self, seed: int, scale: float, turn: Rotation, spot: Array | None = None, on_top: bool = False) -> int:
        """Put an object just above the table, or above whatever is under it."""
        spot = self.rng.uniform(-self.radius, self.radius, 2) if spot is None else spot
        lowest = turn.apply(make_object(seed).triangles.reshape(-1, 3))[:, 2].min() * scale
        pose = make_pose(turn.as_matrix(), (*spot, 0.002 - lowest))
        body = self.world.add_object(self.world.object_urdf(seed), pose, scale)
        # Damping stops round things rolling for longer than anyone would wait.
        self.world.call("changeDynamics", body, -1, angularDamping=0.9, linearDamping=0.3)
        while on_top and self.world.touches_an_object(body):
            pose[2, 3] += 0.012
            self.world.place(body, pose)
        self.added[body] = seed, scale
        return body

    def apart(self, count: int, packed: bool) -> None:
        for _ in range(3 * count):
            seed = self.draw(STANDING_KINDS if packed and self.rng.random() < 0.9 else None)
            scale = self.rng.uniform(0.7, 1.15)
            if packed:
                scale = min(scale, graspable_scale(seed, self.rng.uniform(0.045, 0.078), standing=True))
            stands = (kind_of(seed) in (*STANDING_KINDS, "bowl", "glass", "thin")) and (
                packed or self.rng.random() < 0.75
            )
            body = self.add(seed, scale, self.yaw() if stands else self.on_a_side())
            if self.world.touches_an_object(body):
                self.world.remove(body)
            if len(self.world.objects) == count:
                return

    def pile(self, count: int, fenced: bool) -> None:
        side = self.radius + 0.08
        fence = [self.world.add_block(*wall) for wall in bin_walls(side, side, 0.15, 0.02, 0)] if fenced else []
        for _ in range(count):
            seed = self.draw()
            scale = graspable_scale(seed, self.rng.uniform(0.045, 0.075), standing=False)
            self.add(seed, scale, Rotation.random(None, self.rng), on_top=True)
            self.world.step(15)
        self.world.settle(0.5)
        for wall in fence:
            self.world.remove(wall)

    def heap(self, count: int) -> None:
        """Things set down on one another, mostly flat, as people leave them."""
        self.radius *= min(1, count / 7)
        for _ in range(count):
            seed = self.draw(("box", "can", "thin") if self.rng.random() < 0.5 else None)
            turn = self.yaw() if self.rng.random() < 0.4 else self.on_a_side()
            self.add(seed, self.rng.uniform(0.7, 1.25), turn, on_top=True)
            self.world.step(15)

    def rows(self) -> None:
        """Boxes and cans side by side or stacked, often all alike."""
        alike, stacked = self.rng.random(2) < (0.5, 0.3)
        gap = self.rng.uniform(0.0025, 0.008)
        seed, turn = self.draw(("box",)), SQUARE_TURNS[int(self.rng.integers(24))]
        corner, row_depth = np.full(2, -self.radius), 0.0
        for _ in range(self.rng.integers(2, 5 if stacked else 16)):
            if not alike:
                seed = self.draw(("box", "can"))
                turn = turn if kind_of(seed) == "box" else Rotation.identity()
            size = np.abs(turn.apply(make_object(seed).extents))[:2] + gap
            if stacked:
                self.add(
                    seed, 1, Rotation.from_euler("z", self.rng.normal(0, 0.3)) * turn, self.rng.normal(0, 0.01, 2), True
                )
                continue
            if row_depth and corner[0] + size[0] > self.radius + 0.04:
                corner, row_depth = np.array([-self.radius, corner[1] + row_depth]), 0.0
            if row_depth == 0 and self.added and corner[1] + size[1] > self.radius + 0.04:
                return
            self.add(seed, 1, turn, corner + size / 2)
            corner, row_depth = corner + size * (1, 0), max(row_depth, size[1])

    def finish(self) -> list[Placed]:
        self.world.settle(1.25)
        for body in list(self.world.objects):
            position = self.world.position(body)
            if np.abs(position[:2]).max() > self.radius + 0.2 or not 0 < position[2] < 0.6:
                self.world.remove(body)
        return [Placed(*self.added[body], self.world.pose(body)) for body in self.world.objects]
