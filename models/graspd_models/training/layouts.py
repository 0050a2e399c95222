"""The settled arrangements that detection, shape and grasp learn from."""

from functools import partial
from pathlib import Path

import numpy as np

from graspd_models.training.shards import cached_shards
from graspd_sim.physics.objects import HELD_OUT_OBJECTS, TRAINING_OBJECTS
from graspd_sim.physics.world import World
from graspd_sim.scenes.layouts import Layout, make_layout
from graspd_sim.scenes.totes import fill_tote

LAYOUTS_PER_SHARD = 100
TOTE_SHARE = 0.22


def load_layouts(work: Path, shards: int, seed: int, jobs: int, held_out: bool = False) -> list[Layout]:
    folder = work / f"layouts-{'held-out' if held_out else 'training'}-seed{seed}"
    made = cached_shards(folder, [partial(_make_shard, seed, held_out, index) for index in range(shards)], jobs)
    return [layout for shard in made for layout in shard if layout.objects]


def _make_shard(seed: int, held_out: bool, index: int) -> list[Layout]:
    rng = np.random.default_rng([seed, held_out, index])
    with World(solver_iterations=20) as world:
        seeds = HELD_OUT_OBJECTS if held_out else TRAINING_OBJECTS
        makers = [fill_tote if rng.random() < TOTE_SHARE else make_layout for _ in range(LAYOUTS_PER_SHARD)]
        return [make(world, seeds, rng) for make in makers]
