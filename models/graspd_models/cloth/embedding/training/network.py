"""The descriptor network, and its loss against places on the flat garment."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from graspd_models.cloth.embedding.projection import CHANNELS, SIDE_PIXELS, TOP_PIXELS
from graspd_models.cloth.embedding.symmetries import GARMENTS, SQUARE, SYMMETRIES
from graspd_models.cloth.training.network import POINT_WIDTH, WIDTH, ClothTrunk
from graspd_models.training.export import to_onnx
from graspd_models.training.layers import soft_length
from graspd_models.training.loop import Batch, low_precision, on_device

BLOCKS = 6
GUESSES = 4  # A fold can be read in several ways, and the mean of those is none of them.


class EmbeddingNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.trunk, self.garments = ClothTrunk(CHANNELS, BLOCKS), nn.Parameter(0.3 * torch.randn(len(GARMENTS) * WIDTH))
        self.head, self.whole_head = nn.Linear(POINT_WIDTH, GUESSES * 3), nn.Linear(WIDTH, 1 + GUESSES)

    def forward(self, top: Tensor, side: Tensor, queries: Tensor, garment: Tensor) -> tuple[Tensor, Tensor]:
        """B×GUESSES×N×3: two coordinates and the log of their expected error; and the logit that it is square."""
        maps, summary = self.trunk.encode(top, side, self.garments.view(-1, 1, WIDTH)[garment])
        features = self.trunk.read(maps, queries)
        with torch.autocast(top.device.type, enabled=False):
            whole, guesses = self.whole_head(summary.float()), self.head(features.float()).unflatten(2, (GUESSES, 3))
        doubts = guesses[..., 2:] + whole[:, None, 1:, None] - 1
        return torch.cat([guesses[..., :2], doubts], 3).transpose(1, 2), whole[:, 0]


def chart_loss(network: EmbeddingNetwork, batch: Batch) -> tuple[Tensor, Tensor]:
    """The loss under each garment's best symmetry; and the trusted guess's descriptors, turned back by that."""
    with low_precision():
        guesses, square = network(batch["top"], batch["side"], batch["queries"], batch["garment"])
    turns, rows, weights = on_device(SYMMETRIES), torch.arange(len(square), device=square.device), batch["weights"]
    weights = weights[:, None] / weights.mean(1).clamp(min=0.05)[:, None, None]
    with torch.no_grad():
        agreement = torch.einsum("bgni,bnj,sji->bgs", guesses[..., :2] * weights[..., None], batch["chart"], turns)
        impossible = torch.arange(len(turns), device=turns.device) >= batch["symmetries"][:, None, None]
        best = turns[agreement.masked_fill(impossible, -torch.inf).argmax(2)]
    aligned = guesses[..., :2] @ best.mT
    errors = soft_length(aligned - batch["chart"][:, None], 0.01)
    means, doubts = (errors * weights).mean(2), guesses[..., 2]
    trusted = doubts.exp().mean(2).argmin(1)
    placing = 0.5 * means[rows, trusted] + 0.45 * means.amin(1) + 0.05 * means.mean(1)
    doubting = ((errors.detach() * (-doubts).exp() + doubts) * weights).mean()
    shaping = functional.binary_cross_entropy_with_logits(square, (batch["symmetries"] == SQUARE).float())
    return placing.mean() + 0.05 * doubting + 0.03 * shaping, aligned[rows, trusted]


def export(network: EmbeddingNetwork) -> bytes:
    example = {
        "top": torch.zeros(1, CHANNELS, TOP_PIXELS, TOP_PIXELS),
        "side": torch.zeros(1, CHANNELS, SIDE_PIXELS, SIDE_PIXELS),
        "queries": torch.zeros(1, 50, 4),
        "garment": torch.zeros(1, dtype=torch.int64),
    }
    return to_onnx(network, example, (1,), only="queries")
