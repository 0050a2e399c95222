"""The table that a calibration's views show."""

from collections.abc import Iterable

import numpy as np

from graspd.values.frame import Frame
from graspd_models.scene.depth_scale import support_height
from graspd_models.scene.reduction import reduce_frame

LEVEL = np.cos(np.radians(2))
SAME_HEIGHT = 0.01


def level_table_height(frames: Iterable[Frame]) -> float | None:
    """The world z of a level support that most of the posed frames agree on. A board in the hand moves, so is none."""
    heights = np.array([_level_height(frame) for frame in frames])
    if np.isnan(heights).all():
        return None
    middle = float(np.nanmedian(heights))
    return middle if np.mean(np.abs(heights - middle) < SAME_HEIGHT) > 0.5 else None


def _level_height(frame: Frame) -> float:
    scan = reduce_frame(frame)
    is_level = (frame.result_from_camera @ scan.camera_from_table)[2, 2] > LEVEL
    return support_height(scan, frame) if is_level else np.nan
