"""A calibration folder: images, `poses.csv`, and the `camera.json` of the camera that took them.

A view's depth, where there is any, has its image's name in the folder `depth`.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image

from graspd.arms.handeye.board import Board, Corners
from graspd.arms.handeye.poses import append_pose, read_poses
from graspd.arms.handeye.solving import HandEye, Mount, solve
from graspd.arms.handeye.units import settled_unit, units_at_corners
from graspd.errors import InvalidInput
from graspd.files import read_calibration
from graspd.files.calibration import FORMAT
from graspd.files.images import DEPTH_SUFFIXES, read_color, read_depth
from graspd.files.optics import Lens, Size, same_aspect
from graspd.geometry import Array, as_number
from graspd.values.frame import Frame
from graspd.writing import write_file, writing

POSES, CAMERA, DEPTHS = "poses.csv", "camera.json", "depth"
MILLIMETRE = 0.001


class Calibrated(NamedTuple):
    hand_eye: HandEye
    missed: list[str]
    """The images in which the board was not found."""
    settings: dict[str, Any]
    """A camera file's contents, with the pose in them, and the depth's unit where that is known."""
    frames: Iterator[Frame]
    """The views that have depth, posed in the world."""


def add_view(folder: Path, frame: Frame, world_from_flange: Array, metres_per_unit: float | None = None) -> None:
    """`metres_per_unit` is the camera's own. Without it, depth in whole millimetres is taken to be in them."""
    if frame.color is None:
        raise InvalidInput("color: the board can be found only in a frame that has it")
    camera, (height, width) = folder / CAMERA, frame.depth.shape
    settings = {"format": FORMAT, **vars(frame.intrinsics), "width": width, "height": height}
    if unit := metres_per_unit or _whole_unit(frame.depth):
        settings["metres_per_unit"] = unit
    if not camera.exists():
        write_file(camera, json.dumps(settings, indent=1).encode(), overwrite=False)
    saved = read_calibration(camera)
    if getattr(saved.lens, "intrinsics", None) != frame.intrinsics:
        raise InvalidInput(f"camera: {folder} holds another camera's views; name a new folder")
    name = next(name for number in count() if not (folder / (name := f"{number:03}.png")).exists())
    with writing(folder / name, overwrite=False) as file:
        Image.fromarray(frame.color).save(file, "PNG")
    _save_depth(folder / DEPTHS / name, frame.depth, saved.metres_per_unit)
    append_pose(folder / POSES, name, world_from_flange)


def calibrate_folder(
    folder: Path,
    board: Board,
    mount: Mount,
    camera: Path | None = None,
    rectified: bool = False,
    depth_scale: float | None = None,
) -> Calibrated:
    if depth_scale is not None and as_number(depth_scale, "depth_scale") <= 0:
        raise InvalidInput(f"depth_scale: expected positive metres for each unit, got {depth_scale}")
    poses, calibration = read_poses(folder / POSES), read_calibration(camera or folder / CAMERA, rectified)
    if (lens := calibration.lens) is None:
        raise InvalidInput("camera: its file has no intrinsics")
    views, size = _find_boards(folder, poses, board, lens)
    intrinsics = lens.intrinsics_for(size)
    result = solve(views, intrinsics, mount)

    depths = {name: path for name in views if (path := _depth_file(folder, name))}
    measured = [units_at_corners(views[name][0], _depth(path, lens, size), intrinsics) for name, path in depths.items()]
    stated = depth_scale or calibration.metres_per_unit
    unit = settled_unit(np.concatenate([[], *measured]), stated)

    def frames() -> Iterator[Frame]:
        for name, path in depths.items() if unit else ():
            pose = poses[name] @ result.pose if mount == "wrist" else result.pose
            with suppress(InvalidInput):  # A view from too near has no readings, and so shows no table.
                yield Frame(_depth(path, lens, size) * unit, intrinsics, world_from_camera=pose)

    settings = {"format": FORMAT, **vars(intrinsics), "width": size[1], "height": size[0]}
    if lens.distortion:
        settings |= {"distortion_model": lens.model, "distortion_coefficients": lens.distortion}
    # Floats in metres say nothing of the unit of the whole numbers that the camera may also give.
    if recorded := stated or (unit != 1 and unit):
        settings["metres_per_unit"] = recorded
    settings["flange_from_camera" if mount == "wrist" else "world_from_camera"] = result.pose.round(9).tolist()
    return Calibrated(result, [name for name in poses if name not in views], settings, frames())


def _find_boards(
    folder: Path, poses: dict[str, Array], board: Board, lens: Lens
) -> tuple[dict[str, tuple[Corners, Array]], Size]:
    views, sizes = {}, set()
    for name, pose in poses.items():
        color = read_color(folder / name)
        sizes.add(color.shape[:2])
        if corners := board.find(lens.rectify(color, blend=True)):
            views[name] = corners, pose
    if len(sizes) != 1:
        raise InvalidInput(f"views: expected images of one size, got {len(sizes)} sizes")
    return views, sizes.pop()


def _whole_unit(depth: Array) -> float | None:
    return MILLIMETRE if np.allclose(depth, depth.round(3), rtol=0, atol=1e-5) else None


def _save_depth(path: Path, metres: Array, unit: float | None) -> None:
    if unit is None or unit > MILLIMETRE:
        with writing(path.with_suffix(".npz"), overwrite=True) as file:
            np.savez_compressed(file, metres / (unit or 1))
    else:
        steps = np.rint(metres / unit)
        with writing(path, overwrite=True) as file:
            Image.fromarray(np.where(steps < 2**16, steps, 0).astype(np.uint16)).save(file, "PNG", compress_level=1)


def _depth_file(folder: Path, image: str) -> Path | None:
    paths = (folder / DEPTHS / f"{Path(image).stem}{suffix}" for suffix in DEPTH_SUFFIXES)
    return next((path for path in paths if path.is_file() and path != folder / image), None)


def _depth(path: Path, lens: Lens, size: Size) -> Array:
    """In the file's units, rectified, and at the colour's size."""
    values = read_depth(path)
    if values.ndim != 2 or not same_aspect(values.shape, size):
        raise InvalidInput(f"depth: {path} is no image that is aligned to the {size[1]}×{size[0]} colour")
    return lens.rectify(cv2.resize(values.astype(np.float64), size[::-1], interpolation=cv2.INTER_NEAREST_EXACT))
