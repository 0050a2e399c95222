"""Clouds, with places on the flat garment, as the network's batches."""

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array
from graspd_models.cloth.embedding.projection import Box
from graspd_models.cloth.embedding.symmetries import GARMENTS, SHIRT
from graspd_models.cloth.training.episodes import random_clouds
from graspd_models.training.replay import Sample
from graspd_sim.cloth.episodes import Episode

QUERIES = 256
RESTING_SHARE = 0.35


def sample_of(points: Array, asked: Array, chart: Array, weights: Array, symmetries: int, rng: Generator) -> Sample:
    """`chart` and `weights` are for the points `asked` about."""
    box = Box.around(points, rng.integers(2) * np.pi + rng.normal(0, 0.1))
    images = {name: image.astype(np.float16) for name, image in box.images(box.queries(points)).items()}
    return images | {
        "queries": box.queries(asked),
        "chart": chart.astype(np.float32),
        "weights": weights.astype(np.float32),
        "garment": np.array(GARMENTS.index("tshirt" if symmetries == SHIRT else "towel")),
        "symmetries": np.array(symmetries),
    }


def labelled_samples(episodes: list[Episode], rng: Generator) -> list[Sample]:
    episode = episodes[rng.integers(len(episodes))]
    resting = rng.random() < RESTING_SHARE
    frame = rng.choice(episode.resting[1:]) if resting else rng.integers(len(episode.vertices))
    (cloud,), _ = random_clouds(episode, [int(frame)], rng)
    if len(cloud.points) < QUERIES:
        return []
    chart, garment = cloud.sample(QUERIES, rng), episode.garment
    return [sample_of(cloud.points, chart.points, chart.of(garment.chart), np.ones(QUERIES), garment.symmetries, rng)]
