"""The table and the tote: what is dropped in, and where the camera stands."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from graspd.geometry import Array, make_pose, transform
from graspd_sim.physics.items import Item
from graspd_sim.physics.rigid_world import RigidWorld, Tool
from graspd_sim.scenes.layouts import Block, bin_walls
from graspd_sim.sensors.views import orbit

DENSITIES = (200, 1200)  # Kilograms a cubic metre.
WALL_THICKNESS = 0.01
DROP_GAP, DROP_INTERVAL, DROP_TRIES = 0.02, 0.2, 5
AIM = np.array([0, 0, 0.03])


@dataclass(frozen=True)
class Place:
    """Centred on the origin, with its floor at z = 0."""

    objects: int
    half_sides: tuple[float, float]
    """An object whose centre leaves these is lost."""
    wall_height: float
    spread: tuple[float, float]
    """How far from the middle objects are dropped."""
    distances: tuple[float, float]
    tilts: tuple[float, float]
    """The camera's, in degrees from vertical."""

    @property
    def walls(self) -> list[Block]:
        return bin_walls(*self.half_sides, self.wall_height, WALL_THICKNESS, 0) if self.wall_height else []

    def lay(self, items: Sequence[Item], tool: Tool, rng: Generator) -> RigidWorld:
        """A world with the items dropped in one by one. Any that roll away are dropped again."""
        world = RigidWorld(items, [item.mass(rng.uniform(*DENSITIES)) for item in items], tool, self.walls)
        for _ in range(DROP_TRIES):
            for index in sorted(set(range(len(items))) - world.present):
                world.place(index, self._drop_pose(world, items[index], rng))
                world.step(DROP_INTERVAL)
            self.settle(world)
            if len(world.present) == len(items):
                break
        return world

    def settle(self, world: RigidWorld) -> None:
        """Let everything come to rest, and take away what is lost."""
        world.settle()
        while lost := [index for index in world.present if (abs(world.centre(index)[:2]) > self.half_sides).any()]:
            for index in lost:
                world.remove(index)
            world.settle()

    def view(self, rng: Generator) -> Array:
        """`world_from_camera`. Over a tote, the picture's long side lies along the tote's."""
        azimuth = -np.pi / 2 if self.wall_height else rng.uniform(0, 2 * np.pi)
        return orbit(AIM, rng.uniform(*self.distances), np.radians(rng.uniform(*self.tilts)), azimuth)

    def _drop_pose(self, world: RigidWorld, item: Item, rng: Generator) -> Array:
        """Any way up, clear of the walls, and just above whatever is below it."""
        rotation = Rotation.random(None, rng).as_matrix()
        low, high = _bounds(item, make_pose(rotation, (0, 0, 0)))
        middle, reach = (low + high)[:2] / 2, (high - low)[:2] / 2
        room = np.minimum(self.spread, (self.half_sides - reach).clip(0))
        spot = rng.uniform(-room, room)
        others = [_bounds(world.items[index], world.pose(index)) for index in world.present]
        below = [top[2] for foot, top in others if ((foot[:2] < spot + reach) & (top[:2] > spot - reach)).all()]
        return make_pose(rotation, (*(spot - middle), max(below, default=0) + DROP_GAP - low[2]))


def _bounds(item: Item, pose: Array) -> tuple[Array, Array]:
    vertices = transform(pose, item.vertices)
    return vertices.min(0), vertices.max(0)


PLACES = {
    "table": Place(6, (0.3, 0.3), wall_height=0, spread=(0.1, 0.1), distances=(0.65, 0.85), tilts=(17, 52)),
    "tote": Place(15, (0.275, 0.18), wall_height=0.22, spread=(0.18, 0.1), distances=(0.9, 1.1), tilts=(0, 0)),
}
