"""A grasp in the forms that arms and other tools take. Those for an arm refuse a grasp in the camera's frame."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from graspd.errors import InvalidInput
from graspd.geometry import Array, about_z, as_number, as_numbers, invert, make_pose, quat_xyzw_of, unit
from graspd.values.grippers import FRANKA_HAND, Gripper
from graspd.values.plan import APPROACH_DISTANCE, HALF_TURN, Grasp

Link = Literal["tcp", "flange"]
Moment = Literal["pregrasp", "pose", "retreat"]
LETTING_GO = 0.007  # Metres over a surface, so that an error in the load's shape does not press it in.
FINGER_SECONDS = 1
GRIP_FORCE = 20.0  # Newtons a finger, which is what scores assume.


def tcp_pose(grasp: Grasp, at: Moment = "pose") -> Array:
    """`world_from_tcp`."""
    if grasp.frame != "world":
        raise InvalidInput("grasp: it is in the camera's frame, where no arm can go; give the frame world_from_camera")
    if at not in ("pregrasp", "pose", "retreat"):
        raise InvalidInput(f"at: no moment {at!r:.40}; known: pregrasp, pose, retreat")
    return np.array(getattr(grasp, at))


def flange_pose(grasp: Grasp, at: Moment = "pose") -> Array:
    """`world_from_flange`."""
    pose: Array = tcp_pose(grasp, at) @ invert(grasp.gripper.flange_from_tcp())
    return pose


def place_pose(grasp: Grasp, surface: ArrayLike, yaw: float = 0) -> Array:
    """`world_from_tcp` at which to let go, so that the load stands as it stood, just over a level surface.

    Args:
        surface: The world x, y and z of the spot on it that the load's middle goes over.
        yaw: Radians to turn it by, about the vertical.
    """
    pose, spot = tcp_pose(grasp), as_numbers(surface, "surface", (3,))
    if grasp.load is None:
        raise InvalidInput("grasp: it has no load; expected one of a plan's grasps")
    rotation = about_z(as_number(yaw, "yaw")) @ pose[:3, :3]
    x, y, _ = rotation @ grasp.load.pose[:3, 3]
    return make_pose(rotation, spot + np.array([-x, -y, grasp.hang + LETTING_GO]))


def position_and_quaternion(grasp: Grasp, link: Link, at: Moment = "pose") -> tuple[Array, Array]:
    """x, y, z in the world, and an x, y, z, w quaternion."""
    if link not in ("tcp", "flange"):
        raise InvalidInput(f"link: no link {link!r:.40}; known: tcp, flange")
    pose = (tcp_pose if link == "tcp" else flange_pose)(grasp, at)
    return pose[:3, 3], quat_xyzw_of(pose)


def twin(grasp: Grasp) -> Grasp:
    """The same grasp, turned half round about its approach. It has no joints, as no arm was checked for it."""
    if not grasp.gripper.is_symmetric:
        raise InvalidInput(f"gripper: {grasp.gripper.name} has a box on one side, so its twin was not checked for room")
    x, y, z = grasp.lift
    load = grasp.load and grasp.load.moved(HALF_TURN)
    return replace(grasp, pose=grasp.pose @ HALF_TURN, lift=(-x, -y, z), load=load, joints=None, closes_at=0)


def graspnet_row(grasp: Grasp) -> Array:
    """Score, width, height, depth, rotation (9), translation (3) and object id, in the grasp's own `frame`."""
    (x, y, z), gripper = grasp.pose[:3, :3].T, _fingers_of(grasp, "a GraspNet row")
    sizes = grasp.opening, gripper.finger_width, gripper.solid.tip_at(grasp.width)
    return np.array([grasp.score, *sizes, *np.column_stack([z, y, -x]).ravel(), *grasp.pose[:3, 3], grasp.object_id])


def moveit_grasp(
    grasp: Grasp,
    frame_id: str,
    joints: Callable[[float], Mapping[str, float]] | None = None,
    link: Link = "flange",
    *,
    arm_id: str | None = None,
    effort: float = GRIP_FORCE,
) -> dict[str, Any]:
    """The fields of a ROS 2 moveit_msgs/Grasp, as `rosidl_runtime_py.set_message_fields` takes them.

    Args:
        frame_id: The name of the world frame.
        joints: The finger joints' positions for an opening. Franka's are known.
        link: What the end effector's parent link is in your SRDF.
        arm_id: What a Franka's joints are named for, such as "fr3". The default is "panda".
        effort: For each joint as it grips, in your driver's unit: newtons on a Franka.
    """
    is_franka = _fingers_of(grasp, "a moveit_msgs/Grasp").name == FRANKA_HAND.name or arm_id is not None
    if joints is None and not is_franka:
        raise InvalidInput(f"joints: give a function from an opening to the joint positions of {grasp.gripper.name}")
    if not as_number(effort, "effort") > 0:
        raise InvalidInput(f"effort: expected more than 0, or the hand holds nothing; got {effort:g}")
    (position, quaternion), header = position_and_quaternion(grasp, link), {"frame_id": frame_id}
    # Franka's driver fails a grasp that ends over 5 mm from the width asked for. Others close until they stall.
    closed = grasp.width if is_franka else 0

    def posture(opening: float, gripping: bool) -> dict[str, Any]:
        fingers = {f"{arm_id or 'panda'}_finger_joint{side}": opening / 2 for side in (1, 2)}
        places = joints(opening) if joints else fingers
        point = {"positions": list(map(float, places.values())), "time_from_start": {"sec": FINGER_SECONDS}}
        if gripping:
            point["effort"] = [float(effort)] * len(places)
        return {"joint_names": list(places), "points": [point]}

    def move(offset: Array) -> dict[str, Any]:
        distance = float(np.linalg.norm(offset))
        direction = {"header": header, "vector": _named(unit(offset))}
        return {"direction": direction, "desired_distance": distance, "min_distance": 0.95 * distance}

    return {
        "id": f"object_{grasp.object_id}",
        "grasp_pose": {"header": header, "pose": {"position": _named(position), "orientation": _named(quaternion)}},
        "grasp_quality": grasp.score,
        "pre_grasp_posture": posture(grasp.opening, gripping=False),
        "grasp_posture": posture(closed, gripping=True),
        "pre_grasp_approach": move(APPROACH_DISTANCE * grasp.pose[:3, 2]),
        "post_grasp_retreat": move(grasp.pose[:3, :3] @ grasp.lift),
    }


def _fingers_of(grasp: Grasp, form: str) -> Gripper:
    if not isinstance(grasp.gripper, Gripper):
        raise InvalidInput(
            f"grasp: it is for the cup {grasp.gripper.name}, and {form} describes fingers; use position_and_quaternion"
        )
    return grasp.gripper


def _named(values: Array) -> dict[str, float]:
    return dict(zip("xyzw", values.tolist(), strict=False))
