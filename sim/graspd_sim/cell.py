"""A simulated work cell that is both a `Camera` and a `Robot`."""

import time

import numpy as np

from graspd.frame import Frame
from graspd.plan import Grasp
from graspd_sim.benchmark.settings import AIM, INTRINSICS, SIZE
from graspd_sim.benchmark.table import SceneKind, Table
from graspd_sim.sensor import Sensor
from graspd_sim.views import orbit
from graspd_sim.world import World

STRUCTURED_LIGHT = Sensor(speckle=0.0005, ripple=0.0008, jitter=0.001, step=0.002, baseline=0.05, max_slope=10)


class Cell:
    """Objects that training never saw, a fixed noisy camera, and a floating Franka Hand."""

    def __init__(self, world: World, scene: SceneKind, objects: int, seed: int) -> None:
        self.world, self.table, self.rng = world, Table(world, scene), np.random.default_rng(seed)
        self.world_from_camera = orbit(AIM - (0, 0, 0.02), 0.6, np.radians(40), np.radians(-70))
        self.table.lay(self.rng, count=objects)
        for body in world.objects:
            world.call("changeVisualShape", body, -1, rgbaColor=(*self.rng.uniform(0.25, 1, 3), 1))

    def read(self) -> Frame:
        color, depth, bodies = self.world.render(self.world_from_camera, INTRINSICS, SIZE)
        depth, _ = STRUCTURED_LIGHT.measure(depth, (bodies + 1).astype(np.uint8), INTRINSICS.fx, self.rng)
        return Frame(depth, INTRINSICS, color, self.world_from_camera, time.time())

    def pick(self, grasp: Grasp) -> bool:
        return self.table.attempt(grasp).held is not None
