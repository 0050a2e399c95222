"""Self-supervision: a shape predicted from one view must project onto the object's mask in the others."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from graspd.geometry import Array
from graspd_models.shape.crops import Crops, crop_objects
from graspd_models.shape.training.chamfer import nearest_distances
from graspd_models.shape.training.episodes import Sighting, Track
from graspd_models.shape.training.network import ShapeNetwork, predict
from graspd_models.training.loop import DEVICE, to_batch

VIEWS_PER_SAMPLE = 4
MASK_POINTS, PROJECTED_POINTS = 192, 512
IN_FRONT = 0.004  # Metres nearer than the measured depth at which a point is in space seen to be empty.
BOX_WEIGHT, MASK_WEIGHT, DEPTH_WEIGHT, EMPTY_WEIGHT = 0.3, 1.0, 1.5, 3.0

Lesson = tuple[Sighting, Track]
"""The view to predict from, and the views that supervise it, itself first."""


def make_lessons(tracks: Sequence[Track], views: int | None, rng: Generator) -> list[Lesson]:
    """One lesson for each sighting, supervised by at most `views` views, always the same ones."""
    return [
        (source, [source, *(track[i] for i in rng.permutation(len(track)) if track[i] is not source)][:views])
        for track in tracks
        for source in track
    ]


def projection_loss(network: ShapeNetwork, lessons: Sequence[Lesson], count: int, rng: Generator) -> Tensor:
    """Huber loss on the projected box, and two-way distances between the projected points and the mask's."""
    chosen = [lessons[i] for i in rng.integers(0, len(lessons), count)]
    crops = [_crop(source) for source, _ in chosen]
    shapes = predict(network, to_batch([{name: values[0] for name, values in crop.inputs.items()} for crop in crops]))
    pairs = [
        (n, views[i]) for n, (_, views) in enumerate(chosen) for i in rng.permutation(len(views))[:VIEWS_PER_SAMPLE]
    ]
    batch = to_batch([_supervision(chosen[n][0], crops[n], view, rng) for n, view in pairs])
    some = torch.from_numpy(rng.permutation(shapes.shape[1])[:PROJECTED_POINTS]).to(DEVICE)
    points = shapes[:, some][[n for n, _ in pairs]] @ batch["rotation"].transpose(1, 2) + batch["shift"][:, None]
    empty = [
        _in_empty_space(view, cloud) for (_, view), cloud in zip(pairs, points.detach().cpu().numpy(), strict=True)
    ]
    in_empty_space, seen = torch.from_numpy(np.stack(empty)).to(DEVICE), batch["seen"]
    # Image coordinates are scaled to metres at the object's distance, and then everything by the object's size.
    distance, size = seen[..., 2:].mean(1, keepdim=True), batch["size"][:, None, None]
    projected, mask = (
        torch.cat([p[..., :2] / p[..., 2:].clamp(min=0.05) * distance, 0 * p[..., 2:]], 2) / size
        for p in (points, seen)
    )
    _, uncovered = nearest_distances(projected, mask)
    stray, unexplained = nearest_distances(points / size, seen / size)
    # A point may stick out of the mask's box behind an occluder, but not where the camera saw past it.
    allowed = projected.detach().clamp(mask.amin(1, keepdim=True), mask.amax(1, keepdim=True))
    inside = (allowed == projected).all(2)
    counted = torch.where((in_empty_space | inside)[..., None], projected, allowed)
    box = functional.huber_loss(_box(counted), _box(mask), delta=0.05) / 0.05
    centres, radii = (
        torch.from_numpy(np.concatenate([getattr(crop, name) for crop in crops])).to(DEVICE)
        for name in ("centres", "radii")
    )
    under_table = torch.relu(-centres[:, 2:] / radii[:, None] - shapes[..., 2]).mean()
    return 10 * (
        BOX_WEIGHT * box
        + MASK_WEIGHT * uncovered.mean()
        + DEPTH_WEIGHT * unexplained.mean()
        + EMPTY_WEIGHT * ((stray * in_empty_space).mean() + under_table)
    )


@lru_cache(maxsize=30_000)
def _crop(sighting: Sighting) -> Crops:
    snapshot = sighting.snapshot
    crops = crop_objects(snapshot.scene, snapshot.labels)
    return crops.only(sighting.label)


def _supervision(source: Sighting, crop: Crops, view: Sighting, rng: Generator) -> dict[str, Array]:
    """The way from the network's output to `view`'s optical frame, and points of the mask there, with its extremes."""
    pose, radius = (
        (view.snapshot.camera_from_world @ source.snapshot.world_from_table).astype(np.float32),
        crop.radii[0],
    )
    rows = np.concatenate(
        [view.pixels.argmin(0), view.pixels.argmax(0), rng.integers(0, len(view.pixels), MASK_POINTS - 4)]
    )
    return {
        "rotation": pose[:3, :3] * radius,
        "shift": pose[:3, :3] @ crop.centres[0] + pose[:3, 3],
        "size": np.maximum(radius, np.float32(0.04)),
        "seen": view.points[rows],
    }


def _in_empty_space(view: Sighting, points: Array) -> Array:
    empty: Array = points[:, 2] < view.snapshot.look_up(points)[0] - IN_FRONT
    return empty


def _box(projected: Tensor) -> Tensor:
    low, high = projected[..., :2].min(1).values, projected[..., :2].max(1).values
    return torch.cat([(low + high) / 2, high - low], 1)
