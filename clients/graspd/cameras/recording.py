"""ROS's and RealSense's recordings. This module needs the `cpu` and `cameras` extras, and no ROS."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any, Self

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from graspd.cameras.ros_images import decode_color, decode_depth
from graspd.cameras.ros_topics import Topics
from graspd.cameras.ros_transforms import Transforms, seconds_of
from graspd.errors import EndOfFrames, InvalidInput
from graspd.files.frames import usual_scale
from graspd.files.optics import align_depth, fit_color
from graspd.files.reading import reading
from graspd.geometry import Array, invert
from graspd.values.frame import Frame

MAX_COLOR_LAG = 0.2  # Seconds.


class Recording(AbstractContextManager["Recording"]):
    """Every depth image of a .bag, .db3 or .mcap file, or of a ROS 2 bag's folder, with the colour nearest in time.

    Frames are in the colour camera's optical frame where the recording says where that is, as a live RealSense's are.

    Args:
        depth_topic: Needed where several could be the depth.
        world_frame: A tf frame with z up, such as base_link. Each frame then has its pose in it.
        depth_scale: Metres in a unit, for a ROS driver that does not publish millimetres.
    """

    def __init__(
        self,
        path: Path | str,
        depth_topic: str | None = None,
        world_frame: str | None = None,
        depth_scale: float | None = None,
    ) -> None:
        self._path, self._world, self._tree = Path(path), world_frame, Transforms()
        with ExitStack() as stack, self._reading():
            self._path.stat()
            topics = Topics(
                stack.enter_context(AnyReader([self._path], default_typestore=get_typestore(Stores.LATEST)))
            )
            self._depth = topics.depth(depth_topic)
            self._color, self._scale = topics.color(self._depth), depth_scale or self._depth.metres_per_unit
            # A RealSense's own tf is not between optical frames.
            for topic in ("/tf_static", "/tf") if self._depth.stream_from_device is None else ():
                for message in topics.messages(topic):
                    self._tree.add(message, static=topic == "/tf_static")
            self._pairs = _paired(
                topics.messages(self._depth.topic), topics.messages(getattr(self._color, "topic", ""))
            )
            self._open = stack.pop_all()

    def read(self) -> Frame:
        with self._reading():
            pair = next(self._pairs, None)
            frame = pair and self._convert(*pair)
        if not frame:
            raise EndOfFrames(f"source: {self._path} has no more frames")
        return frame

    def close(self) -> None:
        self._open.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _reading(self) -> AbstractContextManager[None]:
        return reading(self._path, "source", Exception)  # rosbags' errors, and its three storages', share no base.

    def _convert(self, depth_message: Any, color_message: Any) -> Frame:
        seconds, name, lens = seconds_of(depth_message.header), depth_message.header.frame_id, self._depth.lens
        values, color = decode_depth(depth_message), None
        scale = self._scale or usual_scale(values, self._depth.topic)
        depth, intrinsics = lens.rectify(values) * np.float32(scale), lens.intrinsics_for(values.shape)
        if self._color and color_message and (offset := self._offset(color_message, name, seconds)) is not None:
            rgb = decode_color(color_message)
            size = (color_message.height, color_message.width) if rgb is None else rgb.shape[:2]
            other, name = self._color.lens.intrinsics_for(size), color_message.header.frame_id
            if not np.allclose(offset, np.eye(4)) or other != intrinsics or size != depth.shape:
                depth, intrinsics = align_depth(depth, intrinsics, offset, other, size)
            # Late or unreadable colour still fixes the frame's axes, which are the ones that a calibration is for.
            if rgb is not None and abs(seconds_of(color_message.header) - seconds) < MAX_COLOR_LAG:
                color = fit_color(self._color.lens.rectify(rgb, blend=True), depth.shape)
        if self._world and not self._tree.connects(self._world, name):
            known = ", ".join(self._tree.names[:40]) or "no frames"
            raise InvalidInput(f"world_frame: tf does not join {self._world} to {name}; it has {known}")
        pose = self._tree.between(self._world, name, seconds) if self._world else None
        return Frame(depth, intrinsics, color, pose, seconds)

    def _offset(self, color_message: Any, name: str, seconds: float) -> Array | None:
        """`color_from_depth`, where the recording gives it."""
        assert self._color
        if self._depth.stream_from_device is not None and self._color.stream_from_device is not None:
            offset: Array = self._color.stream_from_device @ invert(self._depth.stream_from_device)
            return offset
        other = color_message.header.frame_id
        if self._depth.metres_per_unit or not self._tree.connects(other, name):
            return None
        return self._tree.between(other, name, seconds)


def _paired(depths: Iterator[Any], colors: Iterator[Any]) -> Iterator[tuple[Any, Any]]:
    nearest, following = next(colors, None), next(colors, None)
    for depth in depths:
        now = seconds_of(depth.header)
        while following and abs(seconds_of(following.header) - now) <= abs(seconds_of(nearest.header) - now):  # type: ignore[union-attr]
            nearest, following = following, next(colors, None)
        yield depth, nearest
