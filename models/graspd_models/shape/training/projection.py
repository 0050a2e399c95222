"""Self-supervision: a shape predicted from one view must project onto the object's mask in the others."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from graspd_models.shape.training.chamfer import nearest_distances
from graspd_models.shape.training.lessons import EXTREMES, MASK_POINTS, Lessons
from graspd_models.shape.training.network import ShapeNetwork, predict
from graspd_models.training.loop import Batch, on_device

VIEWS_PER_SAMPLE = 4
COMPARED_POINTS = 192  # Of a mask's, in one step.
IN_FRONT = 0.004  # Metres nearer than the measured depth at which a point is in space seen to be empty.
MIN_SIZE = 0.04  # Errors are relative to an object's radius, or to this if it is smaller.
BOX_WEIGHT, MASK_WEIGHT, DEPTH_WEIGHT, EMPTY_WEIGHT = 0.6, 1.0, 1.5, 3.0


class ProjectionLoss:
    """Huber loss on the projected box, and two-way distances between the projected points and the mask's."""

    def __init__(self, lessons: Lessons) -> None:
        self._places, self._lengths = lessons["place_in_track"], lessons["track_length"]
        self._rows = {name: on_device(values) for name, values in lessons.items()}
        self._depths = self._rows.pop("depths")

    def __call__(self, network: ShapeNetwork, count: int, rng: Generator, views: int | None = None) -> Tensor:
        """For `count` random sightings. Each is supervised by at most `views` views, itself first, always the same."""
        chosen = rng.integers(0, len(self._places), (count, 1))
        places, lengths = self._places[chosen], self._lengths[chosen]
        usable = lengths if views is None else np.minimum(lengths, views)
        onward = (rng.integers(0, usable) + np.arange(min(views or VIEWS_PER_SAMPLE, VIEWS_PER_SAMPLE))) % usable
        sources, others = on_device(chosen[:, 0]), on_device(chosen - places + (places + onward) % lengths)
        source = {name: values[sources] for name, values in self._rows.items()}
        view = {name: self._rows[name][others] for name in _OF_A_VIEW}
        shapes = predict(network, source, rng)[..., :3]
        pose = (view["camera_from_world"] @ source["world_from_shape"][:, None]).float()
        points = (shapes[:, None] @ pose[..., :3, :3].mT + pose[..., None, :3, 3]).flatten(0, 1)
        view = {name: values.flatten(0, 1) for name, values in view.items()}
        picked = np.append(np.arange(EXTREMES), rng.integers(EXTREMES, MASK_POINTS, COMPARED_POINTS - EXTREMES))
        size = source["radius"].clamp(min=MIN_SIZE).repeat_interleave(onward.shape[1])[:, None, None]
        under_table = torch.relu(source["floor"][:, None] - shapes[..., 2]).mean()
        disagreement = _compare(points, view["seen"][:, on_device(picked)], self._in_empty_space(points, view), size)
        return 10 * (disagreement + EMPTY_WEIGHT * under_table)

    def _in_empty_space(self, points: Tensor, view: Batch) -> Tensor:
        points, pinhole, size = points.detach(), view["pinhole"][:, None], view["image_size"][:, None]
        pixels = (_on_image_plane(points) * pinhole[..., :2] + pinhole[..., 2:]).round().long()
        inside = ((pixels >= 0) & (pixels < size)).all(2)
        offsets = (pixels[..., 1] * size[..., 0] + pixels[..., 0]) * inside
        return inside & (points[..., 2] < self._depths[view["depth_start"][:, None] + offsets].float() - IN_FRONT)


_OF_A_VIEW = ("camera_from_world", "seen", "pinhole", "image_size", "depth_start")


def _compare(points: Tensor, seen: Tensor, in_empty_space: Tensor, size: Tensor) -> Tensor:
    # Image coordinates are scaled to metres at the object's distance, and then everything by the object's size.
    middle = seen.mean(1, keepdim=True)
    projected, mask = ((_on_image_plane(p) - _on_image_plane(middle)) * middle[..., 2:] / size for p in (points, seen))
    _, uncovered = nearest_distances(functional.pad(projected, (0, 1)), functional.pad(mask, (0, 1)))
    stray, unexplained = nearest_distances((points - middle) / size, (seen - middle) / size)
    # A point may stick out of the mask's box behind an occluder, but not where the camera saw past it.
    allowed = projected.detach().clamp(mask.amin(1, keepdim=True), mask.amax(1, keepdim=True))
    counted = torch.where((in_empty_space | (allowed == projected).all(2))[..., None], projected, allowed)
    box = functional.huber_loss(_box(counted), _box(mask), delta=0.05) / 0.05
    return (
        BOX_WEIGHT * box
        + MASK_WEIGHT * uncovered.mean()
        + DEPTH_WEIGHT * unexplained.mean()
        + EMPTY_WEIGHT * (stray * in_empty_space).mean()
    )


def _on_image_plane(points: Tensor) -> Tensor:
    return points[..., :2] / points[..., 2:].clamp(min=0.05)


def _box(projected: Tensor) -> Tensor:
    low, high = projected.min(1).values, projected.max(1).values
    return torch.cat([(low + high) / 2, high - low], 1)
