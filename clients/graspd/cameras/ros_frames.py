"""Frames from a ROS camera's messages, whether they were recorded or are live."""

from typing import Any

import numpy as np

from graspd.cameras.losses import Losses
from graspd.cameras.ros_images import decode_color, decode_depth, encoding_of
from graspd.cameras.ros_info import Stream
from graspd.cameras.ros_transforms import Transforms, seconds_of
from graspd.errors import InvalidInput
from graspd.files.frames import usual_scale
from graspd.files.optics import align_depth, fit_color
from graspd.geometry import Array, invert
from graspd.values.frame import Frame

MAX_COLOR_LAG = 0.2  # Seconds.


class FrameMaker:
    """Its frames are in the colour camera's optical frame if there is one, and have their pose in `world` if given."""

    def __init__(
        self,
        depth: Stream,
        color: Stream | None,
        tree: Transforms,
        world: str | None,
        scale: float | None,
        losses: Losses,
    ) -> None:
        self._depth, self._color, self._tree, self._world, self._losses = depth, color, tree, world, losses
        self._scale = scale or depth.metres_per_unit
        self._color_size = color.lens.size if color else None

    def frame_of(self, depth_message: Any, color_message: Any) -> Frame:
        """Raises `NoPose` where tf does not cover the depth's time. The colour may be None."""
        seconds, lens = seconds_of(depth_message.header), self._depth.lens
        pose = self._pose((self._color or self._depth).frame, seconds)
        values = decode_depth(depth_message)
        scale = self._scale or usual_scale(values, self._depth.topic)
        assumed = not self._scale and values.dtype.kind != "f"
        depth, intrinsics = lens.rectify(values) * np.float32(scale), lens.intrinsics_for(values.shape)
        if self._color is None:
            return Frame(depth, intrinsics, None, pose, seconds, unit_assumed=assumed)
        # Late or unreadable colour still fixes the frame's axes, which are the ones that a calibration is for.
        rgb = self._rgb(color_message, seconds) if color_message else None
        if rgb is not None:
            self._color_size = rgb.shape[:2]
        size = self._color_size or depth.shape
        offset, other = self._color_from_depth(self._color, seconds), self._color.lens.intrinsics_for(size)
        if not np.allclose(offset, np.eye(4)) or other != intrinsics or size != depth.shape:
            depth, intrinsics = align_depth(depth, intrinsics, offset, other, size)
        color = None if rgb is None else fit_color(self._color.lens.rectify(rgb, blend=True), depth.shape)
        return Frame(depth, intrinsics, color, pose, seconds, unit_assumed=assumed)

    def _rgb(self, message: Any, seconds: float) -> Array | None:
        if abs(seconds_of(message.header) - seconds) >= MAX_COLOR_LAG:
            self._losses.tell("late", f"color: left out of frames that have none within {MAX_COLOR_LAG:g} s")
            return None
        if (rgb := decode_color(message)) is None:
            self._losses.tell("encoding", f"color: left out: cannot decode {encoding_of(message)!r:.60}")
        return rgb

    def _pose(self, name: str, seconds: float) -> Array | None:
        if not self._world:
            return None
        if not self._tree.connects(self._world, name):
            known = ", ".join(self._tree.names[:40]) or "no frames"
            raise InvalidInput(f"world_frame: tf does not join {self._world} to {name}; it has {known}")
        return self._tree.between(self._world, name, seconds)

    def _color_from_depth(self, color: Stream, seconds: float) -> Array:
        if self._depth.stream_from_device is not None and color.stream_from_device is not None:
            offset: Array = color.stream_from_device @ invert(self._depth.stream_from_device)
            return offset
        return self._tree.between(color.frame, self._depth.frame, seconds, rigid=True)
