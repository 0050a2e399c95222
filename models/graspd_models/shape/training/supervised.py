"""Samples whose whole surface the simulator knows."""

from functools import cache

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from graspd.geometry import Array, invert, transform
from graspd_models.scene import Scene
from graspd_models.shape.crops import crop_objects
from graspd_models.shape.training.chamfer import chamfer_loss
from graspd_models.shape.training.network import ShapeNetwork, predict
from graspd_models.training.loop import to_batch
from graspd_models.training.replay import Replay
from graspd_models.training.views import random_scene
from graspd_sim.layouts import Layout
from graspd_sim.objects import make_object
from graspd_sim.views import View

SIZE = (192, 256)
TRUE_POINTS = 1536
MIN_PIXELS = 20
Sample = dict[str, Array]


def supervised_loss(
    network: ShapeNetwork, replay: Replay[list[Sample]], count: int, step: int, rng: Generator
) -> Tensor:
    samples = [sample for view in replay.draw(step, max(count * 2 // 5, 8), rng) for sample in view]
    batch = to_batch([samples[i] for i in np.resize(rng.permutation(len(samples)), count)])
    return torch.mean(10 * chamfer_loss(predict(network, batch), batch["true"]) * batch["weight"])


@cache
def _surface(seed: int) -> Array:
    return make_object(seed).sample_surface(2 * TRUE_POINTS, np.random.default_rng(seed))


def true_cloud(layout: Layout, view: View, scene: Scene, label: int, rng: Generator) -> Array:
    placed, first = layout.objects[label - 1], rng.integers(TRUE_POINTS)
    in_world = placed.move(_surface(placed.seed)[first : first + TRUE_POINTS])
    return transform(scene.table_from_camera @ invert(view.world_from_camera), in_world)


def make_samples(layouts: list[Layout], color_share: float, rng: Generator) -> list[Sample]:
    layout, view, scene = random_scene(layouts, SIZE, rng.random() < color_share, rng)
    labels = _roughen(view.labels, rng)
    crops, pixels = crop_objects(scene, labels), np.bincount(labels.ravel())
    return [
        {
            **{name: values[i] for name, values in crops.inputs.items()},
            "true": (true_cloud(layout, view, scene, label, rng) - crops.centres[i]) / crops.radii[i],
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
