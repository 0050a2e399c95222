"""Correcting a depth camera's scale against a table of known height."""

from dataclasses import replace

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import make_pose, transform
from graspd.values.frame import Frame
from graspd.values.options import PlanOptions
from graspd_models.scene.scan import Scan
from graspd_models.scene.support import LEVEL

ON_TABLE = 0.01


def support_height(scan: Scan, frame: Frame) -> float:
    """Its world z where it was seen, or NaN. Far from there, a slight tilt of the fit becomes a large error."""
    points = scan.points[::4, ::4].reshape(-1, 3)
    on_table = points[np.abs(points[:, 2]) < ON_TABLE]
    if not len(on_table):
        return np.nan
    world_from_table = frame.result_from_camera @ scan.camera_from_table
    return float(transform(world_from_table, on_table.mean(0, dtype=np.float64) * (1, 1, 0))[2])


def rescale_to_table(scan: Scan, frame: Frame, options: PlanOptions, table_hidden: bool) -> tuple[Scan, float]:
    """The scene with its support at `options.table_height`, and the factor that put it there.

    Where objects hide the table there is nothing to scale by, and it is enough that nothing is seen under it.
    """
    if options.table_height is None:
        return scan, 1.0
    if frame.world_from_camera is None:
        raise InvalidInput("table_height: it is a world z, so the frame needs world_from_camera")
    world_from_table = frame.world_from_camera @ scan.camera_from_table
    if world_from_table[2, 2] < LEVEL or np.isnan(seen_height := support_height(scan, frame)):
        raise InvalidInput("table_height: no level table is in view; check world_from_camera, whose world z must be up")
    camera_height = float(frame.world_from_camera[2, 3])
    scale = (camera_height - options.table_height) / max(camera_height - seen_height, 1e-6)
    if table_hidden and scale >= 1 - options.depth_scale_tolerance:
        return scan, 1.0
    if abs(scale - 1) > options.depth_scale_tolerance:
        raise InvalidInput(
            f"table_height: the table is seen at z = {seen_height:.3f}, not {options.table_height:g}; depth would need "
            f"scaling by {scale:.3f}, past depth_scale_tolerance {options.depth_scale_tolerance:g}"
            + ("; its unit was taken for millimetres, so check --depth-scale" if frame.unit_assumed else "")
        )
    pose = scan.camera_from_table
    return replace(
        scan, depth=scan.depth * np.float32(scale), camera_from_table=make_pose(pose[:3, :3], pose[:3, 3] * scale)
    ), scale
