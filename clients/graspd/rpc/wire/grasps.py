"""The `Grasp` message, with its path and its load."""

from typing import Any

import numpy as np

from graspd.geometry import as_numbers
from graspd.v1 import types_pb2 as pb
from graspd.values.boxes import Box
from graspd.values.plan import Grasp


def encode_grasp(grasp: Grasp) -> pb.Grasp:
    message = pb.Grasp(
        opening=grasp.opening, score=grasp.score, object_id=grasp.object_id, width=grasp.width, hang=grasp.hang
    )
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


def decode_grasp(message: pb.Grasp, **context: Any) -> Grasp:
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
        **context,
    )


def write_box(message: pb.OrientedBox, box: Box) -> None:
    message.pose.matrix.extend(box.pose.ravel().tolist())
    message.size.extend(box.size.tolist())


def read_box(message: pb.OrientedBox) -> Box:
    return Box(np.array(message.pose.matrix[:]).reshape(4, 4), np.array(message.size[:]))
