"""`graspd train flow`: the shipped flow, from the simulator's true motion."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from graspd_models.cloth.embedding.projection import Box
from graspd_models.cloth.flow.estimator import FlowEstimator
from graspd_models.cloth.flow.inputs import paired_images
from graspd_models.cloth.flow.training.network import FlowNetwork, export, labelled_loss
from graspd_models.cloth.training.episodes import load_episodes, random_clouds
from graspd_models.runtime.folder import Manifest
from graspd_models.training.export import to_trainable
from graspd_models.training.loop import fit
from graspd_models.training.replay import Replay, Sample
from graspd_models.training.run import Run
from graspd_sim.cloth.episodes import Episode
from graspd_sim.cloth.scoring import flow_errors, held_out_pairs

STEPS, BATCH, LEARNING_RATE, QUERIES = 7800, 80, 3e-3, 256
LIMITS = "Clouds of one garment up to about 0.2 s apart. Trained in simulation only."


def train(run: Run) -> Manifest:
    network = learn(run, load_episodes(run), run.rooted(STEPS), run.rooted(BATCH, least=4))
    return run.publish(export(network), LIMITS, partial(evaluate, run.rooted(40)), to_trainable(network, half=True))


def learn(run: Run, episodes: list[Episode], steps: int, batch: int) -> FlowNetwork:
    torch.manual_seed(run.seed)
    network, replay = FlowNetwork(), Replay(partial(_samples, episodes), run.seed, batch, run.jobs)
    fit(
        network,
        lambda step, rng: labelled_loss(network, replay.draw(step, rng)),
        steps,
        LEARNING_RATE,
        run.checkpoint(""),
        run.seed,
    )
    return network


def evaluate(garments: int, models: Path) -> dict[str, float]:
    """End-point errors between frames 0.1 s apart."""
    estimator, errors = FlowEstimator(models), []
    for pair in (
        pair for number in range(garments) for pair in held_out_pairs(number, seed=0) if pair.apart == "0.1 s"
    ):
        errors.append(flow_errors(pair, estimator.flow(pair.source.points, pair.target.points)))
    return dict(zip(("error_metres", "nearest_neighbour_error_metres"), np.mean(errors, axis=0), strict=True))


def _samples(episodes: list[Episode], rng: Generator) -> list[Sample]:
    episode, gap = episodes[rng.integers(len(episodes))], rng.choice(3, p=(0.04, 0.8, 0.16))
    first = int(rng.integers(len(episode.vertices) - gap))
    clouds, vertices = random_clouds(episode, [first, first + gap], rng)
    if min(len(cloud.points) for cloud in clouds) < QUERIES:
        return []
    samples = []
    for own, other, turn in ((0, 1, 0), (1, 0, np.pi)):
        box, asked = Box.around(np.vstack([cloud.points for cloud in clouds]), turn), clouds[own].sample(QUERIES, rng)
        images = paired_images(box, box.queries(clouds[own].points), box.queries(clouds[other].points))
        flow = asked.of(vertices[other] - vertices[own]) @ box.axes / box.half
        samples.append(
            {name: image.astype(np.float16) for name, image in images.items()}
            | {"queries": box.queries(asked.points), "flow": flow.astype(np.float32)}
        )
    return samples
