"""How well each kind of trial foretells the full carry, and what each costs, on the shipped planner's grasps.

python benchmarks/labels.py [--scenes 60]
"""

import time
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import typer
from numpy.random import Generator
from rich.progress import track

from graspd import Frame, Grasp, GraspPlanner, InvalidInput
from graspd.geometry import Array
from graspd.values.grippers import FRANKA_HAND
from graspd_models.local import load_pipeline
from graspd_sim.physics.carry import carry
from graspd_sim.physics.jaws import Jaws
from graspd_sim.physics.objects import HELD_OUT_OBJECTS
from graspd_sim.physics.rigid_world import FRICTION, RigidWorld
from graspd_sim.physics.world import World
from graspd_sim.scenes.cells import plain_cell
from graspd_sim.scenes.layouts import Layout, make_layout
from graspd_sim.sensors.shots import shoot
from graspd_sim.trials.bullet_bench import BulletBench
from graspd_sim.trials.conditions import Conditions, Heft
from graspd_sim.trials.lone_trial import LoneBench
from graspd_sim.trials.mujoco_bench import MujocoBench
from graspd_sim.trials.trial import Bench, try_grasp

GRASPS_PER_SCENE = 6


def main(scenes: int = 60, seed: int = 0) -> None:
    rng, planner, conditions = np.random.default_rng(seed), load_pipeline(), Conditions()
    verdicts, seconds = defaultdict[str, list[str]](list), defaultdict[str, float](float)
    with World(solver_iterations=20) as world:
        for _ in track(range(scenes), "Trying grasps"):
            layout = make_layout(world, HELD_OUT_OBJECTS, rng)
            if not layout.objects:
                continue
            # As the carry weighs them.
            hefts = [Heft(conditions.heft(each.item, rng).mass, np.zeros(3), FRICTION) for each in layout.objects]
            mujoco = MujocoBench(layout, hefts, FRANKA_HAND, conditions)
            layout = _moved(layout, mujoco.item_poses)
            bullet = BulletBench(world, layout, hefts, FRANKA_HAND, conditions)
            benches: dict[str, Bench] = {"MuJoCo": mujoco, "PyBullet": bullet}
            alone = [LoneBench(each.item, each.pose, FRANKA_HAND, layout.walls) for each in layout.objects]
            for grasp, index in _grasps_on(layout, planner, rng):
                start = time.process_time()
                verdicts["alone"].append(alone[index].try_grasp(grasp, hefts[index], conditions).verdict)
                seconds["alone"] += time.process_time() - start
                start = time.process_time()
                verdicts["the carry"].append(_carry(layout, hefts, grasp))
                seconds["the carry"] += time.process_time() - start
                for name, bench in benches.items():
                    start = time.process_time()
                    verdicts[name].append(try_grasp(bench, grasp).verdict)
                    seconds[name] += time.process_time() - start
    truth = np.isin(verdicts["the carry"], "steady")
    for name, own in verdicts.items():
        # The carry does not count a toppled neighbour.
        agreement = np.mean(np.isin(own, ("steady", "toppled")) == truth)
        speed = seconds["the carry"] / seconds[name]
        print(f"{name:10} agrees {agreement:.1%}, {speed:.1f}× as fast; {dict(Counter(own).most_common())}")


def _moved(layout: Layout, poses: list[Array]) -> Layout:
    return replace(layout, objects=[replace(each, pose=pose) for each, pose in zip(layout.objects, poses, strict=True)])


def _grasps_on(layout: Layout, planner: GraspPlanner, rng: Generator) -> list[tuple[Grasp, int]]:
    """Each with the index of its true object."""
    cell = plain_cell(layout, rng)
    shot = shoot(cell, (240, 320), 2, False, "exact", rng)
    frame = Frame(shot.depth, shot.intrinsics, world_from_camera=cell.world_from_camera)
    try:
        plan = planner.plan(frame, min_score=0, details=True)
    except InvalidInput:  # A rolled camera that sees only a wall looks like a wrong pose.
        return []
    grasps = [plan.grasps[index] for index in rng.permutation(len(plan.grasps))[:GRASPS_PER_SCENE]]
    owners = [int(np.bincount(shot.labels[plan.labels == grasp.object_id]).argmax()) for grasp in grasps]
    return [(grasp, owner - 1) for grasp, owner in zip(grasps, owners, strict=True) if owner]


def _carry(layout: Layout, hefts: list[Heft], grasp: Grasp) -> str:
    world = RigidWorld([each.item for each in layout.objects], [each.mass for each in hefts], Jaws(), layout.walls)
    for index, placed in enumerate(layout.objects):
        world.place(index, placed.pose)
    return carry(world, grasp).outcome


if __name__ == "__main__":
    typer.run(main)
