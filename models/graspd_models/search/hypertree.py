"""The HyperTree meta-model: a branch for each image and one for the vectors, tiled into a trunk, then dense layers."""

from typing import Any

import numpy as np
import optuna
import torch
from torch import Tensor, nn

from graspd_models.search import blocks
from graspd_models.search.blocks import ACTIVATIONS, Coordinates, Joined, block, unit
from graspd_models.search.network import Design, layout_of, tiled
from graspd_models.search.task import Task

IMAGE_MODELS = ["vgg", "densenet", "resnet", "inception_resnet", "nasnet"]
TRUNK_SIDE = 8  # Image models shrink their input until it is about this wide.
HAND_MADE: dict[str, Any] = {
    "method": "hypertree", "image_model": "vgg", "image_filters": 32, "image_blocks": 1, "trainable": True,
    "coordconv": "none", "conv_activation": "relu", "vector_activation": "relu", "dense_activation": "relu",
    "vector_model": "dense", "vector_layers": 1, "vector_filters": 64, "vector_norm": "batch",
    "trunk_model": "conv3x3", "trunk_blocks": 2, "trunk_filters": 64, "trunk_norm": "batch", "pooling": "flatten",
    "dense_layers": 1, "dense_filters": 256, "dropout": 0.125, "loss": "mse", "optimizer": "adam", "rate_decay": 60,
}  # fmt: skip
"""What someone might write down without searching. Benchmarks compare winners with it."""


def suggest(trial: optuna.Trial, task: Task, pretrained: list[str]) -> Design:
    """Table II, with filter counts that a CPU can train. Choices that cannot matter for the task are not made."""
    (channels, _, length), choose, norms = layout_of(task), trial.suggest_categorical, ["batch", "group", "none"]

    def power(name: str, low: int, high: int) -> int:
        return 1 << trial.suggest_int(name, low, high)

    design = HAND_MADE | {
        "dense_layers": trial.suggest_int("dense_layers", 0, 4),
        "dense_filters": power("dense_filters", 6, 9),
        "dense_activation": choose("dense_activation", list(ACTIVATIONS)),
        "dropout": choose("dropout", [0, 1 / 8, 1 / 5, 1 / 4, 1 / 2, 3 / 4]),
        "optimizer": choose("optimizer", ["sgd", "adam"]),
        "rate_decay": trial.suggest_float("rate_decay", 0, 100),
        "loss": "mse" if task.classifies else choose("loss", ["mse", "mae", "msle"]),
        "trunk_blocks": trial.suggest_int("trunk_blocks", 0, 10) if channels else 0,
        "trunk_filters": power("trunk_filters", 5, 7),
        "trunk_norm": choose("trunk_norm", norms) if channels else "none",
    }
    if channels:
        design |= {
            "image_model": choose("image_model", IMAGE_MODELS + pretrained),
            "image_filters": power("image_filters", 4, 6),
            "image_blocks": trial.suggest_int("image_blocks", 0, 2),
            "trainable": choose("trainable", [True, False]),
            "coordconv": choose("coordconv", ["none", "pre-trunk", "pre-image"]),
            "trunk_model": choose("trunk_model", ["conv3x3", "nasnet", "densenet", "resnet"]),
            "conv_activation": choose("conv_activation", list(ACTIVATIONS)),
            "pooling": choose("pooling", ["max", "mean", "flatten"]),
        }
    if length:
        design |= {
            "vector_model": choose("vector_model", ["dense", "densenet"]),
            "vector_layers": trial.suggest_int("vector_layers", 0, 4),
            "vector_filters": power("vector_filters", 5, 8),
            "vector_activation": choose("vector_activation", list(ACTIVATIONS)),
            "vector_norm": choose("vector_norm", norms),
        }
    return design


class HyperTree(nn.Module):
    def __init__(self, design: Design, task: Task) -> None:
        super().__init__()
        (channels, size, length), width, self.pooling = layout_of(task), design["trunk_filters"], design["pooling"]
        self.images = nn.ModuleList(
            _image_model(design, count, size).requires_grad_(design["trainable"]) for count in channels
        )
        self.vector = _vector_model(design, length) if length else nn.Identity()
        self.trunk = nn.Sequential(*[Coordinates()] * (design["coordconv"] == "pre-trunk"))
        with torch.no_grad():
            inputs = (
                self.eval()
                ._trunk(
                    [torch.zeros(1, count, *size) for count in channels], torch.zeros(1, length) if length else None
                )
                .shape
            )
        self.trunk.append(unit(inputs[1], width, 1, norm=design["trunk_norm"], activation=design["conv_activation"]))
        for _ in range(design["trunk_blocks"]):
            self.trunk.append(block(design["trunk_model"], width, design["trunk_norm"], design["conv_activation"]))
        self.dense, width = nn.Sequential(), width * (inputs[2] * inputs[3] if self.pooling == "flatten" else 1)
        for _ in range(design["dense_layers"]):
            self.dense += nn.Sequential(
                nn.Linear(width, width := design["dense_filters"]), ACTIVATIONS[design["dense_activation"]]()
            )
        self.dropout, self.head = nn.Dropout(design["dropout"]), nn.Linear(width, task.outputs)

    def forward(self, images: list[Tensor], vector: Tensor | None) -> Tensor:
        features = self._trunk(images, vector)
        pooled = (
            features.flatten(1)
            if self.pooling == "flatten"
            else features.amax((2, 3))
            if self.pooling == "max"
            else features.mean((2, 3))
        )
        hidden = self.dropout(self.dense(pooled))
        with torch.autocast(hidden.device.type, enabled=False):  # A pose needs more digits than bfloat16 has.
            outputs: Tensor = self.head(hidden.float())
        return outputs

    def _trunk(self, images: list[Tensor], vector: Tensor | None) -> Tensor:
        maps = [model(image) for model, image in zip(self.images, images, strict=True)]
        features: Tensor = self.trunk(tiled(maps, None if vector is None else self.vector(vector)))
        return features


def _image_model(design: Design, channels: int, size: tuple[int, ...]) -> nn.Module:
    if design["image_model"] not in IMAGE_MODELS:
        return _Pretrained(design["image_model"])
    coordinates, stages = design["coordconv"] == "pre-image", max(round(np.log2(max(size) / TRUNK_SIDE)), 1)
    model, channels = nn.Sequential(*[Coordinates()] * coordinates), channels + 2 * coordinates
    for stage in range(stages):
        width = max(design["image_filters"] * 2 >> (stages - 1 - stage), 16)
        model.append(unit(channels, channels := width, stride=2))
        model.extend(block(design["image_model"], width) for _ in range(design["image_blocks"] * (stage >= stages - 2)))
    return model


def _vector_model(design: Design, length: int) -> nn.Module:
    model, width = nn.Sequential(), design["vector_filters"]
    for _ in range(design["vector_layers"]):
        norm, activation = (
            blocks.normalisation(design["vector_norm"], width, flat=True),
            ACTIVATIONS[design["vector_activation"]](),
        )
        layer, growing = nn.Sequential(nn.Linear(length, width), norm, activation), design["vector_model"] == "densenet"
        model.append(Joined([nn.Identity(), layer]) if growing else layer)
        length = width + growing * length
    return model


class _Pretrained(nn.Module):
    """A convolutional model from huggingface.co or a folder. It needs the `names` extra."""

    def __init__(self, name: str) -> None:
        from transformers import AutoModel

        super().__init__()
        self.model = AutoModel.from_pretrained(name)

    def forward(self, image: Tensor) -> Tensor:
        features: Tensor = self.model(image[:, :3].expand(-1, 3, -1, -1)).last_hidden_state
        return features
