"""Distances between clouds. Neighbours are found outside autograd, which then keeps no distance matrix."""

import numpy as np
import torch
from torch import Tensor

from graspd.geometry import Array
from graspd_kernels import fast_kernel, greatest

_INDEX_BITS = np.int32(2047)  # So clouds hold at most 2,048 points.


def nearest_distances(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """For batches of clouds, the distance from each point of `a` to `b`, and from each of `b` to `a`."""
    in_b, in_a = (index[..., None].expand(-1, -1, 3) for index in neighbours(a.detach(), b.detach()))
    return _distance(a, b.gather(1, in_b)), _distance(b, a.gather(1, in_a))


def neighbours(a: Tensor, b: Tensor) -> list[Tensor]:
    """The index in `b` of the nearest to each point of `a`, and the reverse."""
    if a.is_cuda:
        left = torch.cat([a, a.square().sum(2, keepdim=True), torch.ones_like(a[..., :1])], 2)
        right = torch.cat([-2 * b, torch.ones_like(b[..., :1]), b.square().sum(2, keepdim=True)], 2)
        squared = left @ right.mT  # One pass over the matrix, where cdist makes three.
        return [squared.argmin(2), squared.argmin(1)]
    return [torch.from_numpy(index) for index in _nearest(*(cloud.mT.contiguous().numpy() for cloud in (a, b)))]


def furthest(clouds: Tensor, directions: Tensor) -> Tensor:
    """The index of the point that is furthest along each of B×D×3 directions."""
    if clouds.is_cuda:
        return (directions @ clouds.mT).argmax(2)
    return torch.from_numpy(_furthest(clouds.mT.contiguous().numpy(), directions.contiguous().numpy()))


def _distance(a: Tensor, b: Tensor) -> Tensor:
    return ((a - b).square().sum(2) + 1e-6).sqrt()


@fast_kernel
def _nearest(a: Array, b: Array) -> tuple[Array, Array]:
    """For B×3×N and B×3×M points, each one's nearest in the other.

    Positive floats sort as their bits do, so an index kept in the low bits turns argmin into a vectorised min.
    """
    in_b, in_a = np.empty((len(a), a.shape[2]), np.int64), np.empty((len(b), b.shape[2]), np.int64)
    squared = np.empty(b.shape[2], np.float32)
    bits = squared.view(np.int32)
    for k in range(len(a)):
        xs, ys, zs = b[k, 0], b[k, 1], b[k, 2]
        best_for_b = np.full(len(xs), 2**31 - 1, np.int32)
        for i in range(a.shape[2]):
            x, y, z = a[k, 0, i], a[k, 1, i], a[k, 2, i]
            for j in range(len(xs)):
                squared[j] = (xs[j] - x) * (xs[j] - x) + (ys[j] - y) * (ys[j] - y) + (zs[j] - z) * (zs[j] - z)
            best = np.int32(2**31 - 1)
            for j in range(len(xs)):
                high = bits[j] & ~_INDEX_BITS
                best = min(best, np.int32(high | j))
                best_for_b[j] = min(best_for_b[j], np.int32(high | i))
            in_b[k, i] = best & _INDEX_BITS
        in_a[k] = best_for_b & _INDEX_BITS
    return in_b, in_a


@fast_kernel
def _furthest(clouds: Array, directions: Array) -> Array:
    found, along = np.empty(directions.shape[:2], np.int64), np.empty(clouds.shape[2], np.float32)
    for k in range(len(clouds)):
        xs, ys, zs = clouds[k, 0], clouds[k, 1], clouds[k, 2]
        for d, (x, y, z) in enumerate(directions[k]):
            most, index = np.float32(-1e9), 0
            for i in range(len(xs)):
                along[i] = x * xs[i] + y * ys[i] + z * zs[i]
                most = greatest(most, along[i])
            for i in range(len(xs)):
                index = max(index, i if along[i] == most else 0)
            found[k, d] = index
    return found
