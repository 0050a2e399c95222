"""Keeping each object's id from frame to frame, by where it is and how large."""

from collections.abc import Sequence

import numpy as np

from graspd.geometry import Array, transform
from graspd.values.memory import MAX_TRACKED, Memory, Tracked
from graspd_models.scene.scan import Labelled

MIN_REACH = 0.02  # Metres. An object may move this far between two plans, or as far as its own radius.
SAME_SIZE, SIZE_SLACK = 1.8, 0.004  # The ratio of radii, with a slack in metres for objects of a few pixels.
REMEMBERED_FOR = 90  # Plans: three seconds of being hidden by the arm, at camera rate.


def track(views: Sequence[Labelled], result_from_table: Array, memory: Memory) -> tuple[dict[int, int], Memory]:
    """The id for each label, and the memory with these views in it. With an empty memory, ids are the labels."""
    labels, centres, radii = _measure(views)
    centres, known = transform(result_from_table, centres), memory.objects
    old_centres, old_radii = np.reshape([each.centre for each in known], (-1, 3)), np.array([k.radius for k in known])
    reach = np.maximum(np.maximum(radii[:, None], old_radii), MIN_REACH)
    moved = np.linalg.norm(centres[:, None] - old_centres, axis=2) / reach
    grown = np.abs(np.log((radii[:, None] + SIZE_SLACK) / (old_radii + SIZE_SLACK))) / np.log(SAME_SIZE)
    # What was seen last has the better claim: an object can move to where a lost one was.
    costs = moved + grown / 2 + 0.25 * np.array([each.unseen > 0 for each in known])
    ids: dict[int, int] = {}
    for row, column in sorted(np.argwhere((moved < 1) & (grown < 1)).tolist(), key=lambda pair: costs[*pair]):
        if labels[row] not in ids and known[column].id not in ids.values():
            ids[labels[row]] = known[column].id
    fresh = [label for label in labels if label not in ids]
    first_ids = fresh if memory.next_id == 1 else range(memory.next_id, memory.next_id + len(fresh))
    ids.update(zip(fresh, first_ids, strict=True))
    seen = [
        Tracked(ids[label], (x, y, z), radius)
        for label, (x, y, z), radius in zip(labels, centres.tolist(), radii.tolist(), strict=True)
    ]
    lost = [
        each._replace(unseen=each.unseen + 1)
        for each in known
        if each.id not in ids.values() and each.unseen < REMEMBERED_FOR
    ]
    next_id = max([memory.next_id - 1, *first_ids]) + 1
    return ids, Memory(tuple(seen + lost)[:MAX_TRACKED], next_id, memory.favourite)


def relabelled(labels: Array, ids: dict[int, int]) -> Array:
    table = np.zeros(labels.max() + 1, np.int32)
    for label, identity in ids.items():
        table[label : label + 1] = identity
    return table[labels]


def _measure(views: Sequence[Labelled]) -> tuple[list[int], Array, Array]:
    pixels = [np.flatnonzero((labels != 0) & (scan.depth > 0)) for scan, labels in views]
    owners = np.concatenate([view.labels.ravel()[own] for view, own in zip(views, pixels, strict=True)])
    points = np.concatenate([view.scan.points.reshape(-1, 3)[own] for view, own in zip(views, pixels, strict=True)])
    counts, points = np.bincount(owners), points.astype(np.float64)
    labels = np.flatnonzero(counts)
    sums = np.array([np.bincount(owners, values) for values in (*points.T, np.square(points).sum(1))])
    *centres, squares = sums[:, labels] / counts[labels]
    return labels.tolist(), np.transpose(centres), np.sqrt(np.abs(squares - np.square(centres).sum(0)))
