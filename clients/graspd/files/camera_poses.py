"""The camera's pose in a camera file: used where its direction and axes are plain, and otherwise never in silence."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from graspd.errors import InvalidInput
from graspd.files.images import read_array
from graspd.files.settings import Settings, as_written, numbers_in, plain
from graspd.geometry import Array, as_pose, invert, pose_from
from graspd.values.frame import checked_camera_pose

LOOKING_DOWN, UPRIGHT = -0.1, -0.7  # The world z of the optical axis, and of the image's downward one.
_FIX = "give the optical frame's pose as world_from_camera, or take the key out"
_NEAR_MISS = re.compile(r"(?!(world|flange)fromcamera$).*from(cam|world|flange|base).*")
_CAMERA_TO_WORLD = re.compile(r"cam(era)?(to|2)world|c2w")
_WORLD_TO_CAMERA = re.compile(r"world(to|2)cam(era)?|w2c")
_ABOUT_A_POSE = re.compile(
    r"(?<!pur)(?<!ex)(?<!trans)pose|extrinsic|transform|translation|position|world|handeye|w2c|c2w|cam(era)?(to|2)|(to|2|from)cam"
    r"|(base|robot|flange|tool|tcp|gripper).*cam|cam.*(base|robot|flange|tool|tcp|gripper)"
    r"|^(t|rt|tvec|xyz|qw|pos|location|origin|trans|quat.*|orientation|rpy)$"
)
_COORDINATES = (("x", "y", "z"), ("tx", "ty", "tz"), ("roll", "pitch", "yaw"))


class Placement(NamedTuple):
    world_from_camera: Array | None = None
    flange_from_camera: Array | None = None
    unused: str = ""
    """Why a pose that the file holds is neither of those."""


def placement_in(settings: Settings) -> Placement:
    fixed, on_wrist = (pose_in(settings, key) for key in ("world_from_camera", "flange_from_camera"))
    if fixed is not None and on_wrist is not None:
        raise InvalidInput("it gives both world_from_camera and flange_from_camera; a camera is fixed or on the wrist")
    if fixed is not None or on_wrist is not None:
        return Placement(fixed, on_wrist)
    if key := next(filter(_NEAR_MISS.fullmatch, settings), None):
        raise InvalidInput(f"{as_written(key)}: give the camera's pose as world_from_camera or flange_from_camera")
    try:
        return _easy_handeye(settings) or _directed(settings) or _undirected(settings)
    except InvalidInput as error:  # The rest of the file is still good for planning in the camera's frame.
        return Placement(unused=f"{error}; {_FIX}")


def graspnet_placement(folder: Path, image: str) -> Placement:
    """A scene's camera folder gives each view's pose in the first view, and the first's on the table."""
    first, views = folder / "cam0_wrt_table.npy", folder / "camera_poses.npy"
    if not first.exists() or not views.exists():
        return Placement()
    try:
        first_from_camera = read_array(views, "camera")
        first_from_camera = first_from_camera[None] if first_from_camera.ndim < 3 else first_from_camera
        if not image.isdecimal() or int(image) >= len(first_from_camera):
            raise InvalidInput(f"{views.name} has no view whose number is the depth file's name")
        pose = as_pose(read_array(first, "camera"), first.name) @ as_pose(first_from_camera[int(image)], views.name)
        return Placement(_in_our_axes(pose, first.name))
    except InvalidInput as error:
        return Placement(unused=str(error))


def pose_in(settings: Settings, key: str) -> Array | None:
    if settings.get(plain(key)) is None:
        return None
    values = numbers_in(settings[plain(key)], key)
    return as_pose(values.reshape(4, 4) if len(values) == 16 else values, key)


