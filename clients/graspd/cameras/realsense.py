"""A RealSense camera. This module needs the `cpu` and `cameras` extras."""

import time
from contextlib import AbstractContextManager, suppress
from typing import Any, Self

import numpy as np
import pyrealsense2 as rs

from graspd.cameras.losses import Losses
from graspd.errors import CameraError, InvalidInput
from graspd.files.optics import Lens
from graspd.values.frame import Frame, Intrinsics

MAX_COLOR_LAG = 100  # Milliseconds. A frameset repeats the last frame of a stream that has fallen behind.
_ON_HOST_CLOCK = (rs.timestamp_domain.global_time, rs.timestamp_domain.system_time)


class RealSense(AbstractContextManager["RealSense"]):
    """Frames in metres, rectified, and in the colour camera's optical frame.

    It connects at the first `read`, and again at the one after a `CameraError`, always to the same camera.

    Args:
        serial: Needed where several cameras are plugged in.
        timeout: Seconds to wait for a frame.
        device: A pyrealsense2 device to use as it is, such as one whose options you have set.
    """

    def __init__(
        self,
        serial: str | None = None,
        width: int = 640,
        height: int = 480,
        fps: int = 30,
        timeout: float = 2.0,
        device: Any = None,
    ) -> None:
        self.serial, self.timeout, self._mode, self._device = serial, timeout, (width, height, fps), device
        self._context, self._align = rs.context(), rs.align(rs.stream.color)
        self._pipeline: Any = None
        self._last_stamp = None
        self._losses = Losses()
        self.metres_per_unit: float | None = None
        """The device's own unit of depth, once a frame has been read."""

    def read(self) -> Frame:
        """The next frame to arrive, never one that was waiting."""
        try:
            self._pipeline = self._pipeline or self._connect()
            frames = self._align.process(self._wait())
            self.metres_per_unit = round(frames.get_depth_frame().get_units(), 9)
            return _convert(frames, self._losses)
        except (RuntimeError, CameraError) as error:  # The SDK has no error types of its own.
            self.close()
            raise CameraError(f"camera: RealSense {self.serial or ''}: {error}".replace(" :", ":")) from None

    def close(self) -> None:
        pipeline, self._pipeline = self._pipeline, None
        if pipeline:
            with suppress(RuntimeError):  # It was unplugged.
                pipeline.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _connect(self) -> Any:
        pipeline, config, (width, height, fps) = rs.pipeline(self._context), rs.config(), self._mode
        pipeline.set_device(self._device or self._find())
        config.enable_stream(rs.stream.depth, width, height, rs.format.z16, fps)
        config.enable_stream(rs.stream.color, width, height, rs.format.rgb8, fps)
        if not config.can_resolve(pipeline):
            raise InvalidInput(
                f"camera: this RealSense has no {width}×{height} depth and colour at {fps} a second; is it on USB 3?"
            )
        pipeline.start(config)
        return pipeline

    def _find(self) -> Any:
        """Starting a pipeline with no camera would block for 15 s."""
        devices = {device.get_info(rs.camera_info.serial_number): device for device in self._context.query_devices()}
        if self.serial is None and len(devices) > 1:
            raise InvalidInput(f"camera: several RealSenses are plugged in; name one of {', '.join(devices)}")
        self.serial = self.serial or next(iter(devices), None)
        if self.serial not in devices:
            raise CameraError(f"not connected; plugged in: {', '.join(devices) or 'none'}")
        return devices[self.serial]

    def _wait(self) -> Any:
        end = time.monotonic() + self.timeout
        while waiting := self._pipeline.poll_for_frames():
            self._last_stamp = waiting.get_depth_frame().timestamp
        while (left := end - time.monotonic()) > 0:
            arrived, frames = self._pipeline.try_wait_for_frames(int(1000 * left) + 1)
            if arrived and (stamp := frames.get_depth_frame().timestamp) != self._last_stamp:
                self._last_stamp = stamp
                return frames
        raise CameraError(f"no new frame within {self.timeout:g} s")


def _convert(frames: Any, losses: Losses) -> Frame:
    depth, color = frames.get_depth_frame(), frames.get_color_frame()
    known = color.profile.as_video_stream_profile().intrinsics
    lens = Lens(
        Intrinsics(known.fx, known.fy, known.ppx, known.ppy),
        (known.height, known.width),
        tuple(known.coeffs),
        known.model.name.replace("_", ""),
    )
    values = np.asarray(depth.get_data())
    # Under any other model, such as a D455's or a D405's, rs.align projects through a plain pinhole (sse-align.cpp).
    if known.model == rs.distortion.modified_brown_conrady:
        values = lens.rectify(values)
    in_step = abs(color.timestamp - depth.timestamp) < MAX_COLOR_LAG
    if not in_step:
        losses.tell("late", f"color: it is over {MAX_COLOR_LAG} ms from the depth, so such frames have none")
    return Frame(
        depth=values * np.float32(depth.get_units()),
        intrinsics=lens.intrinsics,
        color=lens.rectify(np.asarray(color.get_data()), blend=True) if in_step else None,
        timestamp=depth.timestamp / 1000 if depth.frame_timestamp_domain in _ON_HOST_CLOCK else time.time(),
    )
