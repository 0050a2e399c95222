"""The paper's recipe from nothing: both networks learn from simulated clouds alone, through three cameras, and never
see a label. Each sequence begins flat, which gives its anchor. Score the result with cloth.py --models OUT.

python benchmarks/cloth_self_supervision.py OUT [--effort 1]
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import typer
from scipy.spatial import KDTree

from graspd.geometry import Array
from graspd_models.cloth.embedding.symmetries import GARMENTS, RECTANGLE, SHIRT, SQUARE
from graspd_models.cloth.embedding.training import network as descriptors
from graspd_models.cloth.embedding.training.chaining import Flow, chain
from graspd_models.cloth.embedding.training.triplets import Followed, learn_descriptors
from graspd_models.cloth.flow.estimator import FlowEstimator
from graspd_models.cloth.flow.training import network as flows
from graspd_models.cloth.flow.training.unlabelled import learn_flow
from graspd_models.cloth.training.episodes import load_episodes
from graspd_models.training.run import Run
from graspd_models.training.shards import cached_shards
from graspd_sim.cloth.clouds import Rig
from graspd_sim.cloth.episodes import Episode

SHARDS, PER_SHARD, POINTS = 32, 20, 3000
FLOW_STEPS, FLOW_BATCH, STEPS, BATCH, RATE = 1550, 48, 4000, 64, 3e-3
LIMITS = "Self-supervised, for comparison."


def main(out: Path, work: Path = Path("out/training"), effort: float = 1.0, jobs: int = 2) -> None:
    run = Run("flow", out, work, 0, effort, jobs)
    episodes = load_episodes(run, SHARDS)
    groups = [episodes[first : first + PER_SHARD] for first in range(0, len(episodes), PER_SHARD)]
    filmed = cached_shards(run.scratch("-films"), [partial(film, group, n) for n, group in enumerate(groups)], jobs)
    sequences = [clouds for shard in filmed for clouds, _ in shard]
    learn_flow(run, flow := flows.FlowNetwork(), sequences, run.rooted(FLOW_STEPS), run.rooted(FLOW_BATCH, 2), RATE)
    run.publish(flows.export(flow), LIMITS)
    makers = [partial(follow, lambda: FlowEstimator(out).flow, shard) for shard in filmed]
    followed = [each for shard in cached_shards(run.scratch("-chains"), makers, jobs) for each in shard]
    run, network = replace(run, model="embedding"), descriptors.EmbeddingNetwork()
    learn_descriptors(run, network, followed, run.rooted(STEPS), run.rooted(BATCH, 2), RATE)
    run.publish(descriptors.export(network), LIMITS, classes=list(GARMENTS))


def film(episodes: list[Episode], seed: int) -> list[tuple[list[Array], bool]]:
    """Each one's clouds, and whether it is of a shirt."""
    rng, films = np.random.default_rng(seed), []
    for garment, vertices, _ in episodes:
        rig = Rig.random(rng, cameras=3)
        clouds = [rig.see(garment, each.astype(np.float32), rng, 52).sample(POINTS, rng) for each in vertices]
        films.append(([cloud.points.astype(np.float16) for cloud in clouds], garment.symmetries == SHIRT))
    return films


def follow(make_flow: Callable[[], Flow], films: list[tuple[list[Array], bool]]) -> list[Followed]:
    flow, followed = make_flow(), []
    for stored, is_shirt in films:
        clouds = [cloud.astype(np.float32) for cloud in stored]
        flat = (_upright_shirt if is_shirt else _upright_towel)(clouds[0][:, :2] - clouds[0][:, :2].mean(0))
        sides = np.ptp(flat, axis=0)
        symmetries = SHIRT if is_shirt else SQUARE if sides[0] < 1.12 * sides[1] else RECTANGLE
        followed.append(Followed(chain(flow, clouds, 0, 2 * (flat - flat.min(0)) / sides - 1), symmetries))
    return followed


def _upright_towel(points: Array) -> Array:
    _, (width, height), degrees = cv2.minAreaRect(points)
    return _turned(points, np.radians(degrees + 90 * (width < height)))


def _upright_shirt(points: Array) -> Array:
    """Its own mirror image, with the sleeves above the middle."""
    some = points[:300]

    def asymmetry(angle: float) -> float:
        mirrored = _turned(_turned(some, angle) * (-1, 1), -angle)
        return float(np.square(tree.query(mirrored)[0]).mean())

    tree = KDTree(points)
    upright = _turned(points, min(np.radians(np.arange(0, 180, 1.5)), key=asymmetry))
    return upright if upright[np.abs(upright[:, 0]) > 0.8 * upright[:, 0].max(), 1].mean() > 0 else -upright


def _turned(points: Array, angle: float) -> Array:
    turned: Array = points @ np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return turned


if __name__ == "__main__":
    typer.run(main)
