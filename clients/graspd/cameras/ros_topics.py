"""Which of a recording's topics are the camera's.

One image may be there under several transports, each a topic below its own: raw, compressed, compressedDepth, zstd,
theora and more. So a topic is judged by whether its first message decodes, not by its transport's name.
"""

import re
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import takewhile
from typing import Any

from graspd.cameras.ros_images import decode_color, decode_depth, encoding_of
from graspd.cameras.ros_info import Stream, frame_name, is_rectified, lens_of, pose_of, stream_of
from graspd.errors import InvalidInput
from graspd.geometry import Array

_RAW, _COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
_REALSENSE = re.compile(r"(/device_\d+/sensor_\d+)(/\w+)/image/data.*")
_DEPTH_NAME, _COLOR_NAME = re.compile("(?<!compressed)depth", re.I), re.compile("colou?r|rgb", re.I)


class NoColor(InvalidInput):
    """The recording has colour, but it cannot be used with this depth."""

    def __init__(self, cause: str, aligned: bool = False) -> None:
        super().__init__(cause)
        self.aligned = aligned
        """Whether the depth is in that camera's axes even so."""


class Topics:
    def __init__(self, reader: Any) -> None:
        self._reader = reader
        self._types = {each.topic: each.msgtype for each in reader.connections if each.msgcount}
        self._images = sorted(topic for topic, kind in self._types.items() if kind in (_RAW, _COMPRESSED))
        self._firsts: dict[str, Any] = {}

    def messages(self, topic: str) -> Iterator[Any]:
        connections = [each for each in self._reader.connections if each.topic == topic]
        for connection, _, data in self._reader.messages(connections) if connections else ():
            yield self._reader.deserialize(data, connection.msgtype)

    def depth(self, wanted: str | None) -> Stream:
        found = [topic for topic in self._images if topic == wanted or (not wanted and "depth" in topic.lower())]
        found = _preferring(
            found,
            lambda topic: self._decodes(topic, decode_depth),
            lambda topic: re.search("aligned|registered", topic),
            self._is_raw,
            lambda topic: topic.endswith("/compressedDepth"),
        )
        if len(found) != 1:
            raise InvalidInput(f"depth_topic: {len(found) or 'no'} topics fit; {self._choices}")
        if (stream := self._stream(found[0])) is None:
            raise InvalidInput(f"camera: the recording has no camera_info beside {found[0]}")
        return stream

    def color(self, depth: Stream, wanted: str | None) -> Stream | None:
        """The colour camera that belongs with `depth`; None if the recording has none."""
        if wanted and wanted not in self._images:
            raise InvalidInput(f"color_topic: there are no images on {wanted}; {self._choices}")
        found = _preferring(
            [wanted] if wanted else self._colors_of(depth),
            self._info_beside,
            lambda topic: self._frame(topic) == depth.frame,
            lambda topic: self._decodes(topic, decode_color),
            self._is_rectified,
            self._is_raw,
        )
        if not found:
            return self._unseen_color(depth)
        if len({self._frame(topic) for topic in found}) > 1:
            raise NoColor(f"{', '.join(found)} are different cameras; name one with --color-topic")
        if (stream := self._stream(found[0])) is None:
            raise NoColor(f"there is no camera_info beside {found[0]}", aligned=self._frame(found[0]) == depth.frame)
        return stream

    def pictures(self, depth: Stream) -> list[str]:
        """The topics that hold colour or video, whichever camera it is from."""
        videos = [topic for topic, kind in self._types.items() if re.search("(Packet|Video)$", kind)]
        found = [topic for topic in self._images if self._decodes(topic, decode_color)]
        found = [topic for topic in found if not re.match("mono|8uc1", encoding_of(self._first(topic)), re.I)]
        found += [topic for topic in videos if "image" in topic]
        return [topic for topic in found if not _DEPTH_NAME.search(_within_camera(topic, depth))]

    @property
    def _choices(self) -> str:
        return f"name one of these: {', '.join(self._images) or 'none'}"

    def _colors_of(self, depth: Stream) -> list[str]:
        found = _named_color(self._images, depth)
        if not found:  # Simulators and some drivers call it plain "image".
            pictures = [topic for topic in self.pictures(depth) if topic in self._images]
            found = [topic for topic in pictures if self._frame(topic) == depth.frame or _COLOR_NAME.search(topic)]
        return _nearest_in_name(found, depth)

    def _unseen_color(self, depth: Stream) -> Stream | None:
        """A colour camera with no images still fixes the frame's axes."""
        infos = [topic for topic, kind in self._types.items() if kind == "sensor_msgs/msg/CameraInfo"]
        found = [topic for topic in _named_color(infos, depth) if _within_camera(topic, depth) != topic]
        if len(found) != 1 or depth.metres_per_unit:
            return None
        info = self._first(found[0])
        with suppress(InvalidInput):  # It was never calibrated.
            return Stream("", lens_of(info, rectified=False), frame_name(info))
        return None

    def _stream(self, topic: str) -> Stream | None:
        if own := _REALSENSE.fullmatch(topic):
            return self._realsense_stream(topic, own[1], own[1] + own[2])
        if (info := self._info_beside(topic)) is None:
            return None
        return stream_of(topic, self._first(topic), info)

    def _realsense_stream(self, topic: str, sensor: str, stream: str) -> Stream | None:
        info, place = self._matching(f"{stream}/(info/)?camera_info"), self._matching(f"{stream}/tf/.*")
        units = self._matching(f"{sensor}/option/Depth.Units/value")
        if info is None:
            return None
        if units is None and "Depth" in stream:
            raise InvalidInput("depth: this RealSense recording does not give its Depth Units")
        lens = lens_of(info, rectified=False)
        return Stream(topic, lens, self._frame(topic), units and float(units.data), place and pose_of(place))

    def _info_beside(self, topic: str) -> Any:
        parent = topic.rpartition("/")[0]
        folders = [parent] if self._is_raw(topic) else [parent, parent.rpartition("/")[0]]
        infos = [f"{folder}/camera_info" for folder in folders]
        return next((self._first(info) for info in infos if info in self._types), None)

    def _is_raw(self, topic: str) -> bool:
        return bool(self._types[topic] == _RAW)

    def _is_rectified(self, topic: str) -> bool:
        return is_rectified(topic, self._is_raw(topic))

    def _frame(self, topic: str) -> str:
        return frame_name(self._first(topic))

    def _decodes(self, topic: str, decode: Callable[[Any], Array | None]) -> bool:
        try:
            return decode(self._first(topic)) is not None
        except ValueError, OSError, struct.error:  # A transport may publish rubbish for an encoding it does not suit.
            return False

    def _matching(self, pattern: str) -> Any:
        return self._first(next((topic for topic in self._types if re.fullmatch(pattern, topic)), ""))

    def _first(self, topic: str) -> Any:
        if topic not in self._firsts:
            self._firsts[topic] = next(self.messages(topic), None)
        return self._firsts[topic]


