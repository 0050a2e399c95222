"""The `Grasp` message, with its path and its load."""

from collections.abc import Sequence

import numpy as np

from graspd.geometry import as_numbers
from graspd.rpc.wire.values import decode_pose, encode_pose
from graspd.v1 import types_pb2 as pb
from graspd.values.boxes import Box
from graspd.values.effectors import SHIPPED, Effector
from graspd.values.plan import FrameName, Grasp


def encode_grasp(grasp: Grasp) -> pb.Grasp:
    message = pb.Grasp(
        opening=grasp.opening, score=grasp.score, object_id=grasp.object_id, width=grasp.width, hang=grasp.hang
    )
    message.gripper = grasp.gripper.name
    for field, pose in (
        (message.pose, grasp.pose),
        (message.pregrasp, grasp.pregrasp),
        (message.retreat, grasp.retreat),
    ):
        field.matrix.extend(pose.ravel().tolist())
    if grasp.joints is not None:
        message.joints.positions.extend(grasp.joints.ravel().tolist())
        message.joints.columns, message.joints.closes_at = grasp.joints.shape[1], grasp.closes_at
    if grasp.load:
        write_box(message.load, grasp.load)
    return message


def decode_grasp(message: pb.Grasp, effectors: Sequence[Effector], frame: FrameName = "world") -> Grasp:
    """`effectors` are those that the request had."""
    pose, retreat = (
        as_numbers(each.matrix[:], "grasps", (16,)).reshape(4, 4) for each in (message.pose, message.retreat)
    )
    x, y, z = np.linalg.solve(pose, retreat[:, 3])[:3].tolist()
    path = message.joints
    return Grasp(
        pose=pose,
        opening=message.opening,
        score=message.score,
        object_id=message.object_id,
        width=message.width,
        lift=(x, y, z),
        joints=np.reshape(path.positions[:], (-1, path.columns)) if path.columns else None,
        closes_at=path.closes_at,
        load=read_box(message.load) if message.HasField("load") else None,
        hang=message.hang,
        frame=frame,
        gripper=_named(message.gripper, effectors),
    )


def encode_failure(grasp: Grasp) -> pb.Grasp:
    """As much as `avoid` reads."""
    return pb.Grasp(pose=encode_pose(grasp.pose), gripper=grasp.gripper.name)


def decode_failure(message: pb.Grasp, effectors: Sequence[Effector]) -> Grasp:
    return Grasp(decode_pose(message.pose, "avoid.pose"), 0, 0, 0, gripper=_named(message.gripper, effectors))


def _named(name: str, effectors: Sequence[Effector]) -> Effector:
    return next((each for each in effectors if each.name == name), SHIPPED.get(name, effectors[0]))


def write_box(message: pb.OrientedBox, box: Box) -> None:
    message.pose.matrix.extend(box.pose.ravel().tolist())
    message.size.extend(box.size.tolist())


def read_box(message: pb.OrientedBox) -> Box:
    return Box(np.array(message.pose.matrix[:]).reshape(4, 4), np.array(message.size[:]))
