"""The critic: a PointNet over points in the grasp frame, joined by the gripper's geometry and the clearances."""

from collections.abc import Sequence
from math import prod
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from graspd_models.grasp.jaws.contacts import CONTACT_VALUES, CONTACT_X
from graspd_models.grasp.jaws.encoding import INPUT_SHAPES, POINTS, SCALARS, SIDES, TOUCH, VECTORS, WHOLE_OBJECT
from graspd_models.grasp.jaws.point_features import POINT_VALUES
from graspd_models.training.export import to_onnx
from graspd_models.training.layers import Residual, mlp
from graspd_models.training.loop import on_device

FACTORS, ASIDES = 3, 6


class CriticNetwork(nn.Module):
    """Gives the logit that the grasp succeeds, and then one for each factor of that: the hand arrives untouched, the
    grip would hold the object alone, and nothing else is in the way. Only training reads those, and what follows them.
    """

    def __init__(self) -> None:
        super().__init__()
        self.each_point = nn.Sequential(mlp(POINT_VALUES, 32), nn.Linear(32, 64))
        self.together = nn.Sequential(
            mlp(64 + prod(TOUCH) + prod(SIDES) + 3 * VECTORS + SCALARS, 256),
            nn.Dropout(0.1),
            Residual(mlp(256, 128, 256)),
            Residual(mlp(256, 128, 256)),
            mlp(256, 96),
        )
        self.head = nn.Linear(96, FACTORS + ASIDES)

    def forward(self, points: Tensor, touch: Tensor, sides: Tensor, vectors: Tensor, scalars: Tensor) -> Tensor:
        # As one matrix, and with the last bias added after pooling, ONNX Runtime takes far fewer passes over memory.
        hidden, last = self.each_point[0](points.flatten(0, 1)), cast(nn.Linear, self.each_point[1])
        pooled = (hidden @ last.weight.T).unflatten(0, (-1, POINTS)).max(1).values + last.bias
        rest = (values.flatten(1) for values in (touch, sides, vectors, scalars))
        return with_product(self.head(self.together(torch.cat([pooled, *rest], 1))))


def with_product(outputs: Tensor) -> Tensor:
    """The first three columns are logits. Before them goes the logit of their chances' product."""
    a, b, c = (-outputs.float()[:, :FACTORS]).clamp(-15, 15).exp().unbind(1)  # The odds against each.
    odds_against_all = a + (1 + a) * (b + c + b * c)
    return torch.cat([-odds_against_all.log()[:, None], outputs.float()], 1)


def mirror(inputs: Sequence[Tensor], x: bool, y: bool) -> list[Tensor]:
    """The same grasps, reflected in the gripper's planes of symmetry."""
    points, touch, sides, vectors, scalars = inputs
    signs = on_device(np.array([1 - 2 * x, 1 - 2 * y] + [1] * (POINT_VALUES - 2), np.float32))
    side_signs = np.ones(SIDES[1], np.float32)
    side_signs[np.add.outer((0, CONTACT_VALUES), CONTACT_X)] = 1 - 2 * x
    sides = sides.flip([1] * y) * on_device(side_signs)
    return [points * signs, touch.flip([3] * x + [2] * y), sides, vectors * signs[:3], scalars]


def blur(inputs: Sequence[Tensor]) -> list[Tensor]:
    """Noise on what a scene's grasps have in common. Without it the critic learns each scene's outcomes by heart."""
    points, touch, sides, vectors, scalars = inputs
    spread = np.full(SCALARS, 0.03, np.float32)
    spread[WHOLE_OBJECT] = 0.2
    return [
        points,
        touch + 0.04 * torch.randn_like(touch),
        sides,
        vectors + on_device(np.array([[0.04], [0.12], [0.06]], np.float32)) * torch.randn_like(vectors),
        scalars + on_device(spread) * torch.randn_like(scalars),
    ]


def export(network: CriticNetwork) -> bytes:
    example = {name: torch.zeros(8, *size) for name, size in INPUT_SHAPES.items()}
    return to_onnx(network, example, free_axes=(0,))
