"""Specks are flying pixels, or a glimpse of something buried: obstacles to avoid, but nothing to close on unasked."""

from collections.abc import Sequence

import numpy as np

from graspd_models.scene.scan import Labelled

SPECK_PIXELS, SPECK_HEIGHT, LEAST_PIXELS = 100, 0.03, 40
ONLY_SPECKS = "only specks were found, too small to be sure of"


def substantial_labels(views: Sequence[Labelled]) -> set[int]:
    """Those that some view shows to be more than a speck. On the table, less is enough."""
    kept = set()
    for scan, labels in views:
        on_object = np.flatnonzero(labels != 0)
        ids, index, pixels = np.unique(labels.ravel()[on_object], return_inverse=True, return_counts=True)
        heights = np.bincount(index, scan.points.reshape(-1, 3)[on_object, 2], len(ids)) / pixels
        kept.update(ids[(pixels >= SPECK_PIXELS) | ((heights < SPECK_HEIGHT) & (pixels >= LEAST_PIXELS))].tolist())
    return kept
