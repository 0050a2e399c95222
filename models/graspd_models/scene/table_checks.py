"""Whether the support is where the frame's unit and calibration say that it can be."""

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import transform
from graspd.values.frame import Frame
from graspd.values.options import PlanOptions
from graspd_models.scene.depth_scale import support_height
from graspd_models.scene.scan import Scan

LOWEST_SUPPORT = -0.5  # Metres. Arms stand on or near their tables, and a unit four times too large goes further.
STILL_LEVEL = np.cos(np.radians(3))  # Calibration records a table that is within 2°.
MIN_TABLE_SHARE = 0.1  # Of the readings. The sides of objects put a few percent at any height.
_GIVE_THE_UNIT = "give the metres in a unit as --depth-scale, depth_scale= or the camera file's metres_per_unit"


def check_table(scan: Scan, frame: Frame, options: PlanOptions, table_hidden: bool) -> None:
    """A request's own `table_height` is checked as the depth is scaled to it, and replaces both of these."""
    if frame.world_from_camera is None or options.table_height is not None:
        return
    if frame.table_height is not None:
        _check_calibrated(scan, frame, frame.table_height, options.depth_scale_tolerance, table_hidden)
    elif frame.unit_assumed and (height := support_height(scan, frame)) < LOWEST_SUPPORT:
        raise InvalidInput(
            f"depth: read as millimetres, it puts the support {-height:.2f} m below the world's origin; "
            f"{_GIVE_THE_UNIT}: 0.0001 for a D405, 0.00025 for an L515, or 0.001 if the support is that low"
        )


def _check_calibrated(scan: Scan, frame: Frame, expected: float, tolerance: float, table_hidden: bool) -> None:
    """It only checks. Scaling to the table would move every grasp by the thickness of a mat laid on it."""
    slack = tolerance * abs(frame.result_from_camera[2, 3] - expected)
    height, up = support_height(scan, frame), (frame.result_from_camera @ scan.camera_from_table)[2, 2]
    if up > STILL_LEVEL and abs(height - expected) <= slack:
        return
    if (table_hidden and height > expected) or _shows_table(scan, frame, expected, slack):
        return
    raise InvalidInput(
        f"table_height: the cell was calibrated with a level table at z = {expected:.3f}, but the support is at "
        f"z = {height:.3f}, tilted {np.degrees(np.arccos(up.clip(-1, 1))):.0f}°. If the camera moved, calibrate "
        f"again; if the unit is wrong, {_GIVE_THE_UNIT}; if the support is another, give --table-height, or take "
        "table_height out of the camera file"
    )


def _shows_table(scan: Scan, frame: Frame, height: float, slack: float) -> bool:
    """Around a stand or a sloping bin that was taken for the support."""
    world_from_table = frame.result_from_camera @ scan.camera_from_table
    points = transform(world_from_table, scan.points[::4, ::4][scan.depth[::4, ::4] > 0])
    near = points[np.abs(points[:, 2] - height) <= slack]
    if len(near) < max(MIN_TABLE_SHARE * len(points), 3):
        return False
    normal = np.linalg.eigh(np.cov(near.T))[1][:, 0]
    return bool(abs(normal[2]) > STILL_LEVEL)
