"""Simulated cloth episodes, and randomly stretched clouds of them."""

from functools import partial

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array
from graspd_models.training.run import Run
from graspd_models.training.shards import cached_shards
from graspd_sim.cloth.clouds import Cloud, Rig, whole_surface
from graspd_sim.cloth.episodes import Episode, play
from graspd_sim.cloth.garments import KINDS, make_garment

SHARDS, EPISODES_PER_SHARD = 152, 20
SCANNED_SHARE = 0.07


def load_episodes(run: Run, shards: int = SHARDS) -> list[Episode]:
    count = min(run.rooted(shards * EPISODES_PER_SHARD, least=2), EPISODES_PER_SHARD)
    makers = [partial(_shard, run.seed, index, count) for index in range(run.scaled(shards))]
    return [
        each for shard in cached_shards(run.work / f"cloth-seed{run.seed}-{count}", makers, run.jobs) for each in shard
    ]


def _shard(seed: int, index: int, count: int) -> list[Episode]:
    rng = np.random.default_rng([seed, index, 0])  # Held-out garments have seeds that end in 1.
    played = (play(make_garment(KINDS[number % 2], rng), rng) for number in range(count))
    return [each._replace(vertices=each.vertices.astype(np.float16)) for each in played]


def random_clouds(episode: Episode, frames: list[int], rng: Generator) -> tuple[list[Cloud], Array]:
    """A cloud of each frame through one rig, and the vertices that they are of. The mesh is coarse, and its folds
    stand higher than most real ones, so heights are mostly pressed down."""
    vertices, yaw = episode.vertices[frames].astype(np.float32), rng.uniform(0, 2 * np.pi)
    turn = np.array([[np.cos(yaw), np.sin(yaw)], [-np.sin(yaw), np.cos(yaw)]]) * (1, rng.choice([-1, 1]))
    vertices[..., :2] = vertices[..., :2] @ (turn + rng.normal(0, 0.015, (2, 2)))
    if rng.random() < 0.6:
        knee = 0.2 * episode.garment.size
        vertices[..., 2] += knee * np.tanh(vertices[..., 2] / knee) * rng.uniform(-0.7, 0.3)
    rig, scanned, pixels = Rig.random(rng), rng.random() < SCANNED_SHARE, int(rng.integers(52, 90))
    count, table_error = (
        int(np.exp(rng.uniform(np.log(700), np.log(8000)))),
        np.array([0, 0, rng.normal(0, 0.002)], np.float32),
    )
    clouds = [
        whole_surface(episode.garment, each, count, rng) if scanned else rig.see(episode.garment, each, rng, pixels)
        for each in vertices
    ]
    return [cloud._replace(points=cloud.points + table_error).sample(count, rng) for cloud in clouds], vertices
