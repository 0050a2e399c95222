"""Keeping each object's id from frame to frame, by where it is and how large."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graspd.geometry import Array, transform
from graspd.values.memory import MAX_TRACKED, Memory, Tracked
from graspd_models.scene.scan import Labelled
from graspd_models.scene.scene import Scene

MIN_REACH = 0.02  # Metres. An object may move this far between two plans, or as far as its own radius.
SAME_SIZE, SIZE_SLACK = 1.8, 0.004  # The ratio of radii, with a slack in metres for objects of a few pixels.
REMEMBERED_FOR = 90  # Plans: three seconds of being hidden by the arm, at camera rate.
WORST_COST = 1.75  # Of a pair that is just within every limit.
LOST_COST = 0.25  # What was seen last has the better claim: an object can move to where a lost one was.


@dataclass(frozen=True, eq=False)
class Tracks:
    memory: Memory | None
    """With this scene in it."""
    ids: dict[int, int] | None = None
    """For each label. With none, the labels are the ids."""

    def id_of(self, label: int) -> int:
        return (self.ids or {}).get(label, label)

    def label_of(self, identity: int) -> int:
        """0 if that object is not in the scene."""
        if self.ids is None:
            return identity
        return next((label for label, each in self.ids.items() if each == identity), 0)

    def relabel(self, labels: Array) -> Array:
        if not self.ids:
            return labels
        table = np.zeros(max(labels.max(), *self.ids) + 1, np.int32)
        table[list(self.ids)] = list(self.ids.values())
        return table[labels]


def track(scene: Scene, memory: Memory | None, labels_are_ids: bool = False) -> Tracks:
    """With an empty memory, each object's id is its label."""
    if memory is None or labels_are_ids:
        return Tracks(memory)
    labels, centres, radii = _measure(scene.views)
    centres = transform(scene.result_from_table, centres)
    ids = {labels[row]: memory.objects[column].id for row, column in _match(centres, radii, memory.objects)}
    fresh = [label for label in labels if label not in ids]
    first_ids = fresh if memory.next_id == 1 else range(memory.next_id, memory.next_id + len(fresh))
    ids.update(zip(fresh, first_ids, strict=True))
    seen = [
        Tracked(ids[label], (x, y, z), radius)
        for label, (x, y, z), radius in zip(labels, centres.tolist(), radii.tolist(), strict=True)
    ]
    lost = [
        each._replace(unseen=each.unseen + 1)
        for each in memory.objects
        if each.id not in ids.values() and each.unseen < REMEMBERED_FOR
    ]
    next_id = max([memory.next_id - 1, *first_ids]) + 1
    return Tracks(Memory(tuple(seen + lost)[:MAX_TRACKED], next_id, memory.favourite), ids)


def _match(centres: Array, radii: Array, known: Sequence[Tracked]) -> list[tuple[int, int]]:
    """Pairs of an object's row and a remembered one's."""
    from scipy.optimize import linear_sum_assignment  # It is slow to import, and a single plan has no use for it.

    old_centres = np.reshape([each.centre for each in known], (-1, 3))
    old_radii = np.array([each.radius for each in known])
    reach = np.maximum(np.maximum(radii[:, None], old_radii), MIN_REACH)
    moved = np.linalg.norm(centres[:, None] - old_centres, axis=2) / reach
    grown = np.abs(np.log((radii[:, None] + SIZE_SLACK) / (old_radii + SIZE_SLACK))) / np.log(SAME_SIZE)
    costs = moved + grown / 2 + LOST_COST * np.array([each.unseen > 0 for each in known])
    # Squared, so that an object that has not moved never gives up its id to make two doubtful pairs.
    likeness = np.where((moved < 1) & (grown < 1), np.square(WORST_COST - costs), 0)
    rows, columns = linear_sum_assignment(likeness, maximize=True)
    return [pair for pair in zip(rows.tolist(), columns.tolist(), strict=True) if likeness[pair] > 0]


def _measure(views: Sequence[Labelled]) -> tuple[list[int], Array, Array]:
    pixels = [np.flatnonzero((labels != 0) & (scan.depth > 0)) for scan, labels in views]
    owners = np.concatenate([view.labels.ravel()[own] for view, own in zip(views, pixels, strict=True)])
    points = np.concatenate([view.scan.points.reshape(-1, 3)[own] for view, own in zip(views, pixels, strict=True)])
    counts, points = np.bincount(owners), points.astype(np.float64)
    labels = np.flatnonzero(counts)
    sums = np.array([np.bincount(owners, values) for values in (*points.T, np.square(points).sum(1))])
    *centres, squares = sums[:, labels] / counts[labels]
    return labels.tolist(), np.transpose(centres), np.sqrt(np.abs(squares - np.square(centres).sum(0)))
