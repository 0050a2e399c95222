"""The learned judge of a tool's grasps."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from graspd.geometry import Array
from graspd_models.runtime.folder import Model

BATCH = 64  # Keeps a network's activations in cache.

type Judge = Callable[[dict[str, Array]], Array]
"""From candidates' features to their chances of success."""


class Critic:
    def __init__(self, name: str, input_shapes: Mapping[str, tuple[int, ...]], models: Path | None) -> None:
        self.model = Model(name, models, {each: (None, *shape) for each, shape in input_shapes.items()})

    def __call__(self, features: dict[str, Array]) -> Array:
        logits = self.model.in_batches(features, BATCH)[:, 0].astype(float)
        slope, offset = self.model.manifest.calibration
        chances: Array = (1 + np.tanh((slope * logits + offset) / 2)) / 2
        return chances
