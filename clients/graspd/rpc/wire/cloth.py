"""The messages of embedding.proto."""

import numpy as np
from numpy.typing import ArrayLike

from graspd.capture import SPACING, Capture
from graspd.errors import InvalidInput
from graspd.geometry import Array, as_number
from graspd.rpc.wire import values
from graspd.rpc.wire.grasps import decode_grasp, encode_grasp
from graspd.v1 import embedding_pb2 as pb
from graspd.values.cloth import DIMENSIONS, MAX_SKETCH, Located, Sketch, checked_cloud, checked_rows
from graspd.values.frame import MAX_VIEWS
from graspd.values.grippers import Gripper


def encode_rows(rows: Array) -> bytes:
    return rows.astype("<f4", copy=False).tobytes()


def decode_rows(data: bytes, columns: int, name: str) -> Array:
    if len(data) % (4 * columns):
        raise InvalidInput(f"{name}: {len(data)} bytes is not a whole number of rows of {columns} float32")
    return np.frombuffer(data, "<f4").reshape(-1, columns).copy()


def encode_cloud(cloud: ArrayLike | Capture, table_height: float, name: str) -> pb.Cloud:
    message = pb.Cloud(table_height=as_number(table_height, "table_height"))
    if not isinstance(cloud, Capture):
        message.points = encode_rows(checked_cloud(cloud, table_height, name))
        return message
    for frame in cloud.frames:
        values.write_view(message.capture.views.add(), frame)
    message.capture.masks.extend(values.encode_image(mask, "u1") for mask in cloud.masks)
    message.capture.spacing = cloud.spacing
    if cloud.box is not None:
        message.capture.box.CopyFrom(values.encode_box(cloud.box))
    return message


def decode_cloud(message: pb.Cloud, name: str) -> Array:
    """In the caller's frame."""
    if not message.HasField("capture"):
        return checked_cloud(decode_rows(message.points, 3, name), message.table_height, name)
    capture = message.capture
    made = Capture(
        values.decode_views(capture.views),
        values.decode_box(capture.box) if capture.HasField("box") else None,
        [values.decode_image(mask, "masks", "u1") for mask in capture.masks[: MAX_VIEWS + 1]],
        capture.spacing if capture.HasField("spacing") else SPACING,
    )
    return checked_cloud(made.points(), message.table_height, name)


def encode_sketch(sketch: Sketch) -> pb.Sketch:
    return pb.Sketch(points=encode_rows(sketch.points), descriptors=encode_rows(sketch.descriptors))


def decode_sketch(message: pb.Sketch) -> Sketch:
    points, descriptors = (
        checked_rows(decode_rows(data, columns, "previous"), "previous", columns, 1, MAX_SKETCH)
        for data, columns in ((message.points, 3), (message.descriptors, DIMENSIONS))
    )
    if len(points) != len(descriptors) or max(np.abs(points).max(), np.abs(descriptors).max()) > 1e4:
        raise InvalidInput("previous: expected the sketch of an earlier answer, unchanged")
    return Sketch(points, descriptors)


def encode_located(located: Located) -> pb.LocateResponse:
    marks = [
        pb.FoundMark(point=point, confidence=confidence, pinch=encode_grasp(pinch) if pinch else None)
        for point, confidence, pinch in zip(
            located.points.tolist(), located.confidence.tolist(), located.pinches, strict=True
        )
    ]
    return pb.LocateResponse(marks=marks, sketch=encode_sketch(located.sketch))


def decode_located(response: pb.LocateResponse, gripper: Gripper) -> Located:
    return Located(
        np.array([mark.point for mark in response.marks]),
        np.array([mark.confidence for mark in response.marks]),
        [decode_grasp(mark.pinch, [gripper]) if mark.HasField("pinch") else None for mark in response.marks],
        decode_sketch(response.sketch),
    )
