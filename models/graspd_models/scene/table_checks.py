"""Whether the supports are where the frame's pose, unit and calibration say that they can be."""

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import transform
from graspd.values.frame import Frame
from graspd.values.options import PlanOptions
from graspd_models.scene.depth_scale import level_heights, scale_needed, support_height
from graspd_models.scene.percept import Percept
from graspd_models.scene.plane_fitting import LEVEL
from graspd_models.scene.planes import STEEPEST
from graspd_models.scene.scan import Scan
from graspd_models.scene.survey import Survey

LOWEST_SUPPORT = -0.5  # Metres. Arms stand on or near their tables, and a unit four times too large goes further.
STILL_LEVEL = np.cos(np.radians(3))  # Calibration records a table that is within 2°.
MIN_TABLE_SHARE = 0.1  # Of the readings. The sides of objects put a few percent at any height.
MIN_LEVEL_SHARE = 0.25  # Of a steep support. With this much that is level, the steep one is a wall.
_GIVE_THE_UNIT = "give the metres in a unit as --depth-scale, depth_scale= or the camera file's metres_per_unit"


def check_supports(percept: Percept, options: PlanOptions) -> None:
    """A request's own `table_height` replaces the calibrated one, and vouches for the unit."""
    frame, (_, as_measured, survey) = percept.frame, percept.whole
    if frame.world_from_camera is None:
        return
    _check_upright(survey, frame)
    # With no support found, as when the unit is far out, the main plane is all that there is to go by.
    scan = survey.scan if survey.planes or survey.supports else as_measured
    if options.table_height is not None:
        _check_stated(survey, scan, frame, options.table_height, options.depth_scale_tolerance)
    elif frame.table_height is not None:
        _check_calibrated(survey, scan, frame, frame.table_height, options.depth_scale_tolerance)
    elif frame.unit_assumed and (height := support_height(scan, frame)) < LOWEST_SUPPORT:
        raise InvalidInput(
            f"depth: read as millimetres, it puts the support {-height:.2f} m below the world's origin; "
            f"{_GIVE_THE_UNIT}: 0.0001 for a D405, 0.00025 for an L515, or 0.001 if the support is that low"
        )


def _check_upright(survey: Survey, frame: Frame) -> None:
    """A camera at a shelf may see nothing but walls, so it takes both a steep support and the look of the scene."""
    up, steep = frame.result_from_camera[2, :3], survey.steep_planes
    if not steep or survey.up @ up > STEEPEST or survey.up @ steep[0].normal < STEEPEST:
        return
    if sum(len(plane.points) for plane in survey.planes) < MIN_LEVEL_SHARE * len(steep[0].points):
        tilt = np.degrees(np.arccos(max(float(steep[0].normal @ up), -1)))
        raise InvalidInput(
            f"world_from_camera: it tilts the table by {tilt:.0f}°; "
            "expected the optical frame's pose (x right, y down, z forward) in a world whose z is up"
        )


def _hides(survey: Survey, frame: Frame, height: float, slack: float) -> bool:
    """Whether a table at that height could be out of sight, under objects or a container that rest on it."""
    hidden = [support.camera_from_table for support in survey.supports if not support.is_seen]
    hidden += [each.floor for each in survey.bins]
    return any(support_height(survey.scan.in_frame(pose), frame) > height - slack for pose in hidden)


def _shows_table(scan: Scan, frame: Frame, height: float, slack: float) -> bool:
    """Whatever the detector took it for: a small stand looks like a box."""
    points = transform(
        frame.result_from_camera @ scan.camera_from_table, scan.points[::4, ::4][scan.depth[::4, ::4] > 0]
    )
    near = points[np.abs(points[:, 2] - height) <= slack]
    if len(near) < max(MIN_TABLE_SHARE * len(points), 3):
        return False
    return bool(abs(np.linalg.eigh(np.cov(near.T))[1][2, 0]) > STILL_LEVEL)


def _check_stated(survey: Survey, scan: Scan, frame: Frame, expected: float, tolerance: float) -> None:
    """Where objects hide the table there is nothing to scale by, and it is enough that nothing rests under it."""
    heights, slack = level_heights(survey.planes, frame), tolerance * abs(frame.result_from_camera[2, 3] - expected)
    if (np.abs(heights - expected) < 1e-3).any() or _hides(survey, frame, expected, slack):
        return
    if _shows_table(scan, frame, expected, slack):
        return
    if not len(heights) and (frame.result_from_camera @ scan.camera_from_table)[2, 2] > LEVEL:
        heights = np.array([support_height(scan, frame)])
    if not np.isfinite(heights).any():
        raise InvalidInput("table_height: no level table is in view; check world_from_camera, whose world z must be up")
    seen, scale = scale_needed(heights, frame, expected)
    if abs(scale - 1) > tolerance:
        raise InvalidInput(
            f"table_height: the table is seen at z = {seen:.3f}, not {expected:g}; depth would need "
            f"scaling by {scale:.3f}, past depth_scale_tolerance {tolerance:g}"
            + ("; its unit was taken for millimetres, so check --depth-scale" if frame.unit_assumed else "")
        )


def _check_calibrated(survey: Survey, scan: Scan, frame: Frame, expected: float, tolerance: float) -> None:
    """It only checks. Scaling to the table would move every grasp by the thickness of a mat laid on it."""
    slack = tolerance * abs(frame.result_from_camera[2, 3] - expected)
    height, up = support_height(scan, frame), (frame.result_from_camera @ scan.camera_from_table)[2, 2]
    heights = np.append(level_heights(survey.planes, frame, STILL_LEVEL), [height] if up > STILL_LEVEL else [])
    if (np.abs(heights - expected) <= slack).any() or _shows_table(scan, frame, expected, slack):
        return
    if not any(support.is_seen for support in survey.supports) and _hides(survey, frame, expected, slack):
        return
    raise InvalidInput(
        f"table_height: the cell was calibrated with a level table at z = {expected:.3f}, but the support is at "
        f"z = {height:.3f}, tilted {np.degrees(np.arccos(up.clip(-1, 1))):.0f}°. If the camera moved, calibrate "
        f"again; if the unit is wrong, {_GIVE_THE_UNIT}; if the support is another, give --table-height, or take "
        "table_height out of the camera file"
    )
