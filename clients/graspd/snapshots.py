"""Posed snapshots on disk, for adapting the shape model. This module needs the `cpu` extra.

    FOLDER/snapshots.json            {"format": 1}
    FOLDER/SCENE/VIEW/depth.png      and color.png and camera.json, as `read_frame` reads them

Nothing moves between one scene's views. A folder of views alone is one scene.
"""

import io
import json
import re
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image

from graspd.errors import InvalidInput
from graspd.files import read_frame
from graspd.files.camera_poses import pose_in
from graspd.files.reading import reading
from graspd.files.settings import read_settings
from graspd.geometry import Array
from graspd.values.frame import DEPTH_STEPS_PER_METRE, Frame
from graspd.writing import write_file, write_files

FORMAT = 1
MAX_VIEWS_PER_SCENE = 64  # Every pair of views is compared.
_INDEX = "snapshots.json"


def save_snapshot(folder: Path | str, scene: str, frame: Frame) -> Path:
    """Add a view to `scene`, never replacing one. Returns the view's folder."""
    folder = Path(folder)
    if frame.world_from_camera is None:
        raise InvalidInput("world_from_camera: a snapshot needs the camera's pose")
    if not re.fullmatch(r"\w[\w -]{0,63}", scene):
        raise InvalidInput(f"scene: expected up to 64 letters, digits, spaces and dashes, got {scene!r}")
    _check_format(folder)
    if len(_subfolders(folder / scene)) >= MAX_VIEWS_PER_SCENE:
        raise InvalidInput(f"scene: {scene} already has {MAX_VIEWS_PER_SCENE} views, which is the limit")
    steps = np.rint(frame.depth * DEPTH_STEPS_PER_METRE)
    camera = {
        **vars(frame.intrinsics),
        "width": frame.depth.shape[1],
        "height": frame.depth.shape[0],
        "metres_per_unit": 1 / DEPTH_STEPS_PER_METRE,
        "world_from_camera": frame.world_from_camera.tolist(),
    }
    files = {
        "depth.png": _png(np.where(steps < 2**16, steps, 0).astype(np.uint16)),
        "camera.json": json.dumps(camera).encode() + b"\n",
    }
    if frame.color is not None:
        files["color.png"] = _png(frame.color)
    if not _has_index(folder):
        write_file(folder / _INDEX, json.dumps({"format": FORMAT}).encode() + b"\n", overwrite=True, what="snapshots")
    view = next(path for number in count() if not (path := folder / scene / f"{number:03}").exists())
    write_files(view, files, overwrite=False, what="snapshots")
    return view


def list_scenes(folder: Path) -> list[list[Path]]:
    """Each scene's view folders, in order."""
    _check_format(folder)
    scenes = [
        views
        for scene in [folder, *_subfolders(folder)]
        if (views := [view for view in _subfolders(scene) if _is_view(view)])
    ]
    if not scenes:
        raise InvalidInput(f"snapshots: {folder} holds no SCENE/VIEW/depth.png; graspd record makes them")
    for views in scenes:
        if len(views) > MAX_VIEWS_PER_SCENE:
            raise InvalidInput(
                f"snapshots: {views[0].parent} has {len(views)} views; the limit is {MAX_VIEWS_PER_SCENE}"
            )
    return scenes


def read_snapshot(view: Path) -> Frame:
    color, camera = view / "color.png", view / "camera.json"
    try:
        frame = read_frame(view / "depth.png", camera, color if color.exists() else None)
        if frame.world_from_camera is not None:
            return frame
        # Planning passes over this key where its axes are in doubt. Here wrong ones only match no objects.
        if (pose := pose_in(read_settings(camera), "camera_to_world")) is None:
            raise InvalidInput("camera.json lacks world_from_camera")
        return replace(frame, world_from_camera=pose)
    except InvalidInput as error:
        raise InvalidInput(f"snapshots: {view}: {error}") from None


def _png(pixels: Array) -> bytes:
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "PNG", compress_level=1)
    return content.getvalue()


def _subfolders(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*/"))


def _is_view(folder: Path) -> bool:
    return (folder / "depth.png").exists() or (folder / "camera.json").exists()


def _has_index(folder: Path) -> bool:
    """An empty one is what a full disk left under graspd 0.1.0."""
    return (folder / _INDEX).exists() and (folder / _INDEX).stat().st_size > 0


def _check_format(folder: Path) -> None:
    if _has_index(folder):
        with reading(folder / _INDEX, "snapshots"):
            index = json.loads((folder / _INDEX).read_bytes())
        if not isinstance(index, dict) or index.get("format") != FORMAT:
            raise InvalidInput(
                f"snapshots: {folder / _INDEX} does not say format {FORMAT}, the only one that this graspd reads"
            )
