"""Setting a layout up for trials, under drawn conditions and in a drawn engine."""

from dataclasses import replace
from typing import NamedTuple

from numpy.random import Generator

from graspd.values.grippers import Gripper
from graspd_sim.physics.world import World
from graspd_sim.scenes.layouts import Layout
from graspd_sim.trials.bullet_bench import BulletBench
from graspd_sim.trials.conditions import Conditions
from graspd_sim.trials.mujoco_bench import MujocoBench
from graspd_sim.trials.trial import Bench

BULLET_SHARE = 0.12  # Its trials cost over twice MuJoCo's.


class Stage(NamedTuple):
    bench: Bench
    layout: Layout
    """As it has come to rest on the bench."""
    gripper: Gripper
    """With the stated force and friction."""
    stated: Conditions


def stage(layout: Layout, gripper: Gripper, world: World, rng: Generator) -> Stage:
    stated = Conditions.draw(rng)
    met = stated.as_met(rng)
    hefts = [met.heft(placed.item, rng) for placed in layout.objects]
    bench: Bench
    if rng.random() < BULLET_SHARE:
        bench = BulletBench(world, layout, hefts, gripper, met)
    else:
        bench = MujocoBench(layout, hefts, gripper, met)
    at_rest = [replace(placed, pose=pose) for placed, pose in zip(layout.objects, bench.item_poses, strict=True)]
    gripper = replace(gripper, grip_force=stated.grip_force, pad_friction=stated.pad_friction)
    return Stage(bench, replace(layout, objects=at_rest), gripper, stated)
