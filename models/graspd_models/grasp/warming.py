"""Compiling the checks that an easy scene has no use for."""

from dataclasses import replace

import numpy as np

from graspd.values.grippers import GRIPPERS
from graspd.values.options import PlanOptions
from graspd_models.arm.warming import compile_moves
from graspd_models.grasp.checks.paths import path_checks
from graspd_models.grasp.critic import Judge
from graspd_models.grasp.planner import space_of, surroundings_of
from graspd_models.scene.scene import Enclosure, Scene
from graspd_models.stages import Search


def compile_checks(scene: Scene, critic: Judge) -> None:
    """Run each check once, as for a gripper with extra boxes, among walls, people and a caller's obstacles. And
    what seeks the gaps in a heap, and moves an arm."""
    hand = GRIPPERS["robotiq_2f85"]
    options = PlanOptions(gripper=(hand,), obstacles=np.array([[(1, 1, 1), (2, 2, 2)]]))
    space = space_of(hand, surroundings_of(scene, options), Search(options, list(scene.shapes)), critic)
    candidates = space.draw(1, np.random.default_rng(0))
    space.tool.shortfalls(candidates)
    occupancy, around = space.around.occupancy, space.around
    compile_moves(around)
    crowded = replace(occupancy, has_walls=True, people=occupancy.occupied)
    walled = replace(scene, enclosures=[Enclosure(np.eye(4), np.ones(3), options.obstacles)])
    for each in (options, replace(options, obstacles=options.obstacles[:0])):
        for check in path_checks(each, space.tool, replace(around, scene=walled, occupancy=crowded)):
            check.passes(candidates)
