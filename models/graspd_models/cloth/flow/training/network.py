"""The flow network, and its losses."""

import torch
from torch import Tensor, nn

from graspd_models.cloth.embedding.projection import CHANNELS, SIDE_PIXELS, TOP_PIXELS
from graspd_models.cloth.training.network import POINT_WIDTH, ClothTrunk
from graspd_models.training.export import to_onnx
from graspd_models.training.layers import soft_length
from graspd_models.training.loop import Batch, low_precision

BLOCKS, NEIGHBOURS = 2, 6
TYPICAL_FLOW = 0.1  # Of the box's half side, as are the next two.
UNSEEN = 0.25  # A point that lands further than this from the other cloud has gone out of sight.
SPACING = 0.015  # Nearer than this to a point is on the surface.


class FlowNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.trunk, self.head = ClothTrunk(2 * CHANNELS, BLOCKS), nn.Linear(POINT_WIDTH, 3)

    def forward(self, top: Tensor, side: Tensor, queries: Tensor) -> Tensor:
        return self.read(self.trunk.encode(top, side)[0], queries)

    def read(self, maps: list[Tensor], queries: Tensor) -> Tensor:
        flow: Tensor = TYPICAL_FLOW * self.head(self.trunk.read(maps, queries)).float()
        return flow


def labelled_loss(network: FlowNetwork, batch: Batch) -> Tensor:
    with low_precision():
        flow = network(batch["top"], batch["side"], batch["queries"])
    return soft_length(flow - batch["flow"]).mean() / TYPICAL_FLOW


def unlabelled_loss(network: FlowNetwork, batch: Batch) -> Tensor:
    """Each point should land on the other cloud, flow back to where it began, and keep its distance from its
    neighbours. The first two are the paper's; without the third, nothing shows cloth sliding along itself."""
    top, side = (torch.cat([batch[name], batch[name].roll(CHANNELS, 1)]) for name in ("top", "side"))
    pairs, clouds = len(batch["top"]), torch.cat([batch["source"], batch["target"]])
    queries, others = clouds[:, : clouds.shape[1] // 4], clouds.roll(pairs, 0)[..., :3]
    with low_precision():
        maps = network.trunk.encode(top, side)[0]
        flow = network.read(maps, queries)
        moved = queries + flow[..., [0, 1, 2, 2]]
        back = network.read([each.roll(pairs, 0) for each in maps], moved.detach())
    starts, ends, rows = queries[..., :3], moved[..., :3], torch.arange(2 * pairs, device=flow.device)[:, None]
    with torch.no_grad():
        landings, arrivals = (
            torch.cdist(ends, others).argmin(2),
            torch.cdist(others[:, : ends.shape[1]], ends).argmin(2),
        )
        around = torch.cdist(starts, starts).topk(NEIGHBOURS + 1, largest=False).indices[..., 1:]
    nearest = soft_length(ends - others[rows, landings], SPACING).clamp(max=UNSEEN).mean()
    covering = soft_length(others[:, : ends.shape[1]] - ends[rows, arrivals], 4 * SPACING).clamp(max=UNSEEN).mean()
    before, after = (soft_length(each[rows[..., None], around] - each[:, :, None]) for each in (starts, ends))
    real = nearest + covering + 0.3 * soft_length(flow + back).mean() + (after - before).abs().mean()
    made_up = soft_length(flow[:pairs] - batch["flow"][:, : flow.shape[1]]).mean(1) * batch["warped"]
    return (real + 2 * made_up.mean()) / TYPICAL_FLOW


def export(network: FlowNetwork) -> bytes:
    example = {
        "top": torch.zeros(1, 2 * CHANNELS, TOP_PIXELS, TOP_PIXELS),
        "side": torch.zeros(1, 2 * CHANNELS, SIDE_PIXELS, SIDE_PIXELS),
        "queries": torch.zeros(1, 50, 4),
    }
    return to_onnx(network, example, (1,), only="queries")
