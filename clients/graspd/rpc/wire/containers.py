"""The `Container` message and the `Status` enum."""

import numpy as np

from graspd.rpc.wire.values import decode_pose, encode_pose
from graspd.v1 import types_pb2 as pb
from graspd.values.containers import MAX_DIVIDERS, Container, Divider, Status

_NUMBERS: dict[Status, pb.Status.ValueType] = {
    "grasps": pb.STATUS_GRASPS,
    "empty": pb.STATUS_EMPTY,
    "unsure": pb.STATUS_UNSURE,
    "no_target": pb.STATUS_NO_TARGET,
    "blocked": pb.STATUS_BLOCKED,
}
_NAMES = {number: name for name, number in _NUMBERS.items()}


def encode_status(status: Status) -> pb.Status.ValueType:
    return _NUMBERS[status]


def decode_status(number: pb.Status.ValueType, otherwise: Status) -> Status:
    """An older server sends none, and a newer one may know more."""
    return _NAMES.get(number, otherwise)


def encode_container(container: Container) -> pb.Container:
    return pb.Container(
        pose=encode_pose(container.pose),
        size=container.size.tolist(),
        dividers=[pb.Divider(**each._asdict()) for each in container.dividers],
        status=encode_status(container.status),
    )


def decode_container(message: pb.Container) -> Container:
    # Lists are cut one past their limit, which is enough for the check to refuse them.
    return Container(
        pose=decode_pose(message.pose, "container.pose"),
        size=np.array(message.size[:4]),
        dividers=tuple(Divider(each.axis, each.offset, each.height) for each in message.dividers[: MAX_DIVIDERS + 1]),
        status=decode_status(message.status, otherwise="unsure"),
    )
