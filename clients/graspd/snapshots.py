"""Posed snapshots on disk, for adapting the shape model. This module needs the `cpu` extra.

    FOLDER/snapshots.json            {"format": 1}
    FOLDER/SCENE/VIEW/depth.png      and color.png and camera.json, as `read_frame` reads them

Nothing moves between one scene's views. A folder of views alone is one scene.
"""

import json
import re
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from graspd.errors import InvalidInput
from graspd.files import read_frame
from graspd.files.calibration import pose_in
from graspd.files.reading import reading
from graspd.files.settings import read_settings
from graspd.values.frame import DEPTH_STEPS_PER_METRE, Frame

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
        "metres_per_unit": 1 / DEPTH_STEPS_PER_METRE,
        "world_from_camera": frame.world_from_camera.tolist(),
    }
    try:
        (folder / scene).mkdir(parents=True, exist_ok=True)
        (folder / _INDEX).write_text(json.dumps({"format": FORMAT}) + "\n")
        # Written aside and then moved, so that an interruption leaves no half of a view.
        with TemporaryDirectory(prefix=".", dir=folder) as scratch:
            staged = Path(scratch, "view")
            staged.mkdir()
            Image.fromarray(np.where(steps < 2**16, steps, 0).astype(np.uint16)).save(
                staged / "depth.png", compress_level=1
            )
            if frame.color is not None:
                Image.fromarray(frame.color).save(staged / "color.png", compress_level=1)
            (staged / "camera.json").write_text(json.dumps(camera) + "\n")
            return staged.rename(next(path for n in count() if not (path := folder / scene / f"{n:03}").exists()))
    except OSError as error:
        raise InvalidInput(f"snapshots: cannot write in {folder}: {error.strerror}") from None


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
        # Tools disagree on this key's axes, so it never moves an arm. Here a wrong one only matches no objects.
        if (pose := pose_in(read_settings(camera), "camera_to_world")) is None:
            raise InvalidInput("camera.json lacks world_from_camera")
        return replace(frame, world_from_camera=pose)
    except InvalidInput as error:
        raise InvalidInput(f"snapshots: {view}: {error}") from None


def _subfolders(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*/"))


def _is_view(folder: Path) -> bool:
    return (folder / "depth.png").exists() or (folder / "camera.json").exists()


def _check_format(folder: Path) -> None:
    if (folder / _INDEX).exists():
        with reading(folder / _INDEX, "snapshots"):
            index = json.loads((folder / _INDEX).read_bytes())
        if not isinstance(index, dict) or index.get("format") != FORMAT:
            raise InvalidInput(
                f"snapshots: {folder / _INDEX} does not say format {FORMAT}, the only one that this graspd reads"
            )
