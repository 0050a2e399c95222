"""What every searched network shares: raw inputs in, and the task's own outputs out."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from graspd_models.search.task import Task

Design = Mapping[str, Any]
"""An architecture and how to train it, as plain values."""
SAMPLED = 2000


class Searched(nn.Module):
    """`body` takes standardised images and one joined vector, or None if the task has no vectors."""

    def __init__(self, task: Task, body: nn.Module) -> None:
        super().__init__()
        self.body, self.classifies, self.is_image = (
            body,
            task.classifies,
            [len(each) == 3 for each in task.shapes.values()],
        )
        some = task.train[:: max(len(task.train) // SAMPLED, 1)]
        vectors = np.hstack([np.zeros((len(some), 0)), *(each for each in some.inputs.values() if each.ndim == 2)])
        flags = np.isin(vectors, (0, 1)).all(0)
        targets = task.train.targets.reshape(len(task.train), -1)
        # The sigmoid spans the targets, with a margin, so that poses packed near 0.5 are as easy to learn as any.
        low, span = targets.min(0) - 0.25 * np.ptp(targets, axis=0), 1.5 * np.ptp(targets, axis=0) + 1e-6
        values = (vectors.mean(0) * ~flags, np.where(flags, 0.5, vectors.std(0) + 1e-6), low, span)
        self.mean, self.spread, self.low, self.span = (
            nn.Buffer(torch.tensor(each, dtype=torch.float32)) for each in values
        )

    def forward(self, *inputs: Tensor) -> Tensor:
        """Logits for classes; otherwise in the targets' own units."""
        pairs = list(zip(inputs, self.is_image, strict=True))
        images = [(each.float() - 110) / 64 for each, is_image in pairs if is_image]
        vectors = [each for each, is_image in pairs if not is_image]
        vector = (torch.cat(vectors, 1) - self.mean) / self.spread if vectors else None
        outputs: Tensor = self.body(
            [each.contiguous(memory_format=torch.channels_last) for each in images], vector
        ).float()
        return outputs if self.classifies else self.low + self.span * outputs.sigmoid()


def layout_of(task: Task) -> tuple[list[int], tuple[int, ...], int]:
    """Each image's channels, their size, and the length of the joined vector."""
    images = [shape for shape in task.shapes.values() if len(shape) == 3]
    length = sum(shape[0] for shape in task.shapes.values() if len(shape) == 1)
    return [shape[0] for shape in images], images[0][1:] if images else (1, 1), length


def tiled(maps: list[Tensor], vector: Tensor | None) -> Tensor:
    """The maps' channels, and the vector at every place."""
    if vector is None:
        return torch.cat(maps, 1)
    spread = vector[:, :, None, None]
    return torch.cat([*maps, spread.expand(-1, -1, *maps[0].shape[2:]).to(maps[0].dtype)], 1) if maps else spread
