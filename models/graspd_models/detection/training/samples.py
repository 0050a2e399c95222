"""Training samples for the detector, and its loss."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from graspd.geometry import Array, invert, transform
from graspd_models.detection.features import features
from graspd_models.scene import Scene
from graspd_models.training.loop import Batch
from graspd_models.training.views import random_scene
from graspd_sim.layouts import Layout

SIZE = (176, 240)  # Smaller than a served scene, whose margins are mostly bare table.
COLOR_SHARE = 0.55
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_MIRROR = np.diag([-1.0, 1, 1, 1])


@dataclass(frozen=True)
class Example:
    scene: Scene
    targets: dict[str, Array]

    def vary(self, rng: Generator) -> dict[str, Array]:
        """Network input and targets, perhaps mirrored, and recoloured or with no colour."""
        scene, targets, color = self.scene, self.targets, None
        if rng.random() < COLOR_SHARE and scene.color is not None:
            mix = np.eye(3)[rng.permutation(3)] * rng.uniform(0.7, 1.5) + rng.normal(0, 0.08, (3, 3))
            color = cv2.transform(scene.color, mix)
        depth, pose = scene.depth, scene.camera_from_table
        if rng.random() < 0.5:
            depth, pose = cv2.flip(depth, 1), _MIRROR @ pose @ _MIRROR
            color = None if color is None else cv2.flip(color, 1)
            targets = {name: target[..., ::-1] for name, target in targets.items()}
            targets["to_centre"] = targets["to_centre"] * np.array([-1, 1, 1], np.float32)[:, None, None]
        return {"image": features(Scene(depth, color, scene.intrinsics, pose)), **targets}


def make_example(layouts: list[Layout], rng: Generator) -> Example:
    layout, view, scene = random_scene(layouts, SIZE, True, rng)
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
        - scene.intrinsics.back_project(scene.depth)[blocks]
    )
    return Example(
        scene,
        {
            "masks": np.stack([is_object, meets_another], dtype=np.float32),
            "mask_weights": np.stack([everywhere, weight * (2 + 4 * meets_another)], dtype=np.float32),
            "to_centre": 10 * to_centre.transpose(2, 0, 1),
            "centre_weights": weight[blocks][None],
        },
    )


def detection_loss(masks: Tensor, to_centre: Tensor, batch: Batch) -> Tensor:
    mask_loss = functional.binary_cross_entropy_with_logits(masks.float(), batch["masks"], batch["mask_weights"])
    centre_loss = torch.mean((to_centre.float() - batch["to_centre"]).abs() * batch["centre_weights"])
    return 10 * (mask_loss + 2 * centre_loss)
