"""A plan in standard messages."""

from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from std_msgs.msg import ColorRGBA, Float64MultiArray, Header, MultiArrayDimension
from visualization_msgs.msg import Marker, MarkerArray

from graspd import Box, Cup, Grasp
from graspd.geometry import Array, pose_from, quat_xyzw_of

LINE_WIDTH, TEXT_HEIGHT = 0.003, 0.015  # Metres.
_BEST, _OTHER = {"r": 0.1, "g": 0.9, "b": 0.2, "a": 1.0}, {"r": 0.3, "g": 0.5, "b": 1.0, "a": 0.5}


def header_of(frame_id: str, seconds: float) -> Any:
    header = Header(frame_id=frame_id)
    header.stamp.sec, header.stamp.nanosec = divmod(round(seconds * 1e9), 10**9)
    return header


def pose_message(pose: Array) -> Any:
    turn = dict(zip("xyzw", quat_xyzw_of(pose).tolist(), strict=True))
    return Pose(position=_point(pose[:3, 3]), orientation=Quaternion(**turn))


def pose_in(message: Any) -> Array:
    place, turn = message.position, message.orientation
    return pose_from((place.x, place.y, place.z), (turn.x, turn.y, turn.z, turn.w), "pose")


def path_message(grasps: Sequence[Grasp]) -> Any:
    """The best grasp's joints. It is no trajectory, which a controller would run without closing the gripper."""
    message = Float64MultiArray()
    if grasps and (joints := grasps[0].joints) is not None:
        message.data = joints.ravel().tolist()
        message.layout.dim = [
            MultiArrayDimension(label="rows", size=len(joints), stride=joints.size),
            MultiArrayDimension(label="joints", size=joints.shape[1], stride=joints.shape[1]),
        ]
    return message


def markers_of(grasps: Sequence[Grasp], header: Any) -> Any:
    """They replace the last plan's: a hand or a cup for each grasp, and the best one's score, tool and load."""
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    markers += [_hand(grasp, rank, header) for rank, grasp in enumerate(grasps)]
    markers += [_label(grasp, header) for grasp in grasps[:1]]
    markers += [_load(grasp.load.moved(grasp.pose), header) for grasp in grasps[:1] if grasp.load]
    return MarkerArray(markers=markers)


def _hand(grasp: Grasp, rank: int, header: Any) -> Any:
    return Marker(
        header=header,
        ns="others" if rank else "best",
        id=rank,
        type=Marker.LINE_LIST,
        pose=pose_message(grasp.pose),
        scale=Vector3(x=LINE_WIDTH),
        color=ColorRGBA(**(_OTHER if rank else _BEST)),
        points=[_point(end) for end in grasp.gripper.solid.sketch(grasp.opening).reshape(-1, 3)],
    )


def _load(box: Box, header: Any) -> Any:
    return Marker(
        header=header,
        ns="load",
        type=Marker.CUBE,
        pose=pose_message(box.pose),
        scale=Vector3(**dict(zip("xyz", box.size.tolist(), strict=True))),
        color=ColorRGBA(**_BEST | {"a": 0.25}),
    )


def _label(grasp: Grasp, header: Any) -> Any:
    setting = grasp.gripper.name if isinstance(grasp.gripper, Cup) else f"opening {1000 * grasp.opening:.0f} mm"
    return Marker(
        header=header,
        ns="label",
        type=Marker.TEXT_VIEW_FACING,
        pose=pose_message(grasp.pregrasp),
        scale=Vector3(z=TEXT_HEIGHT),
        color=ColorRGBA(**_BEST),
        text=f"score {grasp.score:.2f}\n{setting}",
    )


def _point(values: Array) -> Any:
    return Point(**dict(zip("xyz", values.tolist(), strict=True)))
