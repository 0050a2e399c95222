"""`graspd train embedding`: the shipped descriptors, from the simulator's true places."""

from functools import partial
from pathlib import Path

import numpy as np
import torch

from graspd_models.cloth.embedding.embedder import Embedder
from graspd_models.cloth.embedding.symmetries import GARMENTS
from graspd_models.cloth.embedding.training.network import EmbeddingNetwork, chart_loss, export
from graspd_models.cloth.embedding.training.samples import labelled_samples
from graspd_models.cloth.training.episodes import load_episodes
from graspd_models.runtime.folder import Manifest
from graspd_models.training.export import to_trainable
from graspd_models.training.loop import fit
from graspd_models.training.replay import Replay
from graspd_models.training.run import Run
from graspd_sim.cloth.episodes import Episode
from graspd_sim.cloth.scoring import Scores, held_out_pairs, score

STEPS, BATCH, LEARNING_RATE = 5500, 256, 3e-3
LIMITS = "One towel or T-shirt of 25 to 80 cm, handled once or twice from flat. Trained in simulation only."


def train(run: Run) -> Manifest:
    network = learn(run, load_episodes(run), run.rooted(STEPS), run.rooted(BATCH, least=4))
    scoring = partial(evaluate, run.rooted(40))
    return run.publish(export(network), LIMITS, scoring, to_trainable(network, half=True), classes=list(GARMENTS))


def learn(run: Run, episodes: list[Episode], steps: int, batch: int) -> EmbeddingNetwork:
    torch.manual_seed(run.seed)
    network, replay = EmbeddingNetwork(), Replay(partial(labelled_samples, episodes), run.seed, batch, run.jobs)
    fit(
        network,
        lambda step, rng: chart_loss(network, replay.draw(step, rng))[0],
        steps,
        LEARNING_RATE,
        run.checkpoint(""),
        run.seed,
    )
    return network


def evaluate(garments: int, models: Path) -> dict[str, float]:
    """On unrelated poses."""
    embedder = Embedder(models)
    pairs = [pair for number in range(garments) for pair in held_out_pairs(number, seed=0) if pair.apart == "unrelated"]
    scores = [
        score(pair, *(embedder.embed(each.points, pair.kind) for each in (pair.source, pair.target))) for pair in pairs
    ]
    return dict(zip(Scores._fields, np.mean([each[0] for each in scores if each], axis=0), strict=True))
