"""`graspd train embedding --sequences`: both of the paper's stages on a user's recordings, from the shipped weights."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree
from torch import nn

from graspd.files.sequences import read_sequences
from graspd.geometry import Array
from graspd_models.cloth.embedding.embedder import Embedder, symmetries_of
from graspd_models.cloth.embedding.symmetries import GARMENTS, SYMMETRIES
from graspd_models.cloth.embedding.training import network as descriptors
from graspd_models.cloth.embedding.training.chaining import chain
from graspd_models.cloth.embedding.training.triplets import Followed, learn_descriptors
from graspd_models.cloth.flow.estimator import FlowEstimator
from graspd_models.cloth.flow.training import network as flows
from graspd_models.cloth.flow.training.unlabelled import learn_flow
from graspd_models.runtime.folder import CLOTH, Manifest, Model, hash_of
from graspd_models.training.export import load_trainable, to_trainable
from graspd_models.training.run import Run
from graspd_models.training.shards import cached_shards

POINTS, HELD_OUT_EVERY = 3000, 5
STEPS, FLOW_BATCH, BATCH, FLOW_RATE, RATE = 600, 12, 16, 1e-4, 2e-4
LIMITS = "Tuned on a user's own sequences."
_NOTE = "The score is on held-out clouds, which also chose these weights over the shipped ones."


class Tuning(NamedTuple):
    """A held-out error, which needs no labels."""

    before: float
    after: float


def adapt(run: Run, folder: Path, garment: str | None) -> tuple[str, dict[str, Tuning]]:
    """Writes a folder for each model that tuning improved."""
    sequences = read_sequences(folder, POINTS)
    garment = garment or _likeliest_garment(sequences)
    shipped = {name: Model(name) for name in CLOTH}
    clouds = (hash_of(cloud.tobytes()) for sequence in sequences for cloud in sequence)
    run = run.depending_on(garment, *(model.manifest.sha256 for model in shipped.values()), *clouds)
    if len(sequences) == 1:  # Its last quarter is held out.
        cut = 3 * len(sequences[0]) // 4
        sequences = [sequences[0][cut:], sequences[0][:cut]]
    held_out, training = sequences[::HELD_OUT_EVERY], [each for n, each in enumerate(sequences) if n % HELD_OUT_EVERY]

    load_trainable(flow := flows.FlowNetwork(), shipped["flow"])
    own = replace(run, model="flow")
    learn_flow(own, flow, training, run.rooted(STEPS), run.rooted(FLOW_BATCH, 2), FLOW_RATE)
    publish_flow, trial = _publisher(flow, flows.export(flow), shipped["flow"]), run.scratch("-trial")
    publish_flow(replace(own, out=trial))
    flowing = Tuning(*(_flow_error(FlowEstimator(each), held_out) for each in (None, trial)))

    tuned = trial if flowing.after < flowing.before else None
    makers = [partial(_follow, tuned, garment, each) for each in (*held_out, *training)]
    followed = cached_shards(run.scratch("-chains"), makers, run.jobs)
    load_trainable(network := descriptors.EmbeddingNetwork(), shipped["embedding"])
    learn_descriptors(run, network, followed[len(held_out) :], run.rooted(STEPS), run.rooted(BATCH, 2), RATE)
    publish = _publisher(network, descriptors.export(network), shipped["embedding"], classes=[garment])
    publish(replace(run, out=trial))
    placing = Tuning(*(_drift(Embedder(each), garment, followed[: len(held_out)]) for each in (None, trial)))

    # Last, because a command refuses to resume once a folder is in `run.out`.
    if flowing.after < flowing.before:
        publish_flow(own, scores={"landing_and_cycle_metres": flowing.after})
    if placing.after < placing.before:
        chained_by = {"flow": Model("flow", tuned).manifest.sha256}
        publish(run, scores={"distance_from_chained_descriptors": placing.after}, trained_with=chained_by)
    return garment, {"flow": flowing, "embedding": placing}


def _publisher(network: nn.Module, weights: bytes, start: Model, **fields: Any) -> Callable[..., Manifest]:
    """Writes this network's folder for whichever run it is given."""
    fields |= {"started_from": start.manifest.sha256, "notes": [_NOTE]}
    return partial(Run.publish, weights=weights, limits=LIMITS, trainable=to_trainable(network, half=True), **fields)


def _likeliest_garment(sequences: list[list[Array]]) -> str:
    embedder, clouds = Embedder(), [cloud for sequence in sequences[:20] for cloud in sequence[::8]]
    return min(GARMENTS, key=lambda name: sum(np.log(embedder.read(each, name).doubts[0].mean()) for each in clouds))


def _follow(models: Path | None, garment: str, clouds: list[Array]) -> Followed:
    """From the frame that the shipped model is surest of."""
    embedder = Embedder()
    readings = [embedder.read(cloud, garment) for cloud in clouds]
    anchor = int(np.argmin([reading.doubts[0].mean() for reading in readings]))
    frames = chain(FlowEstimator(models).flow, clouds, anchor, readings[anchor].guesses[0])
    return Followed(frames, len(symmetries_of(readings[anchor])))


def _flow_error(estimator: FlowEstimator, sequences: Sequence[list[Array]]) -> float:
    """How far points land from the next cloud, and from where they began when flowed back."""
    errors = []
    for source, target in (pair for clouds in sequences for pair in pairwise(clouds)):
        landed = source + estimator.flow(source, target)
        returned = landed + estimator.flow(target, source, landed)
        errors.append(KDTree(target).query(landed)[0].mean() + np.linalg.norm(returned - source, axis=1).mean())
    return float(np.mean(errors))


def _drift(embedder: Embedder, garment: str, followed: Sequence[Followed]) -> float:
    errors = []
    for frames, symmetries in followed:
        for frame in filter(lambda frame: frame.known.any(), frames):
            turned = embedder.embed(frame.points.astype(np.float32), garment) @ SYMMETRIES[:symmetries]
            errors.append(np.linalg.norm(turned - frame.chart, axis=2)[:, frame.known].mean(1).min())
    return float(np.mean(errors))
