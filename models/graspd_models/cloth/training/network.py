"""What the descriptor and flow networks share: a U-Net for each of two images, joined by attention, read at points."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from graspd_models.cloth.embedding.projection import SIDE_PIXELS, TOP_PIXELS
from graspd_models.training.layers import Residual, Up, conv, mlp

WIDTH, HEADS, FINE, POINT_WIDTH = 128, 4, 32, 96


class _UNet(nn.Module):
    def __init__(self, channels: int, pixels: int, deep: bool) -> None:
        super().__init__()

        def extra(width: int) -> list[nn.Module]:
            return [Residual(conv(width, width), conv(width, width))] if deep else []

        self.fine = nn.Sequential(conv(channels, FINE, 4, 2), *extra(FINE))
        self.middle = nn.Sequential(conv(FINE, 64, 3, 2), *extra(64))
        self.coarse = conv(64, WIDTH, 3 if deep else 2, 2)
        self.places = nn.Parameter(0.3 * torch.randn(WIDTH * (pixels // 8) ** 2))
        self.up_middle, self.up_fine, self.cells = Up(WIDTH, 64), Up(64, FINE), pixels // 8

    def down(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        fine = self.fine(image.contiguous(memory_format=torch.channels_last))
        middle = self.middle(fine)
        return self.coarse(middle).flatten(2).mT + self.places.view(-1, WIDTH), middle, fine

    def up(self, tokens: Tensor, middle: Tensor, fine: Tensor) -> Tensor:
        features: Tensor = self.up_fine(self.up_middle(torch.unflatten(tokens.mT, 2, (self.cells, -1)), middle), fine)
        return features


class _Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.split, self.join = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.think = Residual(nn.LayerNorm(WIDTH), *mlp(WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, WIDTH))

    def forward(self, tokens: Tensor) -> Tensor:
        query, key, value = self.split(self.norm(tokens)).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        result: Tensor = self.think(tokens + self.join(mixed))
        return result


class ClothTrunk(nn.Module):
    def __init__(self, channels: int, blocks: int) -> None:
        super().__init__()
        self.top, self.side = _UNet(channels, TOP_PIXELS, deep=True), _UNet(channels, SIDE_PIXELS, deep=False)
        self.attention = nn.Sequential(*(_Attention() for _ in range(blocks)), nn.LayerNorm(WIDTH))
        self.points = mlp(2 * FINE + 16, POINT_WIDTH, POINT_WIDTH)

    def encode(self, top: Tensor, side: Tensor, hint: Tensor | float = 0) -> tuple[list[Tensor], Tensor]:
        """The maps that `read` takes, and a summary of the whole. `hint` is added to every token."""
        (above, *top_skips), (beside, *side_skips) = self.top.down(top), self.side.down(side)
        tokens = self.attention(torch.cat([above, beside], 1) + hint)
        above, beside = tokens.split([above.shape[1], beside.shape[1]], 1)
        return [
            self.top.up(above, *top_skips),
            self.side.up(beside, *side_skips),
            top[:, :4],
            side[:, :2],
        ], tokens.mean(1)

    def read(self, maps: list[Tensor], queries: Tensor) -> Tensor:
        """Features of B×N×4 queries."""
        places = queries[:, None, :, :2], queries[:, None, :, 0:3:2]
        above, beside, top, side = (
            functional.grid_sample(each.float(), places[index % 2], align_corners=False)[:, :, 0].mT
            for index, each in enumerate(maps)
        )
        # How far behind each image's surface the point is: what tells one layer from another.
        behind = torch.cat([queries[..., 2:3] - top[..., :1], queries[..., 1:2] - side[..., :1]], 2)
        layers = [torch.tanh(scale * behind) for scale in (3, 12, 50)]
        features: Tensor = self.points(torch.cat([above, beside, top, side, queries, *layers], 2))
        return features
