"""A plan as JSON, the same from the command line, the station and the ROS node."""

import json

import numpy as np

from graspd import Box, Container, Grasp, Plan

_PLAN_FIELDS = ("status", "reason", "partial", "frame", "gripper", "timestamp", "depth_scale", "timings")
_GRASP_FIELDS = ("pose", "opening", "score", "object_id", "width", "pregrasp", "retreat", "hang")


def json_of(result: Plan, **more: object) -> str:
    grasps = list(map(_plain_grasp, result.grasps))
    plain = {name: getattr(result, name) for name in _PLAN_FIELDS}
    rejections = {code.name: count for code, count in result.rejections.items()}
    codes = {"reason_code": result.reason_code.name, "rejections": rejections}
    objects = {identity: _plain_box(box) for identity, box in result.objects.items()}
    things = {"containers": list(map(_plain, result.containers)), "objects": objects}
    return json.dumps({"grasps": grasps, **plain, **codes, **things, **more})


def _plain_grasp(grasp: Grasp) -> dict[str, object]:
    plain = {name: np.asarray(getattr(grasp, name)).tolist() for name in _GRASP_FIELDS}
    path = {} if grasp.joints is None else {"joints": grasp.joints.tolist(), "closes_at": grasp.closes_at}
    return plain | {"gripper": grasp.gripper.name, "load": grasp.load and _plain_box(grasp.load)} | path


def _plain_box(box: Box | Container) -> dict[str, object]:
    return {"pose": box.pose.tolist(), "size": box.size.tolist()}


def _plain(container: Container) -> dict[str, object]:
    return {
        **_plain_box(container),
        "dividers": [each._asdict() for each in container.dividers],
        "status": container.status,
    }
