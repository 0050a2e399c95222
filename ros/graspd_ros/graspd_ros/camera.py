"""Any driver's topics, as a graspd `Camera`."""

import time
from collections import deque
from collections.abc import Callable
from functools import partial
from threading import Condition
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from graspd import CameraError, Frame, InvalidInput
from graspd.cameras.losses import Losses
from graspd.cameras.ros_frames import MAX_COLOR_LAG, FrameMaker
from graspd.cameras.ros_info import Stream, stream_of
from graspd.cameras.ros_transforms import NoPose, Transforms, seconds_of

TIMEOUT = 3.0  # Seconds: under the station's own patience, so that the answer says what is missing.
IMAGES_KEPT = 8  # Colour can run this many frames ahead of a depth that takes time to compute.
TF_SECONDS, MAX_TF_LAG = 10.0, 1.0  # Of tf that is kept; and by which it may come after the image.
COLOR_TRIES = 3
_IMAGE_QUEUE, _TF_QUEUE = 2, 100
_SEARCH_PERIOD = 0.1  # Seconds between looks for a topic's publisher.


class TopicCamera:
    """Messages are decoded only when a frame is read. An executor must be spinning on another thread.

    Args:
        world_frame: The tf frame to give poses in. With None, tf is not read and frames have no pose.
    """

    def __init__(
        self, node: Any, depth_topic: str, color_topic: str, world_frame: str | None, depth_scale: float | None
    ) -> None:
        self._node, self._world, self._scale = node, world_frame, depth_scale
        self._changed, self._group = Condition(), MutuallyExclusiveCallbackGroup()
        self._tree, self._losses = Transforms(TF_SECONDS), Losses()
        self._depth = self._follow(depth_topic)
        self._color = self._follow(color_topic) if color_topic else None
        if world_frame:
            self._follow_tf()

    def read(self) -> Frame:
        """Of the next depth image to arrive."""
        end, asked = time.monotonic() + TIMEOUT, self._simulated_time()
        with self._changed:
            while True:
                try:
                    return self._frame_of(*self._next_images(asked, end), end)
                except NoPose as error:  # The image may be from before tf began, and the next one not.
                    if time.monotonic() + MAX_TF_LAG > end:
                        raise CameraError(f"{error}; are tf and the images on one clock?") from None

    def _frame_of(self, depth: Any, color: Any, end: float) -> Frame:
        depth_stream = self._stream(self._depth, depth, end)
        color_stream = self._stream(self._color, color, end) if self._color else None
        self._check_joined(depth_stream, color_stream, end)
        maker = FrameMaker(depth_stream, color_stream, self._tree, self._world, self._scale, self._losses)
        due = time.monotonic() + MAX_TF_LAG
        while True:
            try:
                return maker.frame_of(depth, color)
            except NoPose:
                if time.monotonic() > due:
                    raise
                self._changed.wait(due - time.monotonic())

    def _simulated_time(self) -> float:
        """The station compares stamps with the time of day, and knows nothing of /clock."""
        clock = self._node.get_clock()
        return float(clock.now().nanoseconds / 1e9) if clock.ros_time_is_active else 0

    def _next_images(self, since: float, end: float) -> tuple[Any, Any]:
        """A depth whose colour was lost on the way is passed over, unless that keeps happening."""
        for _ in range(COLOR_TRIES):
            self._depth.images.clear()
            self._wait(lambda: self._depth.since(since), end, f"no new image on {self._depth.topic}")
            depth = self._depth.since(since)
            seconds = seconds_of(depth.header)
            color = self._color_at(self._color, seconds, end) if self._color else None
            if color is None or abs(seconds_of(color.header) - seconds) < MAX_COLOR_LAG:
                break
        return depth, color

    def _color_at(self, color: _Topic, seconds: float, end: float) -> Any:
        self._changed.wait_for(lambda: color.since(seconds), MAX_COLOR_LAG)
        self._wait(lambda: color.images, end, f"no image on {color.topic}")
        return min(color.images, key=lambda image: abs(seconds_of(image.header) - seconds))

    def _stream(self, topic: _Topic, image: Any, end: float) -> Stream:
        self._wait(lambda: topic.infos, end, f"no CameraInfo on {topic.info_topic}")
        return stream_of(topic.topic, image, topic.infos[-1])

    def _check_joined(self, depth: Stream, color: Stream | None, end: float) -> None:
        if color and color.frame != depth.frame and not self._world:
            raise CameraError(f"camera: with a camera file, depth must be aligned to {color.frame}, not {depth.frame}")
        for name in filter(None, (color.frame if color else None, self._world)):
            if not self._changed.wait_for(partial(self._tree.connects, name, depth.frame), end - time.monotonic()):
                known = ", ".join(self._tree.names[:40]) or "no frames"
                raise CameraError(f"tf: it does not join {name} to {depth.frame}; it has {known}")

    def _wait(self, condition: Callable[[], object], end: float, lack: str) -> None:
        if not self._changed.wait_for(condition, end - time.monotonic()):
            raise CameraError(f"camera: {lack} within {TIMEOUT:g} s")

    def _follow(self, name: str) -> _Topic:
        try:
            topic = _Topic(self._node.resolve_topic_name(name))
        except RuntimeError, ValueError:
            raise InvalidInput(f"topic: {name!r:.80} is no valid name of one") from None
        self._subscribe_as_published(topic.kind, topic.topic, topic.images.append)
        self._subscribe_as_published(CameraInfo, topic.info_topic, topic.infos.append)
        return topic

    def _subscribe_as_published(self, kind: type, topic: str, keep: Callable[[Any], None]) -> None:
        """Best effort loses large images, and a reliable subscriber does not hear a best-effort driver at all."""

        def try_now() -> None:
            if offered := [each.qos_profile for each in self._node.get_publishers_info_by_topic(topic)]:
                timer.cancel()
                qos = QoSProfile(depth=_IMAGE_QUEUE)
                if any(each.reliability != ReliabilityPolicy.RELIABLE for each in offered):
                    qos.reliability = ReliabilityPolicy.BEST_EFFORT
                self._subscribe(kind, topic, keep, qos)

        timer = self._node.create_timer(_SEARCH_PERIOD, try_now, self._group)

    def _follow_tf(self) -> None:
        from tf2_msgs.msg import TFMessage  # A node with a camera file does without it.

        latched = QoSProfile(depth=_TF_QUEUE, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._subscribe(TFMessage, "/tf", lambda message: self._tree.add(message, static=False), _TF_QUEUE)
        self._subscribe(TFMessage, "/tf_static", lambda message: self._tree.add(message, static=True), latched)

    def _subscribe(self, kind: type, topic: str, keep: Callable[[Any], None], qos: object) -> None:
        def receive(message: Any) -> None:
            with self._changed:
                keep(message)
                self._changed.notify_all()

        self._node.create_subscription(kind, topic, receive, qos, callback_group=self._group)


class _Topic:
    """The newest images of one camera, and the CameraInfo beside them."""

    def __init__(self, topic: str) -> None:
        is_compressed = topic.endswith(("/compressed", "/compressedDepth"))
        self.topic, self.kind = topic, CompressedImage if is_compressed else Image
        self.info_topic = topic.rsplit("/", 2 if is_compressed else 1)[0] + "/camera_info"
        self.images, self.infos = deque[Any](maxlen=IMAGES_KEPT), deque[Any](maxlen=1)

    def since(self, seconds: float) -> Any:
        """The newest image, if it is stamped then or later."""
        return self.images[-1] if self.images and seconds_of(self.images[-1].header) >= seconds else None
