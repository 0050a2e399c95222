"""Correcting a depth camera's scale against a table of known height."""

from collections.abc import Sequence

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array, transform
from graspd.values.frame import Frame
from graspd.values.options import PlanOptions
from graspd_models.scene.plane_fitting import LEVEL
from graspd_models.scene.planes import Plane
from graspd_models.scene.scan import Scan

ON_TABLE = 0.01


def support_height(scan: Scan, frame: Frame) -> float:
    """The world z of its table frame's z = 0 where that was seen, or NaN. Far from there, a slight tilt of the fit
    becomes a large error."""
    points = scan.points[::4, ::4].reshape(-1, 3)
    on_table = points[np.abs(points[:, 2]) < ON_TABLE]
    if not len(on_table):
        return np.nan
    world_from_table = frame.result_from_camera @ scan.camera_from_table
    return float(transform(world_from_table, on_table.mean(0, dtype=np.float64) * (1, 1, 0))[2])


def level_heights(planes: Sequence[Plane], frame: Frame, level: float = LEVEL) -> Array:
    """The world z of each plane that is level."""
    up, height = frame.result_from_camera[2, :3], frame.result_from_camera[2, 3]
    return np.array([up @ plane.points.mean(0) + height for plane in planes if plane.normal @ up > level])


def scale_needed(heights: Array, frame: Frame, table_height: float) -> tuple[float, float]:
    """Of some surfaces' world heights, the one that needs the least rescaling to be the table's; and that scale."""
    camera_height = float(frame.result_from_camera[2, 3])
    scales = (camera_height - table_height) / np.maximum(camera_height - heights, 1e-6)
    best = np.abs(scales - 1).argmin()
    return float(heights[best]), float(scales[best])


def scale_to_table(planes: Sequence[Plane], frame: Frame, options: PlanOptions) -> float:
    """The factor that puts a support at `options.table_height`; 1 if none is within the tolerance of it."""
    if options.table_height is None:
        return 1.0
    if frame.world_from_camera is None:
        raise InvalidInput("table_height: it is a world z, so the frame needs world_from_camera")
    heights = level_heights(planes, frame)
    scale = scale_needed(heights, frame, options.table_height)[1] if len(heights) else 1.0
    return scale if abs(scale - 1) <= options.depth_scale_tolerance else 1.0
