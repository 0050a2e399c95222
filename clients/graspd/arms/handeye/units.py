"""The depth's unit, measured on a board whose distance the colour image gives."""

import numpy as np

from graspd.arms.handeye.board import Corners
from graspd.arms.handeye.solving import camera_from_board
from graspd.errors import InvalidInput
from graspd.geometry import Array, transform
from graspd.values.frame import Intrinsics

USUAL_UNITS = (1, 0.001, 0.00025, 0.000125, 0.0001)
SAME_UNIT = 0.08  # Cameras are right to about 2%, and the nearest two units differ by 25%.


def units_at_corners(corners: Corners, values: Array, intrinsics: Intrinsics) -> Array:
    """The metres in a unit at each corner that has a reading. `values` are rectified, and of the colour's size."""
    distances = transform(camera_from_board(corners, intrinsics), corners.on_board)[:, 2]
    columns, rows = np.rint(corners.pixels).clip(0, np.subtract(values.shape[::-1], 1)).astype(int).T
    readings = values[rows, columns].astype(np.float64)
    read = (readings > 0) & (readings < np.inf)
    units: Array = distances[read] / readings[read]
    return units


def settled_unit(measured: Array, stated: float | None) -> float | None:
    """The stated unit if the board bears it out, else the usual one that it shows; None if it shows none."""
    if not len(measured):
        return None
    median = float(np.median(measured))
    candidates = (stated, *USUAL_UNITS) if stated else USUAL_UNITS
    unit = next((each for each in candidates if abs(median / each - 1) < SAME_UNIT), None)
    if stated and unit and unit != stated:
        raise InvalidInput(
            f"depth: the board's distance makes a unit {unit:g} m, not the stated {stated:g}; correct --depth-scale "
            "or metres_per_unit"
        )
    return unit
