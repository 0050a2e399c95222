"""What one frame shows."""

from dataclasses import dataclass

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array, exactly_rigid
from graspd.values.frame import Frame
from graspd_models.scene.scan import Scan
from graspd_models.scene.scene import Scene

STEEPEST_SUPPORT = np.cos(np.radians(50))  # Past any sloping bin. A pose in other axes is further off.


@dataclass(frozen=True, eq=False)
class Percept:
    frame: Frame
    as_measured: Scan
    """Before its depth was rescaled, so that it agrees with the frame's pixels."""
    depth_scale: float
    scene: Scene
    """From this one view."""

    @property
    def labels(self) -> Array:
        return self.scene.views[0].labels


def result_from_table(scan: Scan, frame: Frame) -> Array:
    return exactly_rigid(frame.result_from_camera) @ scan.camera_from_table


def check_upright(scan: Scan, frame: Frame) -> None:
    if frame.world_from_camera is not None and (up := result_from_table(scan, frame)[2, 2]) < STEEPEST_SUPPORT:
        raise InvalidInput(
            f"world_from_camera: it tilts the table by {np.degrees(np.arccos(max(up, -1))):.0f}°; expected the "
            "optical frame's pose (x right, y down, z forward) in a world whose z is up, with the table in view"
        )
