"""Giving a camera's frames their pose."""

import time
from collections.abc import Callable
from copy import copy
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from graspd.errors import CameraError, InvalidInput
from graspd.geometry import Array, as_number, as_pose, exactly_rigid
from graspd.protocols import Arm, Camera
from graspd.values.frame import Frame, checked_camera_pose

if TYPE_CHECKING:
    from graspd.files import Calibration

STILL = 0.001  # Metres, and about radians: the most that any entry of a pose may change.


def mounted(camera: Camera, calibration: Calibration, arm: Arm | None = None) -> Camera:
    """`camera` with a camera file's pose and table. One on the wrist needs the `arm`."""
    if calibration.world_from_camera is not None:
        return FixedCamera(camera, calibration.world_from_camera, calibration.table_height)
    if calibration.flange_from_camera is None:
        raise InvalidInput(f"camera: {calibration.unused_pose or 'its file gives no pose'}")
    if arm is None or not hasattr(arm, "world_from_flange"):
        raise InvalidInput("robot: a camera on the wrist needs one with a world_from_flange method")
    return WristCamera(
        camera, calibration.flange_from_camera, arm.world_from_flange, table_height=calibration.table_height
    )


def placed(frame: Frame, world_from_camera: Array, table_height: float | None) -> Frame:
    """`replace` would copy and check the images again, which takes milliseconds."""
    height = None if table_height is None else as_number(table_height, "table_height")
    moved = copy(frame)
    vars(moved).update(world_from_camera=checked_camera_pose(world_from_camera), table_height=height, unused_pose="")
    return moved


class FixedCamera:
    """`table_height` is that of the cell's calibration, which planning then checks on every frame."""

    def __init__(self, camera: Camera, world_from_camera: ArrayLike, table_height: float | None = None) -> None:
        self._camera, self._pose = camera, as_pose(world_from_camera, "world_from_camera")
        self._table_height = table_height

    def read(self) -> Frame:
        return placed(self._camera.read(), self._pose, self._table_height)


class WristCamera:
    """A frame is older than the moment that it arrives, so this gives only frames taken while the arm stood still.

    Args:
        world_from_flange: Asks the arm where its flange is now.
        latency: Seconds that a frame may take from the sensor to `camera.read`.
        timeout: Seconds to wait for the arm to stop.
        table_height: That of the cell's calibration, which planning then checks on every frame.
    """

    def __init__(
        self,
        camera: Camera,
        flange_from_camera: ArrayLike,
        world_from_flange: Callable[[], ArrayLike],
        latency: float = 0.2,
        timeout: float = 2.0,
        table_height: float | None = None,
    ) -> None:
        self._camera, self._ask, self._latency, self._timeout = camera, world_from_flange, latency, timeout
        self._flange_from_camera = exactly_rigid(as_pose(flange_from_camera, "flange_from_camera"))
        self._table_height = table_height
        self._resting: Array = np.zeros((4, 4))
        self._since = self._checked = -np.inf

    def read(self) -> Frame:
        end = time.monotonic() + self._timeout
        if time.monotonic() - self._checked > self._latency:  # It may have left and only just come back.
            self._resting = np.zeros((4, 4))
        while time.monotonic() < end:
            if self._still_for() < self._latency:
                time.sleep(0.02)
                continue
            frame = self._camera.read()
            if self._still_for() >= self._latency:
                return placed(frame, self._resting @ self._flange_from_camera, self._table_height)
        raise CameraError(f"camera: the arm did not stand still within {self._timeout:g} s, so no frame has a pose")

    def _still_for(self) -> float:
        pose, self._checked = as_pose(self._ask(), "world_from_flange"), time.monotonic()
        if np.abs(pose - self._resting).max() > STILL:
            self._resting, self._since = pose, self._checked
        return self._checked - self._since
