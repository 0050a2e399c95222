"""The critic: a PointNet over points in the grasp frame, joined by the gripper's geometry and the clearances."""

from collections.abc import Sequence
from math import prod
from typing import cast

import torch
from torch import Tensor, nn

from graspd_models.grasp.encoding import POINT_VALUES, POINTS, SCALARS, TOUCH, VECTORS
from graspd_models.training.layers import Residual, mlp


class CriticNetwork(nn.Module):
    """Gives three logits: the grasp succeeds; the hand arrives untouched; the object rises."""

    def __init__(self) -> None:
        super().__init__()
        self.each_point = nn.Sequential(mlp(POINT_VALUES, 32), nn.Linear(32, 64))
        self.together = nn.Sequential(
            mlp(64 + prod(TOUCH) + 3 * VECTORS + SCALARS, 192), nn.Dropout(0.1), Residual(mlp(192, 192)), mlp(192, 96)
        )
        self.head = nn.Linear(96, 3)

    def forward(self, points: Tensor, touch: Tensor, vectors: Tensor, scalars: Tensor) -> Tensor:
        # As one matrix, and with the last bias added after pooling, ONNX Runtime takes far fewer passes over memory.
        hidden, last = self.each_point[0](points.flatten(0, 1)), cast(nn.Linear, self.each_point[1])
        pooled = (hidden @ last.weight.T).unflatten(0, (-1, POINTS)).max(1).values + last.bias
        logits: Tensor = self.head(
            self.together(torch.cat([pooled, touch.flatten(1) - 0.7, vectors.flatten(1), scalars], 1))
        )
        return logits


def mirror(inputs: Sequence[Tensor], x: bool, y: bool) -> list[Tensor]:
    """The same grasps, reflected in the gripper's planes of symmetry."""
    points, touch, vectors, scalars = inputs
    signs = torch.tensor([-1.0 if x else 1.0, -1.0 if y else 1.0] + [1.0] * (POINT_VALUES - 2), device=points.device)
    return [points * signs, touch.flip([2] * x + [1] * y), vectors * signs[:3], scalars]
