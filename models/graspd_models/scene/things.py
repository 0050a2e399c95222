"""A few points of each object's visible surface, for the geometry that decides what it rests on."""

from typing import NamedTuple

import numpy as np

from graspd.geometry import Array
from graspd_models.scene.plane_fitting import heights_above
from graspd_models.scene.scan import Scan

SAMPLES = 128
_SPREAD = np.arange(SAMPLES) * 0.6180339887 % 1  # Golden-ratio steps.


class Things(NamedTuple):
    """A row for each object that gave readings of its own."""

    labels: Array
    sizes: Array
    """In pixels."""
    pixels: Array
    """M×SAMPLES flat indices."""
    points: Array
    """M×SAMPLES×3 in the optical frame."""

    @classmethod
    def of(cls, scan: Scan, labels: Array, measured: Array) -> Things:
        """Only readings that the repair left alone are used: a guess at depth must not lower a floor."""
        pixels = np.flatnonzero(labels != 0)
        pixels = pixels[(scan.depth.take(pixels) == measured.take(pixels)) & (measured.take(pixels) > 0)]
        owners = labels.take(pixels)
        order = np.argsort(owners, kind="stable")
        starts = np.flatnonzero(np.diff(owners[order], prepend=0))
        names, sizes = owners[order[starts]], np.diff(starts, append=len(owners))
        samples = pixels[order[starts[:, None] + (_SPREAD * sizes[:, None]).astype(int)]]
        return cls(names, sizes, samples, scan.optical(samples))

    def where(self, mask: Array) -> Things:
        return Things(*(values[mask] for values in self))

    def lows(self, camera_from_table: Array) -> Array:
        """Each one's least height, but for a stray reading or two."""
        lows: Array = np.partition(heights_above(camera_from_table, self.points), 2, axis=1)[:, 2]
        return lows

    def gaps_under(self, scan: Scan, drop: float) -> Array:
        """Which have open space `drop` metres under their lowest parts, in the scan's table frame."""
        heights = heights_above(scan.camera_from_table, self.points)
        lowest = np.take_along_axis(self.points, np.argsort(heights, axis=1)[:, 2:18, None], axis=1)
        # From just inside the surface, since an outline has open space beside it.
        inside = lowest * (1 + 0.01 / lowest[..., 2:])
        probes = (inside - scan.camera_from_table[:3, 3]) @ scan.camera_from_table[:3, :3] - (0, 0, drop)
        is_open: Array = scan.sees_past(probes.reshape(-1, 3), slack=0.015).reshape(probes.shape[:2]).mean(1) > 0.85
        return is_open
