"""The learned judge of a parallel grasp."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from graspd.geometry import Array
from graspd_models.grasp.jaws.encoding import INPUT_SHAPES
from graspd_models.runtime.folder import Model

DRAGGING = 2.0  # Taken off the logit of a wholly covered object: what lies on it tends to be thrown off the table.
CEILING = 0.99  # One attempt in a hundred fails however good it looks. Without this, low scores are fitted too high.
BATCH = 64  # Keeps the PointNet's activations in cache.

Judge = Callable[[dict[str, Array], Array], Array]
"""From candidates' features, and the share of each one's object that is covered, to their chances of success."""


class Critic:
    def __init__(self, models: Path | None = None) -> None:
        inputs = {name: (None, *shape) for name, shape in INPUT_SHAPES.items()}
        self.model = Model("grasp", models, inputs)

    def __call__(self, features: dict[str, Array], covered: Array) -> Array:
        logits = self.model.in_batches(features, BATCH)[:, 0].astype(float) - DRAGGING * covered
        slope, offset = self.model.manifest.calibration
        chances: Array = CEILING * (1 + np.tanh((slope * logits + offset) / 2)) / 2
        return chances
