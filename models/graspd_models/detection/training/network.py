"""The detector: a small U-Net."""

from torch import Tensor, nn

from graspd_models.detection.features import CHANNELS
from graspd_models.training.layers import Residual, Up, conv


class DetectionNetwork(nn.Module):
    """Gives logits for "an object" and "where two objects meet" at each pixel, and for each 4×4 block the way to
    its object's centre, in decimetres in the optical frame."""

    def __init__(self) -> None:
        super().__init__()
        self.to_half = conv(CHANNELS, 16, kernel=4, stride=2)
        self.to_quarter = nn.Sequential(conv(16, 32, stride=2), Residual(conv(32, 32)))
        self.to_eighth = nn.Sequential(conv(32, 64, stride=2), Residual(conv(64, 64)))
        self.to_sixteenth = nn.Sequential(
            conv(64, 96, stride=2), *(Residual(conv(96, 96, dilation=dilation)) for dilation in (1, 2, 3, 1))
        )
        self.up_eighth, self.up_quarter, self.up_half = Up(96, 64), Up(64, 32), Up(32, 16)
        self.mask_head = nn.Sequential(nn.Conv2d(16, 8, 1), nn.PixelShuffle(2))
        self.centre_head = nn.Conv2d(32, 3, 1)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        half = self.to_half(image)
        quarter = self.to_quarter(half)
        eighth = self.to_eighth(quarter)
        quarter = self.up_quarter(self.up_eighth(self.to_sixteenth(eighth), eighth), quarter)
        return self.mask_head(self.up_half(quarter, half)), self.centre_head(quarter)
