"""The settled arrangements that detection, shape and grasp learn from."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from graspd_models.training.shards import cached_shards
from graspd_sim.physics.objects import HELD_OUT_OBJECTS, TRAINING_OBJECTS
from graspd_sim.physics.world import World
from graspd_sim.scenes.assortments import assort
from graspd_sim.scenes.layouts import Layout, make_layout
from graspd_sim.scenes.totes import fill_tote

LAYOUTS_PER_SHARD = 100
TOTE_SHARE = 0.22
type Maker = Callable[[World, Sequence[int], Generator], Layout]


def load_layouts(
    work: Path, shards: int, seed: int, jobs: int, held_out: bool = False, assorted: bool = False
) -> list[Layout]:
    folder = work / f"{'assortments' if assorted else 'layouts'}-{'held-out' if held_out else 'training'}-seed{seed}"
    makers = [partial(_make_shard, seed, held_out, assorted, index) for index in range(shards)]
    return [layout for shard in cached_shards(folder, makers, jobs) for layout in shard if layout.objects]


def _make_shard(seed: int, held_out: bool, assorted: bool, index: int) -> list[Layout]:
    rng = np.random.default_rng([seed, held_out, index, assorted])
    with World(solver_iterations=20) as world:
        seeds = HELD_OUT_OBJECTS if held_out else TRAINING_OBJECTS
        makers = [assort if assorted else _any_maker(rng) for _ in range(LAYOUTS_PER_SHARD)]
        return [make(world, seeds, rng) for make in makers]


def _any_maker(rng: Generator) -> Maker:
    return fill_tote if rng.random() < TOTE_SHARE else make_layout
