"""The settled arrangements that detection, shape and grasp learn from."""

from functools import partial
from pathlib import Path

import numpy as np

from graspd_models.training.shards import cached_shards
from graspd_sim.physics.objects import HELD_OUT_OBJECTS, TRAINING_OBJECTS
from graspd_sim.physics.world import World
from graspd_sim.scenes.layouts import Layout, make_layout

LAYOUTS_PER_SHARD = 100


def load_layouts(work: Path, shards: int, seed: int, jobs: int, held_out: bool = False) -> list[Layout]:
    folder = work / f"layouts-{'held-out' if held_out else 'training'}-seed{seed}"
    made = cached_shards(folder, [partial(_make_shard, seed, held_out, index) for index in range(shards)], jobs)
    return [layout for shard in made for layout in shard if layout.objects]


def _make_shard(seed: int, held_out: bool, index: int) -> list[Layout]:
    rng = np.random.default_rng([seed, held_out, index])
    with World(solver_iterations=20) as world:
        return [
            make_layout(world, HELD_OUT_OBJECTS if held_out else TRAINING_OBJECTS, rng)
            for _ in range(LAYOUTS_PER_SHARD)
        ]
