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
from graspd_models.shape.training.network import ShapeNetwork, predict
from graspd_models.shape.training.surface_loss import surface_loss
from graspd_models.training.replay import Replay, Sample
from graspd_models.training.views import Example, as_served, owners_of, plain_example
from graspd_sim.physics.objects import make_object
from graspd_sim.scenes.layouts import Layout

SIZE = (192, 256)
TRUE_POINTS = 1024
MIN_PIXELS = 20
MOST_PER_VIEW = 10  # Or totes of identical boxes would be most of the samples.
COLOR_SHARE, DETECTED_SHARE = 0.7, 0.65


def supervised_loss(network: ShapeNetwork, replay: Replay, step: int, rng: Generator) -> Tensor:
    batch = replay.draw(step, rng)
    losses = surface_loss(predict(network, batch, rng), batch["true"], batch["spacing"])
    return torch.mean(10 * losses * batch["weight"])


_detector = cache(Detector)


@cache
def _surface(seed: int) -> Array:
    return make_object(seed).sample_with_normals(2 * TRUE_POINTS, np.random.default_rng(seed))


def true_surface(view: Example, scan: Scan, labels: list[int], rng: Generator) -> Array:
    """N×6 points and normals of the objects with these true labels, in the table frame."""
    table_from_world, first = scan.table_from_camera @ invert(view.world_from_camera), rng.integers(TRUE_POINTS)
    parts = []
    for placed in (view.layout.objects[label - 1] for label in labels):
        own, pose = _surface(placed.seed)[first : first + TRUE_POINTS], table_from_world @ placed.pose
        parts.append(np.hstack([transform(pose, own[:, :3] * placed.scale), own[:, 3:] @ pose[:3, :3].T]))
    return np.concatenate(parts)[:: len(labels)].astype(np.float32)


def _spacing(view: Example, labels: list[int]) -> float:
    """Between those points."""
    objects = (view.layout.objects[label - 1] for label in labels)
    return float(np.sqrt(sum(make_object(each.seed).area * each.scale**2 for each in objects) / TRUE_POINTS))


def make_samples(layouts: list[Layout], models: Path | None, rng: Generator) -> list[Sample]:
    """The detector under `models` repairs the depth. Most views have its masks too, with their splits and merges."""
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
            true = true_surface(view, scan, objects, rng)
            true[:, :3] = (true[:, :3] - crops.centres[i]) / crops.radii[i]
            spacing = np.array(_spacing(view, objects) / crops.radii[i], np.float32)
            # Between relative and metric error, so that a glimpse of a buried object does not rule the loss.
            weight = np.array(min(crops.radii[i] / 0.05, 1.3) * min(pixels / 150, 1), np.float32)
            truth = {"true": true, "spacing": spacing, "weight": weight}
            samples.append({name: rows[i] for name, rows in crops.inputs.items()} | truth)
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
