"""Scoring shapes with no 3D truth, by how they look from other cameras."""

from collections.abc import Iterable
from functools import lru_cache

import cv2
import numpy as np
from scipy.spatial import KDTree

from graspd.geometry import Array, transform
from graspd.snapshots import MAX_VIEWS_PER_SCENE
from graspd_models.shape.completer import Completer
from graspd_models.shape.training.episodes import Snapshot, Track


def score_views(completer: Completer, tracks: Iterable[Track]) -> dict[str, float]:
    """Means over every pair of a view to predict from and another to check in."""

    @lru_cache(maxsize=MAX_VIEWS_PER_SCENE)  # Tracks come scene by scene.
    def shapes_in(snapshot: Snapshot) -> dict[int, Array]:
        return completer.complete(snapshot.scan, snapshot.labels).clouds

    rows = []
    for track in tracks:
        for source in track:
            shape = shapes_in(source.snapshot)[source.label]
            for view in track:
                if view is not source:
                    cloud = transform(view.snapshot.camera_from_world @ source.snapshot.world_from_table, shape)
                    projected = view.snapshot.scan.intrinsics.project(cloud)
                    missed = KDTree(cloud).query(view.points[::4])[0].mean()
                    rows.append((*projected_ious(projected, view.pixels, view.snapshot.labels.shape), missed))
    return dict(zip(("box_iou", "mask_iou", "missed_surface_metres"), np.mean(rows, axis=0).tolist(), strict=True))


def projected_ious(projected: Array, mask_pixels: Array, size: tuple[int, ...]) -> tuple[float, float]:
    """The IoU of the two sets' bounding boxes, and of the mask with the projected points closed into one."""
    pixels = np.rint(projected.clip(0, (size[1] - 1, size[0] - 1))).astype(int)
    lows, highs = np.array([pixels.min(0), mask_pixels.min(0)]), np.array([pixels.max(0), mask_pixels.max(0)]) + 1
    common, areas = (highs.min(0) - lows.max(0)).clip(0).prod(), (highs - lows).prod(1)
    drawn = np.zeros(size, np.uint8)
    drawn[pixels[:, 1], pixels[:, 0]] = 1
    reach = 2 * int(2 * np.sqrt(areas[0] / len(pixels)) + 1) + 1
    drawn = cv2.morphologyEx(drawn, cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8)).astype(np.uint8)
    shared = np.count_nonzero(drawn[mask_pixels[:, 1], mask_pixels[:, 0]])
    return float(common / (areas.sum() - common)), float(shared / (np.count_nonzero(drawn) + len(mask_pixels) - shared))
