"""How far a predicted cloud is from a true surface whose normals are known."""

import torch
from torch import Tensor
from torch.nn import functional

from graspd_models.shape.training.chamfer import furthest, neighbours
from graspd_models.training.layers import soft_length

COVERAGE_WEIGHT, WIDTH_WEIGHT, DOUBT_WEIGHT = 1.5, 0.5, 0.01
SHARPNESS = 0.5  # The power of its doubt that a point's error is divided by: what can be known is learned exactly.
DIRECTIONS = 24
EXACT = 0.003  # Of an object's radius. No error counts as smaller.


def surface_loss(predicted: Tensor, true: Tensor, spacing: Tensor) -> Tensor:
    """One value for each pair of K×4 points with doubts, and N×6 points with normals that are `spacing` apart."""
    points, doubts = predicted[..., :3], predicted[..., 3]
    in_true, in_predicted = neighbours(points.detach(), true[..., :3])
    strays = _off_surface(points, _rows(true, in_true), spacing)
    uncovered = soft_length(true[..., :3] - _rows(points, in_predicted), EXACT)
    weights = (doubts.detach() + 0.01) ** -SHARPNESS
    surprise = strays.detach() / doubts + doubts.log()  # Under a Laplace distribution.
    return (
        (strays * weights).mean(1) / weights.mean(1)
        + COVERAGE_WEIGHT * uncovered.mean(1)
        + WIDTH_WEIGHT * _width_errors(points, true).mean(1)
        + DOUBT_WEIGHT * surprise.mean(1)
    )


def _rows(values: Tensor, index: Tensor) -> Tensor:
    return values.gather(1, index[..., None].expand(-1, -1, values.shape[2]))


def _off_surface(points: Tensor, nearest: Tensor, spacing: Tensor) -> Tensor:
    """To a small disc at the nearest true point. The distance to the point itself is mostly the gap between samples."""
    offsets = points - nearest[..., :3]
    height = (offsets * nearest[..., 3:]).sum(2)
    aside = soft_length(offsets - height[..., None] * nearest[..., 3:], EXACT)
    return (height.square() + functional.relu(aside - spacing[:, None]).square() + EXACT**2).sqrt()


def _width_errors(points: Tensor, true: Tensor) -> Tensor:
    """Of the outermost point along some of the normals, which is where a finger would meet it."""
    normals = true[:, :: true.shape[1] // DIRECTIONS, 3:]
    outermost = (_rows(cloud, furthest(cloud.detach(), normals)) for cloud in (points, true[..., :3]))
    return (torch.sub(*outermost) * normals).sum(2).abs()
