"""The kinds of block in the paper's Table II, in sizes that a CPU can train."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from graspd_models.training.layers import Residual

ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {"relu": nn.ReLU, "elu": nn.ELU, "linear": nn.Identity}


def normalisation(kind: str, channels: int, flat: bool = False) -> nn.Module:
    if kind == "batch":
        return nn.BatchNorm1d(channels) if flat else nn.BatchNorm2d(channels)
    return nn.GroupNorm(4, channels) if kind == "group" else nn.Identity()


def unit(
    inputs: int, outputs: int, kernel: int = 3, stride: int = 1, norm: str = "batch", activation: str = "relu"
) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=norm == "none")
    return nn.Sequential(convolution, normalisation(norm, outputs), ACTIVATIONS[activation]())


def separable(channels: int, kernel: int, norm: str = "batch") -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(channels, channels, kernel, 1, kernel // 2, groups=channels, bias=False),
        unit(channels, channels, 1, norm=norm),
    )


class Joined(nn.ModuleList):
    """Its branches' channels, side by side."""

    def forward(self, input: Tensor) -> Tensor:
        return torch.cat([branch(input) for branch in self], 1)


class Coordinates(nn.Module):
    """CoordConv's two channels."""

    def forward(self, input: Tensor) -> Tensor:
        axes = (
            torch.linspace(-1.5, 1.5, int(side), device=input.device, dtype=input.dtype) for side in input.shape[2:]
        )
        return torch.cat([input, torch.stack(torch.meshgrid(*axes, indexing="ij")).expand(len(input), -1, -1, -1)], 1)


class _NasCell(nn.Module):
    """NASNet-A's normal cell, reading one input for both of its two. Branches that only repeat it are one."""

    def __init__(self, channels: int, norm: str) -> None:
        super().__init__()
        inner = max(channels // 4, 8)
        self.squeeze, self.pool = unit(channels, inner, 1, norm=norm), nn.AvgPool2d(3, 1, 1)
        self.paths = nn.ModuleList(separable(inner, kernel, norm) for kernel in (3, 3, 5, 5, 3))
        self.expand = unit(4 * inner, channels, 1, norm=norm)

    def forward(self, input: Tensor) -> Tensor:
        own = self.squeeze(input)
        a, b, c, d, e = (path(own) for path in self.paths)
        change: Tensor = self.expand(torch.cat([a + own, b + c, self.pool(own) + own, d + e], 1))
        return input + change


def block(kind: str, channels: int, norm: str = "batch", activation: str = "relu") -> nn.Module:
    """It keeps its input's size and channels."""
    half = channels // 2
    match kind:
        case "resnet":
            return Residual(
                unit(channels, half, 1, norm=norm),
                unit(half, half, norm=norm),
                unit(half, channels, 1, 1, norm, "linear"),
            )
        case "densenet":
            grow = (Joined([nn.Identity(), unit(channels + step * half, half, norm=norm)]) for step in range(2))
            return nn.Sequential(*grow, unit(2 * channels, channels, 1, norm=norm))
        case "nasnet":
            return _NasCell(channels, norm)
        case "inception_resnet":
            paths = (
                nn.Sequential(unit(channels, half, 1), *(unit(half, half) for _ in range(depth))) for depth in range(3)
            )
            return Residual(Joined(paths), unit(3 * half, channels, 1, activation="linear"))
    return unit(channels, channels, norm=norm, activation=activation)
