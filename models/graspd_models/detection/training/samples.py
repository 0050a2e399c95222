"""Training samples for the detector, and its loss."""

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from graspd.geometry import invert, transform
from graspd_models.detection.features import BRIGHTNESS, EAST_SLOPE, HUES, SIDEWAYS, features
from graspd_models.training.loop import Batch, on_device
from graspd_models.training.replay import Sample
from graspd_models.training.views import random_scan
from graspd_sim.scenes.layouts import Layout

SIZE = (176, 240)  # Smaller than a served scene, whose margins are mostly bare table.
COLOR_SHARE = 0.65
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def make_samples(layouts: list[Layout], rng: Generator) -> list[Sample]:
    layout, view, scan = random_scan(layouts, SIZE, True, rng)
    labels = view.labels.astype(np.uint8)
    is_object = labels > 0
    wrapped = labels - np.uint8(1)  # The background becomes 255, which erosion ignores.
    meets_another = is_object & ((cv2.dilate(labels, _CROSS) != labels) | (cv2.erode(wrapped, _CROSS) != wrapped))
    near_object = cv2.dilate(labels, np.ones((5, 5), np.uint8)) > 0
    # Small objects count for more than their pixels, as they do to a robot.
    object_weight = np.sqrt(600 / np.maximum(np.bincount(labels.ravel()), 60)).clip(0.6).astype(np.float32)
    object_weight[0] = 0
    weight = object_weight[labels]
    everywhere = np.maximum(weight, (0.5 + 0.5 * near_object) * (view.depth > 0))
    centres = np.array([np.zeros(3)] + [placed.pose[:3, 3] for placed in layout.objects], np.float32)
    blocks = np.s_[2::4, 2::4]
    to_centre = (
        transform(invert(view.world_from_camera), centres)[labels[blocks]]
        - scan.intrinsics.back_project(scan.depth)[blocks]
    )
    sample = {
        "image": features(scan),
        "masks": np.stack([is_object, meets_another]),
        "mask_weights": np.stack([everywhere, weight * (2 + 4 * meets_another)]),
        "to_centre": 10 * to_centre.transpose(2, 0, 1),
        "centre_weights": weight[blocks][None],
    }
    return [{name: torch.from_numpy(values).half().numpy() for name, values in sample.items()}]


def vary(batch: Batch, rng: Generator) -> Batch:
    """The batch, perhaps mirrored, with each image recoloured or left with no colour."""
    if rng.random() < 0.5:
        batch = {name: values.flip(-1) for name, values in batch.items()}
        batch["to_centre"][:, 0] *= -1
        batch["image"][:, SIDEWAYS] *= -1
        batch["image"][:, EAST_SLOPE] = -batch["image"][:, EAST_SLOPE].roll(-1, -1)
    image = batch["image"]
    gains = rng.uniform(0.75, 1.25, (2, len(image))) * (rng.random(len(image)) < COLOR_SHARE)
    turn = rng.uniform(0, 2 * np.pi, len(image))
    brightness, cos, sin = on_device((gains[[0, 1, 1]] * [turn**0, np.cos(turn), np.sin(turn)]).astype(np.float32))[
        ..., None, None
    ]
    red, yellow = image[:, HUES].unbind(1)
    image[:, BRIGHTNESS] *= brightness
    image[:, HUES] = torch.stack([cos * red - sin * yellow, sin * red + cos * yellow], 1)
    return batch


def detection_loss(masks: Tensor, to_centre: Tensor, batch: Batch) -> Tensor:
    mask_loss = functional.binary_cross_entropy_with_logits(masks.float(), batch["masks"], batch["mask_weights"])
    centre_loss = torch.mean((to_centre.float() - batch["to_centre"]).abs() * batch["centre_weights"])
    return 10 * (mask_loss + 2 * centre_loss)
