"""The cup's critic. It reads each spoke with its neighbours and pools them, so a cup's roll cannot matter."""

import torch
from torch import Tensor, nn

from graspd_models.grasp.cups.encoding import INPUT_SHAPES, SPOKE_VALUES, SPOKES
from graspd_models.grasp.cups.training.labels import FACTORS
from graspd_models.grasp.training.network import with_product
from graspd_models.training.export import to_onnx
from graspd_models.training.layers import Residual, mlp

WIDTH, PAIRED = 32, 48


class CupNetwork(nn.Module):
    """Gives the logit that the grasp succeeds, and then one for each of `FACTORS`."""

    def __init__(self) -> None:
        super().__init__()
        (scalars,) = INPUT_SHAPES["scalars"]
        self.each_spoke, self.context = nn.Linear(SPOKE_VALUES, WIDTH), nn.Linear(scalars, WIDTH)
        self.with_others = mlp(3 * WIDTH, PAIRED)
        self.together = nn.Sequential(mlp(2 * PAIRED + scalars, 128), Residual(mlp(128, 96, 128)), mlp(128, 64))
        self.head = nn.Linear(64, len(FACTORS))

    def forward(self, spokes: Tensor, scalars: Tensor) -> Tensor:
        each = torch.relu(self.each_spoke(spokes) + self.context(scalars)[:, None])
        # A seam crosses the lip twice, and a plane rises on one side as it falls on the other.
        beside, opposite = each.roll(1, 1) + each.roll(-1, 1), each.roll(SPOKES // 2, 1)
        each = self.with_others(torch.cat([each, beside, opposite], 2))
        return with_product(self.head(self.together(torch.cat([each.mean(1), each.amax(1), scalars], 1))))


def export(network: CupNetwork) -> bytes:
    return to_onnx(network, {name: torch.zeros(8, *size) for name, size in INPUT_SHAPES.items()}, free_axes=(0,))
