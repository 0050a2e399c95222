"""A suction cup in MuJoCo. What it seals on is tied to the wrist, until the tie takes more than the seal bears."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from graspd.geometry import Array
from graspd.values.cups import Cup
from graspd_sim.physics.rays import Bodies
from graspd_sim.physics.rigid_world import RigidWorld, add_hull
from graspd_sim.physics.seal import Seal, bears, seal_of


@dataclass(frozen=True)
class Suction:
    gripper: Cup

    @property
    def back(self) -> float:
        return float(self.gripper.solid.cylinders[-1, 1])

    def build(self, spec: Any, wrist: Any) -> None:
        cup = self.gripper
        _, stem, *body = cup.solid.parts()
        # The bellows give and bend, so nothing is hard until behind them.
        stem[:, 2] = np.minimum(stem[:, 2], -cup.travel - cup.radius * np.sin(cup.max_tilt))
        add_hull(spec, wrist, stem, "tool").name = "stem:0"
        for number, points in enumerate(body):
            add_hull(spec, wrist, points, "tool").name = f"body:{number}"

    def open(self, world: RigidWorld, opening: float) -> None:
        world.untie()

    def grip(self, world: RigidWorld) -> None:
        items = {index: (world.items[index].triangles, world.pose(index)) for index in world.present}
        seal = seal_of(Bodies.of(items, world.walls), self.gripper, world.tcp)
        if isinstance(seal, Seal):

            def holds(force: Array, torque: Array) -> bool:
                return bool(bears(self.gripper, seal.normal, force, torque))

            world.tie(seal.item, seal.middle, holds)
