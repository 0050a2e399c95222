"""`graspd train shape`."""

from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from graspd.geometry import Array, invert, transform, unit
from graspd_models.folder import Manifest
from graspd_models.scene import Scene
from graspd_models.shape.completer import Completer
from graspd_models.shape.crops import crop_objects
from graspd_models.shape.training.chamfer import chamfer_loss
from graspd_models.shape.training.network import ShapeNetwork
from graspd_models.training.loop import fit, low_precision, to_batch
from graspd_models.training.replay import Replay
from graspd_models.training.run import Run, to_onnx
from graspd_models.training.views import random_scene
from graspd_sim.layouts import Layout
from graspd_sim.measures import chamfer
from graspd_sim.objects import make_object
from graspd_sim.views import View

STEPS, BATCH, VIEWS_PER_STEP = 22_000, 40, 16
SIZE = (192, 256)
TRUE_POINTS = 1536
MIN_PIXELS = 20
INPUTS = ("crop", "camera", "anchors", "cells")
LIMITS = "Household shapes of 1 to 30 cm. The hidden side is a guess from one view. Trained in simulation only."


def train(run: Run) -> Manifest:
    replay = Replay(partial(_make_samples, run.layouts()), run.seed, fresh_per_step=2, window=3000)
    torch.manual_seed(run.seed)
    network = ShapeNetwork().to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def draw(step: int, rng: Generator) -> dict[str, Tensor]:
        samples = [sample for view in replay.draw(step, VIEWS_PER_STEP, rng) for sample in view]
        return to_batch([samples[i] for i in np.resize(rng.permutation(len(samples)), BATCH)])

    def loss_of(step: int, rng: Generator) -> Tensor:
        batch = draw(step, rng)
        batch["crop"] = batch["crop"].contiguous(memory_format=torch.channels_last)
        with low_precision():
            predicted = network(*(batch[name] for name in INPUTS))
        return torch.mean(10 * chamfer_loss(predicted, batch["true"]) * batch["weight"])

    fit(network, loss_of, run.scaled(STEPS), 3e-3, run.checkpoint(), run.seed)
    example = draw(0, np.random.default_rng(0))
    weights = to_onnx(network, {name: example[name] for name in INPUTS}, free_axes=(0,))
    return run.publish(weights, partial(evaluate, run.layouts(held_out=True)), LIMITS)


@cache
def _surface(seed: int) -> Array:
    return make_object(seed).sample_surface(2 * TRUE_POINTS, np.random.default_rng(seed))


def _true_cloud(layout: Layout, view: View, scene: Scene, label: int, rng: Generator) -> Array:
    placed, first = layout.objects[label - 1], rng.integers(TRUE_POINTS)
    in_world = placed.move(_surface(placed.seed)[first : first + TRUE_POINTS])
    return transform(scene.table_from_camera @ invert(view.world_from_camera), in_world)


def _make_samples(layouts: list[Layout], rng: Generator) -> list[dict[str, Array]]:
    layout, view, scene = random_scene(layouts, SIZE, False, rng)
    labels = _roughen(view.labels, rng)
    crops, pixels = crop_objects(scene, labels), np.bincount(labels.ravel())
    return [
        {
            **{name: values[i] for name, values in crops.inputs.items()},
            "true": (_true_cloud(layout, view, scene, label, rng) - crops.centres[i]) / crops.radii[i],
            # Between relative and metric error, so that a glimpse of a buried object does not rule the loss.
            "weight": np.array(min(crops.radii[i] / 0.05, 1.3) * min(pixels[label] / 150, 1), np.float32),
        }
        for i, label in enumerate(crops.labels)
        if pixels[label] >= MIN_PIXELS
    ]


def _roughen(labels: Array, rng: Generator) -> Array:
    """Masks as detectors give them: a little too large, too small or shifted."""
    change = rng.choice(4, p=(0.7, 0.1, 0.1, 0.1))
    if change == 1:
        return np.roll(labels, rng.integers(-1, 2, 2), (0, 1))
    if change > 1:
        morph = cv2.dilate if change == 2 else cv2.erode
        return morph(labels.astype(np.uint8), np.ones((2, 2), np.uint8), anchor=rng.integers(0, 2, 2).tolist()).astype(
            np.int32
        )
    return labels


def evaluate(layouts: list[Layout], models: Path) -> dict[str, float]:
    """Mean Chamfer distance, beside that of the visible points with a copy 4 cm further along each ray."""
    completer, distances = Completer(models), []
    for index in range(len(layouts)):
        rng = np.random.default_rng(index)
        layout, view, scene = random_scene(layouts, SIZE, False, rng)
        for label, cloud in completer.complete(scene, view.labels).items():
            seen = scene.points[view.labels == label]
            if len(seen) >= 100:
                extruded = np.vstack([seen, seen + 0.04 * unit(seen - scene.table_from_camera[:3, 3])])
                true = _true_cloud(layout, view, scene, label, rng)
                distances.append((chamfer(cloud, true), chamfer(extruded, true)))
    predicted, baseline = np.mean(distances, axis=0)
    return {"chamfer_metres": predicted, "extrusion_chamfer_metres": baseline}
