"""A calibration folder: images, `poses.csv`, and the `camera.json` of the camera that took them."""

import json
from itertools import count
from pathlib import Path
from typing import Any

from PIL import Image

from graspd.arms.handeye.board import Board
from graspd.arms.handeye.poses import append_pose, read_poses
from graspd.arms.handeye.solving import HandEye, Mount, solve
from graspd.errors import InvalidInput
from graspd.files import read_calibration
from graspd.files.calibration import FORMAT
from graspd.files.images import read_color
from graspd.geometry import Array
from graspd.values.frame import Frame
from graspd.writing import write_file, writing

POSES, CAMERA = "poses.csv", "camera.json"


def add_view(folder: Path, frame: Frame, world_from_flange: Array) -> None:
    if frame.color is None:
        raise InvalidInput("color: the board can be found only in a frame that has it")
    camera, (height, width) = folder / CAMERA, frame.depth.shape
    settings = {"format": FORMAT, **vars(frame.intrinsics), "width": width, "height": height}
    if not camera.exists():
        write_file(camera, json.dumps(settings, indent=1).encode(), overwrite=False)
    elif getattr(read_calibration(camera).lens, "intrinsics", None) != frame.intrinsics:
        raise InvalidInput(f"camera: {folder} holds another camera's views; name a new folder")
    name = next(name for number in count() if not (folder / (name := f"{number:03}.png")).exists())
    with writing(folder / name, overwrite=False) as file:
        Image.fromarray(frame.color).save(file, "PNG")
    append_pose(folder / POSES, name, world_from_flange)


def calibrate_folder(
    folder: Path, board: Board, mount: Mount, camera: Path | None = None, rectified: bool = False
) -> tuple[HandEye, list[str], dict[str, Any]]:
    """The result, the images in which the board was not found, and a camera file's contents with the pose in them."""
    poses, calibration = read_poses(folder / POSES), read_calibration(camera or folder / CAMERA, rectified)
    if (lens := calibration.lens) is None:
        raise InvalidInput("camera: its file has no intrinsics")
    views, sizes = {}, set()
    for name, pose in poses.items():
        color = read_color(folder / name)
        sizes.add(color.shape[:2])
        if corners := board.find(lens.rectify(color, blend=True)):
            views[name] = corners, pose
    if len(sizes) != 1:
        raise InvalidInput(f"views: expected images of one size, got {len(sizes)} sizes")
    intrinsics = lens.intrinsics_for(size := sizes.pop())
    result = solve(views, intrinsics, mount)
    settings = {"format": FORMAT, **vars(intrinsics), "width": size[1], "height": size[0]}
    if lens.distortion:
        settings |= {"distortion_model": lens.model, "distortion_coefficients": lens.distortion}
    if calibration.metres_per_unit:
        settings["metres_per_unit"] = calibration.metres_per_unit
    settings["flange_from_camera" if mount == "wrist" else "world_from_camera"] = result.pose.round(9).tolist()
    return result, [name for name in poses if name not in views], settings
