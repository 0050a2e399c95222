"""ROS recordings, written by rosbags."""

import io
import struct
from functools import cache

import numpy as np
from PIL import Image
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from graspd.files.optics import matrix_of
from graspd.geometry import quat_xyzw_of

VIDEO = "theora_image_transport/msg/Packet"


@cache
def _store(ros1):
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.LATEST)
    store.register(get_types_from_msg("std_msgs/Header header\nuint8[] data", VIDEO))
    return store


def encoded(values, form="PNG"):
    Image.fromarray(values).save(file := io.BytesIO(), form)
    return file.getvalue()


def compressed_depth(values):
    return struct.pack("<iff", 0, 0, 0) + encoded(values)


class Bag:
    """Each method adds a message, stamped at `second` in the tf frame `name`."""

    def __init__(self, path):
        self.path, self.ros1, self.messages = path, path.suffix == ".bag", []
        self.store = _store(self.ros1)

    def image(self, topic, values, encoding, name, second=1):
        height, width = values.shape[:2]
        rows = np.pad(values.reshape(height, -1).view(np.uint8), ((0, 0), (0, 8)))  # Padded, as some drivers' are.
        shape = {"height": height, "width": width, "step": rows.shape[1], "is_bigendian": values.dtype.byteorder == ">"}
        self._add(topic, "sensor_msgs/Image", name, second, encoding=encoding, data=rows.ravel(), **shape)

    def compressed(self, topic, data, form, name, second=1):
        self._add(topic, "sensor_msgs/CompressedImage", name, second, format=form, data=np.frombuffer(data, np.uint8))

    def video(self, topic, name):
        self._add(topic, "theora_image_transport/Packet", name, 1, data=np.zeros(9, np.uint8))

    def info(self, folder, intrinsics, size, name, distortion=(0,) * 5):
        matrix = matrix_of(intrinsics)
        lens = {"D": np.array(distortion, float), "K": matrix, "R": np.eye(3), "P": np.pad(matrix, ((0, 0), (0, 1)))}
        fields = {key if self.ros1 else key.lower(): value.ravel() for key, value in lens.items()}
        region = self._new("sensor_msgs/RegionOfInterest", x_offset=0, y_offset=0, height=0, width=0, do_rectify=False)
        fields |= {"height": size[0], "width": size[1], "binning_x": 0, "binning_y": 0, "roi": region}
        self._add(f"{folder}/camera_info", "sensor_msgs/CameraInfo", name, 1, distortion_model="plumb_bob", **fields)

    def tf(self, parent, child, pose, second=None):
        """With no `second`, it is static."""
        link = self._new(
            "geometry_msgs/Transform",
            translation=self._new("geometry_msgs/Vector3", **dict(zip("xyz", pose[:3, 3], strict=True))),
            rotation=self._new("geometry_msgs/Quaternion", **dict(zip("xyzw", quat_xyzw_of(pose), strict=True))),
        )
        header = self._header(parent, second or 1)
        stamped = self._new("geometry_msgs/TransformStamped", header=header, child_frame_id=child, transform=link)
        message = self._new("tf2_msgs/TFMessage", transforms=[stamped])
        self.messages.append(("/tf" if second else "/tf_static", second or 1, message))

    def drop(self, *topics):
        self.messages = [each for each in self.messages if each[0] not in topics]

    def write(self):
        path, serialize = self.path, self.store.serialize_ros1 if self.ros1 else self.store.serialize_cdr
        storage = rosbag2.StoragePlugin.MCAP if path.suffix == ".mcap" else rosbag2.StoragePlugin.SQLITE3
        folder = path.with_suffix("")
        with rosbag1.Writer(path) if self.ros1 else rosbag2.Writer(folder, version=9, storage_plugin=storage) as bag:
            kinds = {topic: message.__msgtype__ for topic, _, message in self.messages}
            links = {topic: bag.add_connection(topic, kind, typestore=self.store) for topic, kind in kinds.items()}
            for topic, second, message in sorted(self.messages, key=lambda each: each[1]):
                bag.write(links[topic], round(second * 10**9), serialize(message, message.__msgtype__))
        return path if self.ros1 else next(folder.glob(f"*{path.suffix}"))

    def _new(self, kind, **fields):
        return self.store.types[kind.replace("/", "/msg/")](**fields)

    def _header(self, name, second):
        stamp = self._new("builtin_interfaces/Time", sec=int(second), nanosec=round(second % 1 * 10**9))
        return self._new("std_msgs/Header", stamp=stamp, frame_id=name, **({"seq": 0} if self.ros1 else {}))

    def _add(self, topic, kind, name, second, **fields):
        self.messages.append((topic, second, self._new(kind, header=self._header(name, second), **fields)))


def write_bag(path, frame, count=3):
    """`frame` once a second. In a ROS 2 bag, tf gives its pose in "base"."""
    bag = Bag(path)
    for stream in ("depth", "color"):
        bag.info(f"/camera/{stream}", frame.intrinsics, frame.depth.shape, "optical")
    if not bag.ros1:
        bag.tf("base", "optical", frame.world_from_camera)
    for second in range(1, count + 1):
        bag.image("/camera/depth/image_raw", np.rint(frame.depth * 1000).astype(">u2"), "16UC1", "optical", second)
        bag.image("/camera/color/image_raw", frame.color[..., ::-1].copy(), "bgr8", "optical", second)
    return bag.write()
