"""The goal service's call."""

import numpy as np
from numpy.typing import ArrayLike

from graspd.errors import InvalidInput
from graspd.geometry import Array, as_pose
from graspd.rpc.connection import Call, Connection
from graspd.rpc.wire import values
from graspd.v1 import goal_pb2 as pb
from graspd.v1.types_pb2 import Image
from graspd.values.actions import parse_action
from graspd.values.frame import check_size


def goal(
    connection: Connection, first: Array, current: Array, pose: ArrayLike, action: str, *, timeout: float | None = None
) -> Call[Array]:
    """The TCP's 4×4 pose at the end of `action`, from the attempt's first RGB image, the current one, and its pose."""
    request = pb.PredictGoalRequest(
        first=_encode_color(first, "first"),
        current=_encode_color(current, "current"),
        pose=values.encode_pose(as_pose(pose, "pose")),
        action=parse_action(action).name,
    )
    return connection.prepare(
        "graspd.v1.GoalService/PredictGoal",
        request,
        lambda data: values.decode_pose(pb.PredictGoalResponse.FromString(data).pose, "goal"),
        timeout,
    )


def _encode_color(color: Array, name: str) -> Image:
    image = np.asarray(color)
    if image.shape[2:] != (3,) or image.dtype != np.uint8:
        raise InvalidInput(f"{name}: expected H×W×3 uint8 RGB, got {image.dtype} of shape {image.shape}")
    check_size(image.shape[:2], name)
    return values.encode_image(image, "u1")
