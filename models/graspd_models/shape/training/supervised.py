"""Samples whose whole surface the simulator knows."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from graspd.geometry import Array, invert, transform
from graspd_models.detection.detector import Detector
from graspd_models.scene.scan import Scan
from graspd_models.shape.crops import crop_objects
from graspd_models.shape.training.chamfer import chamfer_loss
from graspd_models.shape.training.network import ShapeNetwork, predict
from graspd_models.training.replay import Replay, Sample
from graspd_models.training.views import Example, as_served, owners_of, plain_example
from graspd_sim.physics.objects import make_object
from graspd_sim.scenes.layouts import Layout

SIZE = (192, 256)
TRUE_POINTS = 1536
MIN_PIXELS = 20
MOST_PER_VIEW = 10  # Or totes of identical boxes would be most of the samples.
COLOR_SHARE, DETECTED_SHARE = 0.5, 0.2


def supervised_loss(network: ShapeNetwork, replay: Replay, step: int, rng: Generator) -> Tensor:
    batch = replay.draw(step, rng)
    return torch.mean(10 * chamfer_loss(predict(network, batch, rng), batch["true"]) * batch["weight"])


_detector = cache(Detector)


@cache
def _surface(seed: int) -> Array:
    return make_object(seed).sample_surface(2 * TRUE_POINTS, np.random.default_rng(seed))


def true_cloud(view: Example, scan: Scan, labels: list[int], rng: Generator) -> Array:
    """Points of the objects with these true labels, in the table frame."""
    first, placed = rng.integers(TRUE_POINTS), [view.layout.objects[label - 1] for label in labels]
    in_world = np.concatenate([each.move(_surface(each.seed)[first : first + TRUE_POINTS]) for each in placed])
    return transform(scan.table_from_camera @ invert(view.world_from_camera), in_world[:: len(labels)])


def make_samples(layouts: list[Layout], models: Path | None, rng: Generator) -> list[Sample]:
    """The detector under `models` repairs the depth. Some views have its masks too, with their splits and merges."""
    view = plain_example(layouts, SIZE, rng.random() < COLOR_SHARE, rng)
    detected = _detector(models).detect(view.scan)
    if rng.random() > DETECTED_SHARE:
        detected = detected._replace(labels=_roughen(view.labels, rng))
    scan, labels = as_served(view.scan, detected)
    crops, owners, sizes = crop_objects(scan, labels), owners_of(labels, view.labels), np.bincount(labels.ravel())
    samples = []
    for i in rng.permutation(len(crops.labels))[:MOST_PER_VIEW]:
        # A merged mask's shape is all of its objects, as the hand must miss them all.
        objects, pixels = owners[crops.labels[i]], sizes[crops.labels[i]]
        if objects and pixels >= MIN_PIXELS:
            true = (true_cloud(view, scan, objects, rng) - crops.centres[i]) / crops.radii[i]
            # Between relative and metric error, so that a glimpse of a buried object does not rule the loss.
            weight = np.array(min(crops.radii[i] / 0.05, 1.3) * min(pixels / 150, 1), np.float32)
            samples.append({name: rows[i] for name, rows in crops.inputs.items()} | {"true": true, "weight": weight})
    return samples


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
