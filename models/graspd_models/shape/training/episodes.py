"""Posed snapshots of one still scene, with each object followed from view to view by depth alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from graspd.geometry import Array, invert, transform
from graspd_models.scene.scan import Scan

SAME_DEPTH = 0.012  # Metres, allowing for noise and for error in the poses.
MIN_SHARED = 0.15  # Of the smaller mask, seen on the other, to be one object.
MIN_PIXELS = 30


@dataclass(frozen=True, eq=False)
class Snapshot:
    scan: Scan
    labels: Array
    world_from_camera: Array

    @cached_property
    def world_from_table(self) -> Array:
        pose: Array = self.world_from_camera @ self.scan.camera_from_table
        return pose

    @cached_property
    def camera_from_world(self) -> Array:
        return invert(self.world_from_camera)

    def look_up(self, in_camera: Array) -> tuple[Array, Array]:
        """The measured depth and the label where each point projects; both 0 outside the image."""
        height, width = self.labels.shape
        columns, rows = np.rint(self.scan.intrinsics.project(in_camera).clip(-1, (width, height))).astype(int).T
        inside = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
        rows, columns = rows * inside, columns * inside
        return self.scan.depth[rows, columns] * inside, self.labels[rows, columns] * inside


@dataclass(frozen=True, eq=False)
class Sighting:
    """One object in one snapshot."""

    snapshot: Snapshot
    label: int

    @cached_property
    def pixels(self) -> Array:
        """N×2 columns and rows."""
        mask = (self.snapshot.labels == self.label) & (self.snapshot.scan.depth > 0)
        return np.argwhere(mask)[:, ::-1].astype(np.int16)

    @cached_property
    def points(self) -> Array:
        """N×3, in the optical frame."""
        scan, (columns, rows) = self.snapshot.scan, self.pixels.T
        return scan.optical(np.ravel_multi_index((rows, columns), scan.depth.shape))


Track = list[Sighting]
"""One object's sightings, at most one in each snapshot."""


def associate(snapshots: Sequence[Snapshot]) -> list[Track]:
    """Join masks whose points land on one another at the right depth, the surest pairs first."""
    sightings = [
        [
            Sighting(snapshot, label)
            for label in np.flatnonzero(np.bincount(snapshot.labels[snapshot.scan.depth > 0]) >= MIN_PIXELS).tolist()
            if label
        ]
        for snapshot in snapshots
    ]
    links = []
    for first, second in combinations(sightings, 2):
        forth, back = _landings(first, second), _landings(second, first)
        shared = np.maximum(forth, back.T)
        links += [(shared[i, j], first[i], second[j]) for i, j in np.argwhere(shared >= MIN_SHARED)]
    track_of = {sighting: [sighting] for view in sightings for sighting in view}
    for _, a, b in sorted(links, key=lambda link: -link[0]):
        joined = track_of[a] + track_of[b]
        if len({sighting.snapshot for sighting in joined}) == len(joined):
            track_of.update(dict.fromkeys(joined, joined))
    return list({id(track): track for track in track_of.values()}.values())


def _landings(sources: list[Sighting], targets: list[Sighting]) -> Array:
    """The share of each source's points that lands on each target."""
    shares = np.zeros((len(sources), len(targets)))
    for row, source in enumerate(sources if targets else []):
        there = targets[0].snapshot
        points = transform(there.camera_from_world @ source.snapshot.world_from_camera, source.points[::3])
        depth, labels = there.look_up(points)
        landed = labels[np.abs(depth - points[:, 2]) < SAME_DEPTH]
        shares[row] = [np.count_nonzero(landed == target.label) / len(points) for target in targets]
    return shares
