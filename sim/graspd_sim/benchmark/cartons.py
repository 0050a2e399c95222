"""A tote that is packed with cartons, so tightly that no finger fits between them."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array, make_pose
from graspd_sim.benchmark.clearing import Clearing
from graspd_sim.benchmark.places import DENSITIES, Place
from graspd_sim.physics.items import Item, procedural_item
from graspd_sim.physics.objects import CARTON, HELD_OUT_OBJECTS
from graspd_sim.physics.rigid_world import RigidWorld

PACKED_TOTE = Place(0, (0.19, 0.135), wall_height=0.15, spread=(0, 0), distances=(0.65, 0.9), tilts=(0, 12))
NARROWEST = 0.045  # Metres across a carton's top.
GAPS = (0.0003, 0.002)
MOST_SHARES, MOST_LAYERS, TRIES = 3, 2, 8


@dataclass(frozen=True)
class PackedCartons(Clearing):
    """Products side by side, each in a block of one or two layers, until no more fit."""

    place: Place = PACKED_TOTE

    def lay(self, rng: Generator) -> RigidWorld:
        half, left = np.array(self.place.half_sides), -self.place.half_sides[0]
        items, masses, poses = list[Item](), list[float](), list[Array]()
        shares = int(rng.integers(MOST_SHARES)) + 1
        for remaining in np.maximum(shares - np.arange(TRIES), 1):
            item, turn = _carton(rng), np.eye(3) if rng.random() < 0.5 else np.array([(0, -1, 0), (1, 0, 0), (0, 0, 1)])
            pitch = np.abs(turn) @ item.solid.extents + (*rng.uniform(*GAPS, 2), GAPS[0])
            columns = max(int((half[0] - left) / remaining / pitch[0]), int(left + pitch[0] < half[0]))
            counts = columns, int(2 * half[1] / pitch[1]), int(rng.integers(MOST_LAYERS)) + 1
            mass = item.mass(rng.uniform(*DENSITIES))
            for cell in np.ndindex(counts):
                items.append(item)
                masses.append(mass)
                poses.append(make_pose(turn, np.array([left, -half[1], 0]) + pitch * np.add(cell, 0.5)))
            left += columns * pitch[0]
        world = RigidWorld(items, masses, self.first_tool, self.place.walls)
        for index, pose in enumerate(poses):
            world.place(index, pose)
        self.place.settle(world)
        return world


def _carton(rng: Generator) -> Item:
    """One that training never saw, lying on its broadest face."""
    while True:
        item = procedural_item(CARTON + int(rng.choice(HELD_OUT_OBJECTS)), 1)
        if item.solid.extents[1] >= NARROWEST:
            return item
