"""Where each object of a scene is, and what it looks like."""

import numpy as np

from graspd.geometry import Array, transform
from graspd.values.memory import Tracked
from graspd_models.scene.scan import Labelled
from graspd_models.scene.scene import Scene

WELL_IN_FRONT, BORDER = 0.04, 2  # Metres, as an arm is and most neighbours are not; and pixels.
MIN_COVERED_PIXELS = 4


def partly_covered(view: Labelled) -> set[int]:
    """The labels whose outline is in part the edge of something well in front of them."""
    depth, labels, covered = view.scan.depth, view.labels, []
    rows, columns = np.divmod(np.flatnonzero(labels), labels.shape[1])
    own, distances = labels[rows, columns], depth[rows, columns]
    for down, across in ((0, BORDER), (0, -BORDER), (BORDER, 0), (-BORDER, 0)):
        beside = (rows + down).clip(0, len(labels) - 1) * labels.shape[1] + (columns + across).clip(
            0, labels.shape[1] - 1
        )
        other = depth.take(beside)
        covered.append(own[(labels.take(beside) != own) & (other > 0) & (other < distances - WELL_IN_FRONT)])
    return set(np.flatnonzero(np.bincount(np.concatenate(covered)) >= MIN_COVERED_PIXELS).tolist())


def sight(scene: Scene) -> list[Tracked]:
    """Each object, with its label for its id."""
    pixels = [np.flatnonzero((labels != 0) & (scan.depth > 0)) for scan, labels in scene.views]
    owners = [view.labels.ravel()[own] for view, own in zip(scene.views, pixels, strict=True)]
    parts = [view.scan.points.reshape(-1, 3)[own] for view, own in zip(scene.views, pixels, strict=True)]
    points = np.concatenate(parts).astype(np.float64)
    moments = _means(np.concatenate(owners), [*points.T, np.square(points).sum(1)])
    color = scene.views[0].scan.color
    colors = {} if color is None else _means(owners[0][::4], list(color.reshape(-1, 3)[pixels[0][::4]].T))
    means = np.reshape(list(moments.values()), (-1, 4))
    centres = transform(scene.result_from_table, means[:, :3]).tolist()
    radii = np.sqrt(np.abs(means[:, 3] - np.square(means[:, :3]).sum(1))).tolist()
    spreads = _spreads(scene.shapes)
    return [
        Tracked(label, (x, y, z), radius, 0, spreads.get(label, ()), colors.get(label, ()))
        for label, (x, y, z), radius in zip(moments, centres, radii, strict=True)
    ]


def _means(owners: Array, columns: list[Array]) -> dict[int, tuple[float, ...]]:
    counts = np.bincount(owners)
    labels = np.flatnonzero(counts)
    means = np.transpose([np.bincount(owners, values)[labels] / counts[labels] for values in columns])
    return dict(zip(labels.tolist(), map(tuple, means.tolist()), strict=True))


def _spreads(shapes: dict[int, Array]) -> dict[int, tuple[float, ...]]:
    if not shapes:
        return {}
    clouds = np.stack(list(shapes.values())).transpose(0, 2, 1).astype(np.float64, order="C")
    clouds -= clouds.mean(2, keepdims=True)
    variances = np.linalg.eigvalsh(clouds @ clouds.transpose(0, 2, 1) / clouds.shape[2])
    return dict(zip(shapes, map(tuple, np.sqrt(np.abs(variances)).tolist()), strict=True))
