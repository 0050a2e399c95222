"""The detector: a small U-Net."""

import torch
from torch import Tensor, nn

from graspd_models.detection import features, outputs
from graspd_models.training.layers import Residual, Up, conv


class DetectionNetwork(nn.Module):
    """Gives the channels of `outputs`: those for each 2×2 block, and those for each 4×4 block."""

    def __init__(self) -> None:
        super().__init__()
        self.to_half = conv(features.CHANNELS, 16, kernel=4, stride=2)
        self.to_quarter = nn.Sequential(conv(16, 32, stride=2), Residual(conv(32, 32)))
        self.to_eighth = nn.Sequential(conv(32, 64, stride=2), Residual(conv(64, 64)), Residual(conv(64, 64)))
        self.to_sixteenth = nn.Sequential(
            conv(64, 128, stride=2), *(Residual(conv(128, 128, dilation=dilation)) for dilation in (1, 2, 4))
        )
        # Which way is up, and what the camera's faults are, show only in the whole picture.
        self.overview = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(128, 128, 1))
        self.with_overview = Residual(conv(128, 128))
        self.up_eighth, self.up_quarter = Up(128, 64), Up(64, 32)
        self.refine_quarter = Residual(conv(32, 32))
        self.up_half = Up(32, 16)
        self.fine_head, self.coarse_head = nn.Conv2d(16, 32, 1), nn.Conv2d(32, 32, 1)
        self.block_head = nn.Conv2d(32, 6, 1)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        half = self.to_half(image)
        quarter = self.to_quarter(half)
        eighth = self.to_eighth(quarter)
        sixteenth = self.to_sixteenth(eighth)
        sixteenth = self.with_overview(sixteenth + self.overview(sixteenth))
        quarter = self.refine_quarter(self.up_quarter(self.up_eighth(sixteenth, eighth), quarter))
        # Sixteen channels cannot carry every output, so the coarse part of each goes round them.
        coarse = torch.nn.functional.interpolate(self.coarse_head(quarter), scale_factor=2)
        pixels = self.fine_head(self.up_half(quarter, half)) + coarse
        return pixels[:, : outputs.CHANNELS], self.block_head(quarter)