def _easy_handeye(settings: Settings) -> Placement | None:
    """easy_handeye's and easy_handeye2's results. The first's older ones have their parameters at the top."""
    parameters = settings["parameters"] if isinstance(settings.get("parameters"), dict) else settings
    if "eyeonhand" in parameters and "transformation" in settings:
        on_wrist = {"true": True, "false": False}.get(plain(parameters["eyeonhand"]))
        position = _fields(settings["transformation"], "x y z", "transformation")
        quat_xyzw = _fields(settings["transformation"], "qx qy qz qw", "transformation")
    elif "calibrationtype" in parameters and isinstance(settings.get("transform"), dict):
        on_wrist = {"eyeinhand": True, "eyeonbase": False}.get(plain(parameters["calibrationtype"]))
        position = _fields(settings["transform"].get("translation"), "x y z", "transform.translation")
        quat_xyzw = _fields(settings["transform"].get("rotation"), "x y z w", "transform.rotation")
    else:
        return None
    if on_wrist is None:
        raise InvalidInput("the hand-eye result does not say whether the camera is on the hand")
    # It is often made for camera_link, which has other axes and lies centimetres from the lens.
    if "optical" not in plain(frame := parameters.get("trackingbaseframe", "")):
        raise InvalidInput(f"tracking_base_frame is {frame!r:.60}, which is not named as an optical frame")
    pose = checked_camera_pose(pose_from(position, quat_xyzw, "the hand-eye result"), "the hand-eye result")
    return Placement(flange_from_camera=pose) if on_wrist else Placement(pose)


def _fields(table: Any, names: str, key: str) -> Array:
    if not isinstance(table, dict) or not table.keys() >= set(names.split()):
        raise InvalidInput(f"{key}: expected {names}")
    return numbers_in([table[name] for name in names.split()], key)


def _directed(settings: Settings) -> Placement | None:
    """Under a key that says which way it goes."""
    poses = {}
    for key in settings:
        is_inverse = _WORLD_TO_CAMERA.fullmatch(key)
        if (is_inverse or _CAMERA_TO_WORLD.fullmatch(key)) and (pose := pose_in(settings, as_written(key))) is not None:
            poses[as_written(key)] = invert(pose) if is_inverse else pose
    if not poses:
        return None
    if np.ptp(list(poses.values()), axis=0).max() > 0.002:
        raise InvalidInput(f"{' and '.join(poses)} disagree")
    name, pose = next(iter(poses.items()))
    return Placement(_in_our_axes(pose, name))


def _in_our_axes(pose: Array, name: str) -> Array:
    """A key gives a pose's direction but not its axes. OpenGL's camera, or a world with z down, turns it over."""
    if pose[2, 2] > LOOKING_DOWN and pose[2, 1] > UPRIGHT:
        raise InvalidInput(
            f"{name} has the camera neither looking down nor upright, so its axes are not the optical frame's "
            "in a world whose z is up"
        )
    return checked_camera_pose(pose, name)


def _undirected(settings: Settings) -> Placement:
    if key := next(_pose_keys(settings), None):
        raise InvalidInput(f"{key:.80} looks like a pose, and tools differ on its direction, axes and unit")
    return Placement()


def _pose_keys(settings: Settings) -> Iterator[str]:
    for names in _COORDINATES:
        if settings.keys() >= set(names) and _is_pose("xyz", [settings[name] for name in names]):
            yield ", ".join(names)
    for key, value in settings.items():
        if _is_pose(key, value):
            yield as_written(key)
            continue
        for table in value if isinstance(value, list) else [value]:
            if isinstance(table, dict):
                yield from (f"{as_written(key)}.{inner}" for inner in _pose_keys(table))


def _holds_digits(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_digits, value.values() if isinstance(value, dict) else value))
    return any(digit in str(value) for digit in "0123456789")


def _is_pose(key: str, value: Any) -> bool:
    """By its name, or by being a rigid 4×4 or 3×4 matrix under any name. An identity loses nothing by being dropped."""
    try:
        numbers = numbers_in(value, key)
    except InvalidInput:
        return bool(_ABOUT_A_POSE.search(key)) and isinstance(value, dict | list) and _holds_digits(value)
    if len(numbers) in (12, 16):
        matrix = numbers.reshape(-1, 4)
        if np.array_equal(matrix, np.eye(*matrix.shape)):
            return False
        is_rotation = np.allclose(np.linalg.norm(matrix[:3, :3].clip(-2, 2), axis=0), 1, atol=0.01)
        if is_rotation and (len(matrix) == 3 or matrix[3, 3] == 1):
            return True
    return bool(_ABOUT_A_POSE.search(key) and numbers.any() and (len(numbers) >= 3 or key == "qw"))