def _within_camera(topic: str, depth: Stream) -> str:
    """Without the camera's own name, which may well be depth_camera or rgbd."""
    names = depth.topic.split("/")
    last = max((index for index, name in enumerate(names) if _DEPTH_NAME.search(name)), default=0)
    return topic.removeprefix("/".join(names[:last]) + "/")


def _named_color(topics: list[str], depth: Stream) -> list[str]:
    names = {topic: _within_camera(topic, depth) for topic in topics if topic != depth.topic}
    return [topic for topic, name in names.items() if _COLOR_NAME.search(name) and "depth" not in name.lower()]


def _nearest_in_name(topics: list[str], depth: Stream) -> list[str]:
    """Those of the same camera, which is the one whose name begins most like the depth's."""
    shared = {topic: _shared_names(topic, depth.topic) for topic in topics}
    return [topic for topic in topics if shared[topic] == max(shared.values())]


def _shared_names(first: str, second: str) -> int:
    same = (one == other for one, other in zip(first.split("/"), second.split("/"), strict=False))
    return sum(takewhile(bool, same))


def _preferring(topics: list[str], *wishes: Callable[[str], object]) -> list[str]:
    """Each wish narrows the list in turn, unless no topic meets it."""
    for wish in wishes:
        topics = [topic for topic in topics if wish(topic)] or topics
    return topics
