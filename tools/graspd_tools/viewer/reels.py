"""Saved frames, in any order. A bad one is a `Still` with a fault, so that the rest can be shown."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Protocol

from graspd.cameras.folder import Folder
from graspd.errors import CameraError, EndOfFrames, InvalidInput
from graspd.protocols import Camera
from graspd.values.frame import Frame
from graspd_tools.viewer.state import Still

KEPT_BYTES = 256 << 20  # Of a recording's latest frames: about 120 at 640×480.


class Reel(Protocol):
    def __len__(self) -> int:
        """It may shrink, once the true end has been read."""

    def read(self, index: int, is_wanted: Callable[[], bool]) -> Still | None:
        """None if there is no such frame, or if it stopped being wanted during a long search."""


class FolderReel:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    def __len__(self) -> int:
        return len(self._folder)

    def read(self, index: int, is_wanted: Callable[[], bool]) -> Still | None:
        return _still_of(lambda: self._folder[index], index, self._folder.name_of(index))


class RecordingReel(AbstractContextManager["RecordingReel"]):
    """A recording reads only forwards. So the latest frames are kept, and an earlier one is reached from the start.

    Args:
        opened: Opens the recording at its start.
    """

    def __init__(
        self, opened: Callable[[], AbstractContextManager[Camera]], path: Path, depth_topic: str | None = None
    ) -> None:
        self._opened, self._name, self._open = opened, path.name, ExitStack()
        self._kept: dict[int, Still] = {}
        with ExitStack() as on_failure:
            on_failure.push(self)
            self._rewind()
            self._count = _count_depth_images(path, depth_topic)
            self._read_next()
            if not self._count:
                raise InvalidInput(f"source: {path} has no frames")
            on_failure.pop_all()

    def __len__(self) -> int:
        return self._count

    def read(self, index: int, is_wanted: Callable[[], bool]) -> Still | None:
        if index < self._next and index not in self._kept:
            self._rewind()
        while self._next <= index < self._count and is_wanted():
            self._read_next()
        return self._kept.get(index)

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def _rewind(self) -> None:
        self._open.close()
        self._kept.clear()
        self._camera, self._next = self._open.enter_context(self._opened()), 0

    def _read_next(self) -> None:
        try:
            still = _still_of(self._camera.read, self._next, self._name)
        except EndOfFrames:  # Images with no pose were passed over.
            self._count = self._next
            return
        self._kept[still.index] = still
        self._next += 1
        while len(self._kept) > 1 and sum(map(_bytes_in, self._kept.values())) > KEPT_BYTES:
            del self._kept[min(self._kept)]


def _still_of(read: Callable[[], Frame], index: int, name: str) -> Still:
    try:
        return Still(index, name, read())
    except (InvalidInput, CameraError) as error:
        return Still(index, name, fault=str(error))


def _bytes_in(still: Still) -> int:
    images = (still.frame.depth, still.frame.color) if still.frame else ()
    return sum(image.nbytes for image in images if image is not None)


def _count_depth_images(path: Path, depth_topic: str | None) -> int:
    """From the recording's index, since decoding a long one takes minutes. This needs the `cameras` extra."""
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_typestore

    from graspd.cameras.ros_topics import Topics

    with AnyReader([path], default_typestore=get_typestore(Stores.LATEST)) as reader:
        topic = Topics(reader).depth(depth_topic).topic
        return sum(each.msgcount for each in reader.connections if each.topic == topic)
