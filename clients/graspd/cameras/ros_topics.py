"""Which of a recording's topics are the camera's, and what its other messages say about them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np

from graspd.cameras.ros_transforms import values_of
from graspd.errors import InvalidInput
from graspd.files.calibration import interpret
from graspd.files.optics import Lens
from graspd.files.settings import plain, words_of
from graspd.geometry import Array, as_pose, make_pose, pose_from

_IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_REALSENSE = re.compile(r"(/device_\d+/sensor_\d+)(/\w+)/image/data.*")


@dataclass(frozen=True)
class Stream:
    topic: str
    lens: Lens
    metres_per_unit: float | None = None
    """Only a RealSense's own recording has this and the next."""
    stream_from_device: Array | None = None


class Topics:
    def __init__(self, reader: Any) -> None:
        self._reader = reader
        self._types = {each.topic: each.msgtype for each in reader.connections if each.msgcount}
        self._images = sorted(topic for topic, kind in self._types.items() if kind in _IMAGE_TYPES)

    def messages(self, topic: str) -> Iterator[Any]:
        connections = [each for each in self._reader.connections if each.topic == topic]
        for connection, _, data in self._reader.messages(connections) if connections else ():
            yield self._reader.deserialize(data, connection.msgtype)

    def depth(self, wanted: str | None) -> Stream:
        found = [topic for topic in self._images if topic == wanted or (not wanted and "depth" in topic.lower())]
        found = _preferring(_preferring(found, "aligned|registered"), "^(?!.*/compressed)")
        if len(found) != 1:
            raise InvalidInput(
                f"depth_topic: {len(found) or 'no'} topics fit; name one of these: {', '.join(self._images) or 'none'}"
            )
        if (stream := self._stream(found[0])) is None:
            raise InvalidInput(f"camera: the recording has no camera_info beside {found[0]}")
        return stream

    def color(self, depth: Stream) -> Stream | None:
        """That of the same camera, which is the one whose name begins most like the depth's."""
        found = [topic for topic in self._images if re.search("color|rgb", topic, re.I)]
        found = [topic for topic in found if "depth" not in topic.lower()]
        shared = {topic: _shared_names(topic, depth.topic) for topic in found}
        own = [topic for topic in found if shared[topic] == max(shared.values())]
        found = _preferring(_preferring(own, "rect"), "^(?!.*/compressed)")
        return self._stream(found[0]) if len(found) == 1 else None

    def _stream(self, topic: str) -> Stream | None:
        if own := _REALSENSE.fullmatch(topic):
            return self._realsense_stream(topic, own[1], own[1] + own[2])
        parent = re.sub(r"/compressed\w*$", "", topic).rpartition("/")[0]
        if (info := self._first(f"{re.escape(parent)}/camera_info")) is None:
            return None
        # Drivers that align depth publish it as raw, with the colour camera's distortion.
        return Stream(topic, _lens(info, rectified="rect" in topic.removeprefix(parent)))

    def _realsense_stream(self, topic: str, sensor: str, stream: str) -> Stream | None:
        info, place = self._first(f"{stream}/(info/)?camera_info"), self._first(f"{stream}/tf/.*")
        units = self._first(f"{sensor}/option/Depth.Units/value")
        if info is None:
            return None
        if units is None and "Depth" in stream:
            raise InvalidInput("depth: this RealSense recording does not give its Depth Units")
        return Stream(topic, _lens(info, rectified=False), units and float(units.data), place and _pose(place))

    def _first(self, pattern: str) -> Any:
        topic = next((topic for topic in self._types if re.fullmatch(pattern, topic)), "")
        return next(self.messages(topic), None)


def _shared_names(first: str, second: str) -> int:
    same = (one == other for one, other in zip(first.split("/"), second.split("/"), strict=False))
    return sum(takewhile(bool, same))


def _preferring(topics: list[str], pattern: str) -> list[str]:
    return [topic for topic in topics if re.search(pattern, topic)] or topics


def _pairs(text: str) -> dict[str, str]:
    """RealSense's .db3 files hold their metadata as text."""
    return {plain(key): value for key, _, value in (pair.partition("=") for pair in text.split(";"))}


def _lens(info: Any, rectified: bool) -> Lens:
    if hasattr(info, "data"):
        settings: dict[str, Any] = _pairs(info.data)
    else:
        settings = {plain(key): np.asarray(value).tolist() for key, value in vars(info).items()}
        settings["roi"] = {plain(key): value for key, value in vars(info.roi).items()}
    if (lens := interpret(settings, rectified).lens) is None:
        raise InvalidInput("camera: the recording's camera_info has no intrinsics")
    return lens


def _pose(message: Any) -> Array:
    if not hasattr(message, "data"):
        values = values_of(message)
        return pose_from(values[:3], values[3:], "tf")
    rotation, translation = (
        np.array(words_of(_pairs(message.data)[key]), float) for key in ("rotation", "translation")
    )
    return as_pose(make_pose(rotation.reshape(3, 3).T, translation), "tf")
