"""Setting a layout up for trials, under drawn conditions and in a drawn engine."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array
from graspd.values.grippers import Gripper
from graspd_sim.physics.world import World
from graspd_sim.scenes.layouts import Layout
from graspd_sim.trials.bullet_bench import BulletBench
from graspd_sim.trials.conditions import Conditions, Heft
from graspd_sim.trials.lone_trial import LoneBench
from graspd_sim.trials.mujoco_bench import MujocoBench
from graspd_sim.trials.trial import Bench

BULLET_SHARE = 0.15  # Its trials cost over twice MuJoCo's.


class Stage:
    def __init__(self, layout: Layout, gripper: Gripper, world: World, rng: Generator) -> None:
        self.stated = Conditions.draw(rng)
        self.met = self.stated.as_met(rng)
        self.gripper = replace(gripper, grip_force=self.stated.grip_force, pad_friction=self.stated.pad_friction)
        self.items = [placed.item for placed in layout.objects]
        self.hefts = [self.met.heft(item, rng) for item in self.items]
        self.bench: Bench
        if rng.random() < BULLET_SHARE:
            self.bench = BulletBench(world, layout, self.hefts, gripper, self.met)
        else:
            self.bench = MujocoBench(layout, self.hefts, gripper, self.met)
        at_rest = [replace(each, pose=pose) for each, pose in zip(layout.objects, self.bench.item_poses, strict=True)]
        self.layout = replace(layout, objects=at_rest)
        """As it has come to rest on the bench."""
        self._lone_benches: dict[int, LoneBench] = {}

    def alone(self, index: int) -> LoneBench:
        if index not in self._lone_benches:
            pose = self.layout.objects[index].pose
            self._lone_benches[index] = LoneBench(self.items[index], pose, self.gripper, self.layout.walls)
        return self._lone_benches[index]

    def drawn_again(self, index: int, rng: Generator) -> tuple[Heft, Conditions]:
        """Another weight for an item, and other pads, that agree with what was stated."""
        return self.stated.heft(self.items[index], rng), self.stated.as_met(rng)

    def nearest(self, indices: list[int], point: Array) -> int:
        """The one of these items that has a corner closest to it."""

        def distance(index: int) -> float:
            pose = self.layout.objects[index].pose
            own = (point - pose[:3, 3]) @ pose[:3, :3]
            return float(np.linalg.norm(self.items[index].vertices - own, axis=1).min())

        return min(indices, key=distance) if len(indices) > 1 else indices[0]
