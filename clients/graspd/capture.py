"""Frames from several calibrated cameras, as one cloud."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from graspd.errors import InvalidInput
from graspd.geometry import Array, as_box, as_number, transform
from graspd.values.frame import Frames, as_views

SPACING, MAX_SKEW = 0.005, 0.05  # Metres; and seconds between the frames' timestamps.
MAX_CELLS = 2**20  # Along each axis, so that three fit in one integer.


class Capture:
    """`box` is the (low, high) corners that hold the garment. A flat garment is thinner than most cameras' noise, so
    no box parts it from the table: give `masks` too, one boolean image for each frame."""

    def __init__(
        self, frames: Frames, box: ArrayLike | None = None, masks: Sequence[Array] = (), spacing: float = SPACING
    ) -> None:
        self.frames, self.box = as_views(frames), None if box is None else as_box(box, "box")
        self.masks, self.spacing = [np.asarray(mask) != 0 for mask in masks], as_number(spacing, "spacing")
        if self.frames[0].world_from_camera is None:
            raise InvalidInput("world_from_camera: a capture needs it, with z up")
        if len(self.masks) != len(self.frames) and (self.masks or box is None):
            raise InvalidInput("masks: expected one for each frame, or else a box and none")
        for frame, mask in zip(self.frames, self.masks, strict=False):
            frame.check_aligned(mask, "masks")
        if not 0.0005 <= self.spacing <= 0.05:
            raise InvalidInput(f"spacing: expected 0.0005 to 0.05 m, got {self.spacing:g}")
        stamps = [frame.timestamp for frame in self.frames if frame.timestamp is not None]
        if stamps and (skew := max(stamps) - min(stamps)) > MAX_SKEW:
            raise InvalidInput(
                f"timestamp: the frames are {skew:.3g} s apart, past {MAX_SKEW} s; for a still scene, leave them out"
            )

    def points(self) -> Array:
        """Back-project, concatenate, keep what is in the box, and take the mean of each cell. The server makes the
        same points, in the same order."""
        parts = []
        for index, frame in enumerate(self.frames):
            read = (frame.depth > 0) & (frame.depth < 6.5) & (self.masks[index] if self.masks else True)
            parts.append(transform(frame.result_from_camera, frame.intrinsics.back_project(frame.depth)[read]))
        points = np.concatenate(parts)
        if self.box is not None:
            points = points[((points >= self.box[0]) & (points <= self.box[1])).all(1)]
        if not len(points):
            raise InvalidInput("capture: no measured point is inside the box and the masks")
        cells = np.floor(points / self.spacing).astype(np.int64) % MAX_CELLS @ MAX_CELLS ** np.arange(3)
        _, owners, counts = np.unique(cells, return_inverse=True, return_counts=True)
        return np.column_stack([np.bincount(owners, axis) / counts for axis in points.T]).astype(np.float32)
