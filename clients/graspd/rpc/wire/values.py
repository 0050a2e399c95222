"""The messages of types.proto."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array, as_pose
from graspd.v1 import types_pb2 as pb
from graspd.values.frame import DEPTH_STEPS_PER_METRE, DepthSteps, Frame, Intrinsics, as_views, check_views

_METRES_PER_STEP = 1 / DEPTH_STEPS_PER_METRE
_DEPTH_TYPES = {pb.DEPTH_ENCODING_UINT16: "<u2", pb.DEPTH_ENCODING_FLOAT32: "<f4"}


def encode_pose(pose: Array) -> pb.Pose:
    return pb.Pose(matrix=pose.ravel().tolist())


def decode_pose(message: pb.Pose, field: str) -> Array:
    if len(message.matrix) != 16:
        raise InvalidInput(f"{field}: expected 16 values, got {len(message.matrix)}")
    return as_pose(np.reshape(message.matrix[:], (4, 4)), field)


def encode_intrinsics(intrinsics: Intrinsics) -> pb.Intrinsics:
    return pb.Intrinsics(**vars(intrinsics))


def decode_intrinsics(message: pb.Intrinsics) -> Intrinsics:
    return Intrinsics(message.fx, message.fy, message.cx, message.cy, message.width or None, message.height or None)


def encode_image(image: Array, dtype: str) -> pb.Image:
    return pb.Image(width=image.shape[1], height=image.shape[0], data=image.astype(dtype, copy=False).tobytes())


def decode_image(message: pb.Image | pb.DepthImage, field: str, dtype: str, channels: tuple[int, ...] = ()) -> Array:
    """A read-only array over the message's bytes."""
    data, shape = message.data, (message.height, message.width, *channels)
    expected = message.height * message.width * np.dtype((dtype, channels)).itemsize
    if len(data) != expected or not expected:
        raise InvalidInput(
            f"{field}.data: {message.width}×{message.height} pixels need {expected} bytes, got {len(data)}"
        )
    return np.ndarray(shape, dtype, data)


def encode_labels(labels: Array) -> pb.Image:
    return encode_image(labels, "<i4")


def decode_labels(message: pb.Image) -> Array:
    return decode_image(message, "labels", "<i4")


def decode_depth(message: pb.DepthImage) -> Array:
    """Float32 metres."""
    if message.encoding not in _DEPTH_TYPES:
        raise InvalidInput("depth.encoding: expected DEPTH_ENCODING_UINT16 or DEPTH_ENCODING_FLOAT32")
    if not 1e-6 <= message.metres_per_unit <= 1:
        raise InvalidInput(f"depth.metres_per_unit: expected 1e-6 to 1, got {message.metres_per_unit:g}")
    values = decode_image(message, "depth", _DEPTH_TYPES[message.encoding])
    with np.errstate(invalid="ignore"):
        return np.multiply(values, message.metres_per_unit, dtype=np.float32)


def write_view(view: pb.View, frame: Frame) -> None:
    """Fill `view` in place: building it apart would copy the images once more."""
    steps = frame.depth * np.float32(DEPTH_STEPS_PER_METRE) + np.float32(0.5)
    # 6.5535 m is beyond the range that the pipeline reads, so anything further can be sent as that.
    np.minimum(steps, 65535, out=steps)
    view.depth.height, view.depth.width = frame.depth.shape
    view.depth.encoding, view.depth.metres_per_unit = pb.DEPTH_ENCODING_UINT16, _METRES_PER_STEP
    view.depth.data = steps.astype("<u2").tobytes()
    view.intrinsics.CopyFrom(encode_intrinsics(frame.intrinsics))
    if frame.color is not None:
        view.color.height, view.color.width = frame.depth.shape
        view.color.data = frame.color.tobytes()
    if frame.world_from_camera is not None:
        view.world_from_camera.CopyFrom(encode_pose(frame.world_from_camera))
    if frame.timestamp is not None:
        view.timestamp = frame.timestamp
    if frame.table_height is not None:
        view.table_height = frame.table_height
    view.unit_assumed = bool(frame.unit_assumed)


def decode_views(views: Sequence[pb.View]) -> list[Frame]:
    check_views([(view.depth.height, view.depth.width) for view in views])
    return as_views([_decode_view(view) for view in views])


def decode_only_view(views: Sequence[pb.View]) -> Frame:
    if len(views) != 1:
        raise InvalidInput(f"views: expected exactly one, got {len(views)}")
    return decode_views(views)[0]


def _decode_view(view: pb.View) -> Frame:
    in_steps = view.depth.encoding == pb.DEPTH_ENCODING_UINT16 and view.depth.metres_per_unit == _METRES_PER_STEP
    return Frame(
        depth=decode_image(view.depth, "depth", "<u2").view(DepthSteps) if in_steps else decode_depth(view.depth),
        intrinsics=decode_intrinsics(view.intrinsics),
        color=decode_image(view.color, "color", "u1", (3,)) if view.HasField("color") else None,
        world_from_camera=decode_pose(view.world_from_camera, "world_from_camera")
        if view.HasField("world_from_camera")
        else None,
        timestamp=view.timestamp if view.HasField("timestamp") else None,
        table_height=view.table_height if view.HasField("table_height") else None,
        unit_assumed=view.unit_assumed,
    )


def encode_clouds(clouds: Mapping[int, Array], doubts: Mapping[int, Array] | None = None) -> list[pb.ObjectCloud]:
    packed = {label: values.astype("<f4").tobytes() for label, values in (doubts or {}).items()}
    return [
        pb.ObjectCloud(object_id=label, points=cloud.astype("<f4").tobytes(), doubts=packed.get(label, b""))
        for label, cloud in clouds.items()
    ]


def decode_doubts(messages: Iterable[pb.ObjectCloud]) -> dict[int, Array]:
    """Of the clouds that have them."""
    doubts = {}
    for message in messages:
        if packed := message.doubts:
            if 3 * len(packed) != len(message.points) or len(packed) % 4:
                raise InvalidInput("clouds.doubts: expected one float32 for each point")
            doubts[message.object_id] = np.frombuffer(packed, "<f4").copy()
    return doubts


def decode_clouds(messages: Iterable[pb.ObjectCloud]) -> dict[int, Array]:
    clouds = {}
    for message in messages:
        if len(message.points) % 12:
            raise InvalidInput(f"clouds.points: {len(message.points)} bytes is not a whole number of points")
        clouds[message.object_id] = np.frombuffer(message.points, "<f4").reshape(-1, 3).copy()
    return clouds


def encode_box(corners: Array | Sequence[Sequence[float]]) -> pb.Box:
    return pb.Box(low=corners[0], high=corners[1])


def decode_box(message: pb.Box) -> Any:
    """Unchecked: what takes the corners names them in its errors."""
    return message.low[:4], message.high[:4]
