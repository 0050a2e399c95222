"""ROS's and RealSense's recordings. This module needs the `cpu` and `cameras` extras, and no ROS."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any, Self

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from graspd.cameras.losses import Losses
from graspd.cameras.ros_frames import FrameMaker
from graspd.cameras.ros_info import Stream
from graspd.cameras.ros_topics import NoColor, Topics
from graspd.cameras.ros_transforms import NoPose, Transforms, seconds_of
from graspd.errors import EndOfFrames, InvalidInput
from graspd.files.reading import reading
from graspd.values.frame import Frame


class Recording(AbstractContextManager["Recording"]):
    """Every depth image of a .bag, .db3 or .mcap file, or of a ROS 2 bag's folder, with the colour nearest in time.

    Frames are in the colour camera's optical frame where the recording says where that is, as a live RealSense's are.
    Frames at times that tf does not cover are passed over. Each such loss, and any of colour, is logged once.

    Args:
        depth_topic: Needed where several could be the depth.
        world_frame: A tf frame with z up, such as base_link. Each frame then has its pose in it.
        depth_scale: Metres in a unit, for a ROS driver that does not publish millimetres.
        color_topic: Needed where its name does not tell. With "none", frames stay in the depth camera's optical frame.

    Attributes:
        unaligned: Why frames are not in the colour camera's optical frame, where the recording has such a camera.
    """

    def __init__(
        self,
        path: Path | str,
        depth_topic: str | None = None,
        world_frame: str | None = None,
        depth_scale: float | None = None,
        color_topic: str | None = None,
    ) -> None:
        self._path, self._tree = Path(path), Transforms()
        self._losses, self._started = Losses(), False
        self.unaligned: str | None = None
        with ExitStack() as stack, self._reading():
            self._path.stat()
            topics = Topics(
                stack.enter_context(AnyReader([self._path], default_typestore=get_typestore(Stores.LATEST)))
            )
            self._depth = topics.depth(depth_topic)
            # A RealSense's own tf is not between optical frames.
            for topic in ("/tf_static", "/tf") if self._depth.stream_from_device is None else ():
                for message in topics.messages(topic):
                    self._tree.add(message, static=topic == "/tf_static")
            self._color = None if color_topic == "none" else self._find_color(topics, color_topic)
            self._maker = FrameMaker(self._depth, self._color, self._tree, world_frame, depth_scale, self._losses)
            self._pairs = _paired(
                topics.messages(self._depth.topic), topics.messages(getattr(self._color, "topic", ""))
            )
            self._open = stack.pop_all()

    def read(self) -> Frame:
        passed_over = None
        with self._reading():
            for pair in self._pairs:
                try:
                    frame = self._maker.frame_of(*pair)
                except NoPose as error:  # Images are stamped before they arrive, so the first often precede any tf.
                    passed_over = passed_over or error
                    continue
                self._tell_of(passed_over)
                self._started = True
                return frame
        if passed_over and not self._started:
            raise InvalidInput(f"{passed_over}, nor at any later frame's time; are tf and the images on one clock?")
        self._tell_of(passed_over)
        raise EndOfFrames(f"source: {self._path} has no more frames")

    def close(self) -> None:
        self._open.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _reading(self) -> AbstractContextManager[None]:
        return reading(self._path, "source", Exception)  # rosbags' errors, and its three storages', share no base.

    def _tell_of(self, passed_over: NoPose | None) -> None:
        if passed_over:
            self._losses.tell("tf", f"{passed_over}; frames that have none are passed over")

    def _find_color(self, topics: Topics, wanted: str | None) -> Stream | None:
        try:
            color = topics.color(self._depth, wanted)
            if color and not self._can_align(color):
                raise NoColor(f"no tf joins {color.frame} to {self._depth.frame}; record /tf_static")
        except NoColor as error:
            self.unaligned = None if error.aligned else str(error)
            lost = "left out" if error.aligned else "left out, and the depth is not aligned to it"
            self._losses.tell("color", f"color: {lost}: {error}")
            return None
        if not (color and color.topic) and (others := topics.pictures(self._depth)):
            text = f"color: left out: {', '.join(others)} is video, or not known to be this camera's; see --color-topic"
            self._losses.tell("color", text)
        return color

    def _can_align(self, color: Stream) -> bool:
        if self._depth.metres_per_unit:
            return self._depth.stream_from_device is not None and color.stream_from_device is not None
        return self._tree.connects(color.frame, self._depth.frame)


def _paired(depths: Iterator[Any], colors: Iterator[Any]) -> Iterator[tuple[Any, Any]]:
    nearest, following = next(colors, None), next(colors, None)
    for depth in depths:
        now = seconds_of(depth.header)
        while following and abs(seconds_of(following.header) - now) <= abs(seconds_of(nearest.header) - now):  # type: ignore[union-attr]
            nearest, following = following, next(colors, None)
        yield depth, nearest
