"""Keeping each object's id from frame to frame, by where it is and what it looks like."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from graspd.geometry import Array, invert, transform
from graspd.values.memory import MAX_TRACKED, Memory, Tracked
from graspd_models.scene.scene import Scene
from graspd_models.scene.sightings import partly_covered, sight

MIN_REACH = 0.02  # Metres. An object may move this far between two plans, or as far as its own radius.
SAME_SIZE, SIZE_SLACK = 1.8, 0.004  # The ratio of radii, with a slack in metres for objects of a few pixels.
SAME_SHAPE, SHAPE_SLACK = 1.22, 0.003  # Likewise, of spreads. Noise stays under this, and few other objects do.
SAME_COLOR, COLOR_SLACK = 2.0, 24  # Likewise, of each channel. It allows for a passing shadow.
SAME_HUE = 1.25  # Likewise, once the change in brightness is taken out.
GLIMPSE_REACH = 2  # In radii: the end of a rod is √3 from its middle.
_UNKNOWN = (np.nan,) * 3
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
    sightings = sight(scene)
    ids, glimpsed = {}, {}
    for sighting, known, is_glimpse in _match(sightings, partly_covered(scene.views[0]), memory.objects):
        ids[sighting.id] = known.id
        if is_glimpse:  # What shows past an arm must not replace what is known of the whole object.
            glimpsed[sighting.id] = known
    fresh = [each.id for each in sightings if each.id not in ids]
    first_ids = fresh if memory.next_id == 1 else range(memory.next_id, memory.next_id + len(fresh))
    ids.update(zip(fresh, first_ids, strict=True))
    seen = [glimpsed.get(each.id, each)._replace(id=ids[each.id], unseen=0) for each in sightings]
    hidden = [
        each._replace(unseen=each.unseen + 1)
        for each in memory.objects
        if each.id not in ids.values() and each.unseen < REMEMBERED_FOR and not _has_gone(each, scene)
    ]
    next_id = max([memory.next_id - 1, *first_ids]) + 1
    return Tracks(replace(memory, objects=tuple(seen + hidden)[:MAX_TRACKED], next_id=next_id), ids)


def _has_gone(known: Tracked, scene: Scene) -> bool:
    """Whether a camera sees through its place. Whatever is put there next is then another object."""
    centre = transform(invert(scene.result_from_table), np.array([known.centre]))
    return any(scan.sees_past(centre)[0] for scan, _ in scene.views)


def _match(seen: Sequence[Tracked], covered: set[int], known: Sequence[Tracked]) -> list[tuple[Tracked, Tracked, bool]]:
    """Each sighting that is of a remembered object; that object; and whether it was only glimpsed."""
    from scipy.optimize import linear_sum_assignment  # It is slow to import, and a single plan has no use for it.

    if not seen or not known:
        return []
    new, old = _Columns.of(seen), _Columns.of(known)
    # Each difference is a share of its limit.
    reach = np.maximum(np.maximum(new.radii, old.radii.T), MIN_REACH)
    is_glimpse = np.array([[each.id in covered] for each in seen]) & (new.radii < old.radii.T)
    reach = np.where(is_glimpse, GLIMPSE_REACH * reach, reach)
    moved = np.linalg.norm(new.centres[:, None] - old.centres, axis=2) / reach
    grown = np.where(is_glimpse, 0, _largest(_ratios(new.radii, old.radii, SIZE_SLACK), SAME_SIZE))
    reshaped = np.where(is_glimpse, 0, _largest(_ratios(new.spreads, old.spreads, SHAPE_SLACK), SAME_SHAPE))
    channels = _ratios(new.colors, old.colors, COLOR_SLACK)
    hues = channels - channels.mean(2, keepdims=True)
    recolored = np.maximum(_largest(channels, SAME_COLOR), _largest(hues, SAME_HUE))
    possible = np.max([moved, grown, reshaped, recolored], axis=0) < 1
    costs = moved + np.where(is_glimpse, 1, grown) / 2 + LOST_COST * np.array([each.unseen > 0 for each in known])
    # Squared, so that an object that has not moved never gives up its id to make two doubtful pairs.
    likeness = np.where(possible, np.square(WORST_COST - costs), 0)
    rows, columns = linear_sum_assignment(likeness, maximize=True)
    pairs = zip(rows.tolist(), columns.tolist(), strict=True)
    return [(seen[row], known[column], bool(is_glimpse[row, column])) for row, column in pairs if possible[row, column]]


class _Columns(NamedTuple):
    """A row for each object, with NaN for what is not known."""

    centres: Array
    radii: Array
    spreads: Array
    colors: Array

    @classmethod
    def of(cls, objects: Sequence[Tracked]) -> _Columns:
        rows = [(each.centre, (each.radius,), each.spread or _UNKNOWN, each.mean_color or _UNKNOWN) for each in objects]
        return cls(*map(np.array, zip(*rows, strict=True)))


def _ratios(new: Array, old: Array, slack: float) -> Array:
    """For each pair of rows, the logarithms of their values' ratios; 0 where either is not known."""
    ratios: Array = np.log((new[:, None] + slack) / (old + slack))
    return np.where(np.isnan(ratios), 0, ratios)


def _largest(ratios: Array, limit: float) -> Array:
    shares: Array = np.abs(ratios).max(2) / np.log(limit)
    return shares
