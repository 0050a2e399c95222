"""A plan as JSON, the same from the command line, the station and the ROS node."""

import json

import numpy as np

from graspd import Container, Plan

_PLAN_FIELDS = ("status", "reason", "partial", "frame", "gripper", "timestamp", "depth_scale", "timings")
_GRASP_FIELDS = ("pose", "opening", "score", "object_id", "width", "pregrasp", "retreat")


def json_of(result: Plan, **more: object) -> str:
    grasps = [{name: np.asarray(getattr(grasp, name)).tolist() for name in _GRASP_FIELDS} for grasp in result.grasps]
    plain = {name: getattr(result, name) for name in _PLAN_FIELDS}
    rejections = {code.name: count for code, count in result.rejections.items()}
    codes = {"reason_code": result.reason_code.name, "rejections": rejections}
    return json.dumps({"grasps": grasps, **plain, **codes, "containers": list(map(_plain, result.containers)), **more})


def _plain(container: Container) -> dict[str, object]:
    return {
        "pose": container.pose.tolist(),
        "size": container.size.tolist(),
        "dividers": [each._asdict() for each in container.dividers],
        "status": container.status,
    }
