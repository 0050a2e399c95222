"""The learned judge of a parallel grasp."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from graspd.geometry import Array
from graspd_models.grasp.jaws.encoding import INPUT_SHAPES
from graspd_models.runtime.folder import Model

BATCH = 64  # Keeps the PointNet's activations in cache.

type Judge = Callable[[dict[str, Array]], Array]
"""From candidates' features to their chances of success."""


class Critic:
    def __init__(self, models: Path | None = None) -> None:
        inputs = {name: (None, *shape) for name, shape in INPUT_SHAPES.items()}
        self.model = Model("grasp", models, inputs)

    def __call__(self, features: dict[str, Array]) -> Array:
        logits = self.model.in_batches(features, BATCH)[:, 0].astype(float)
        slope, offset = self.model.manifest.calibration
        chances: Array = (1 + np.tanh((slope * logits + offset) / 2)) / 2
        return chances
