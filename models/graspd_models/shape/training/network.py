"""The shape network. Each measured anchor point grows a few points of the whole surface, so that what was seen
stays sharp and only what was not is guessed.

A point starts from a blend of a few affine maps of its anchor, which are the object's own. A mirror image and a
shadow on a plane are both affine, which a perceptron finds hard to learn.
"""

import torch
from numpy.random import Generator
from torch import Tensor, nn

from graspd_models.shape.crops import ANCHORS, CAMERA_VALUES, CAMERA_X, CHANNELS, CROP_X, POINTS_PER_ANCHOR, SIDE
from graspd_models.training.export import to_onnx
from graspd_models.training.layers import Residual, Up, conv, mlp
from graspd_models.training.loop import Batch, low_precision

MAPS = 6


class ShapeNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.to_16 = nn.Sequential(conv(CHANNELS, 32, kernel=4, stride=2), Residual(conv(32, 32)))
        self.to_8 = nn.Sequential(conv(32, 64, stride=2), Residual(conv(64, 64)))
        self.to_code = nn.Sequential(conv(64, 96, stride=2), conv(96, 64), nn.Flatten(), mlp(1024, 192))
        self.outline = mlp(3, 48)
        self.with_camera = nn.Sequential(mlp(192 + 2 * 48 + CAMERA_VALUES, 256), Residual(mlp(256, 256)))
        self.code_to_map, self.code_to_point = nn.Linear(256, 64), nn.Linear(256, 2 * 96)
        self.mix, self.up = conv(64, 64), Up(64, 32)
        self.local_to_point = nn.Linear(32 + 48, 96)
        self.grow = mlp(96, 96, 64)
        self.map_head = nn.Linear(256, 4 * 3 * MAPS)
        self.head = nn.Linear(64, (4 + MAPS) * POINTS_PER_ANCHOR)
        self.to(memory_format=torch.channels_last)

    def forward(self, crop: Tensor, camera: Tensor, anchors: Tensor, cells: Tensor) -> Tensor:
        """N×K×4: each point, and how far it is likely to be from the true surface."""
        fine = self.to_16(crop)
        coarse = self.to_8(fine)
        places = self.outline(anchors.clamp(-3, 3))
        outline = places.mean(1), places.max(1).values
        code = self.with_camera(torch.cat([self.to_code(coarse), *outline, camera.to(places.dtype)], 1))
        fine = self.up(self.mix(coarse + self.code_to_map(code)[:, :, None, None]), fine)
        rows = fine.permute(0, 2, 3, 1).flatten(1, 2)
        each = torch.arange(rows.shape[0], device=rows.device)[:, None]
        local = nn.functional.embedding(cells + each * rows.shape[1], rows.flatten(0, 1))
        gain, shift = self.code_to_point(code)[:, None].chunk(2, 2)
        hidden = torch.relu(torch.addcmul(shift, self.local_to_point(torch.cat([local, places], 2)), 1 + gain))
        # From here the anchors are the last axis, along which the arithmetic vectorises.
        grown = self.head(self.grow(hidden)).mT.float().contiguous().unflatten(1, (POINTS_PER_ANCHOR, -1))
        offsets, doubts, blend = grown.split([3, 1, MAPS], 2)
        maps, starts = self.map_head(code).float().unflatten(1, (-1, 4)), anchors.mT.contiguous()
        moves = maps[..., 3:] + sum(maps[..., axis, None] * starts[:, None, axis] for axis in range(3))
        blended = ((3 * blend).softmax(2)[:, :, :, None] * moves.unflatten(1, (1, MAPS, 3))).sum(2)
        points = starts[:, None] + blended + 0.3 * offsets
        return torch.cat([points, (doubts.clamp(max=4) - 3).exp()], 2).permute(0, 3, 1, 2).flatten(1, 2)


def predict(network: ShapeNetwork, batch: Batch, rng: Generator) -> Tensor:
    """For training: half the time the network is shown the scene in a mirror, and its answer is mirrored back."""
    crop, camera, anchors, cells = batch["crop"].float(), batch["camera"], batch["anchors"], batch["cells"].long()
    mirrored = rng.random() < 0.5
    if mirrored:
        crop, camera = _negated(crop.flip(3), 1, CROP_X), _negated(camera, 1, *CAMERA_X)
        anchors, cells = _negated(anchors, 2, 0), cells ^ (SIDE // 2 - 1)
    with low_precision():
        points: Tensor = network(crop.contiguous(memory_format=torch.channels_last), camera, anchors, cells)
    return _negated(points, 2, 0) if mirrored else points


def _negated(values: Tensor, axis: int, *indices: int) -> Tensor:
    values = values.clone()
    for index in indices:
        values.select(axis, index).neg_()
    return values


def export(network: ShapeNetwork) -> bytes:
    example = {
        "crop": torch.zeros(2, CHANNELS, SIDE, SIDE),
        "camera": torch.zeros(2, CAMERA_VALUES),
        "anchors": torch.zeros(2, ANCHORS, 3),
        "cells": torch.zeros(2, ANCHORS, dtype=torch.int64),
    }
    return to_onnx(network, example, free_axes=(0,))
