"""Stacking attempts in the HDF5 layout of the CoSTAR Block Stacking Dataset. This module needs h5py."""

import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import h5py
import numpy as np
from PIL import Image

from graspd.errors import GraspdError, InvalidInput
from graspd.files.images import rgb_of
from graspd.files.reading import reading
from graspd.geometry import Array, pose_from, quat_xyzw_of
from graspd.values.actions import ACTIONS, Action, parse_action
from graspd.values.frame import check_size
from graspd.writing import writing

FORMAT = 1  # An attribute of files that graspd writes. The data set's own have none, and are read alike.
CLOSING, OPENING = 0.1, 0.5
MAX_FRAMES = 36_000
FLANGE_BEHIND = 0.1034


@dataclass(frozen=True, eq=False)
class Attempt:
    path: Path
    poses: Array
    """T×4×4, of the TCP."""
    actions: list[Action]
    goals: Array
    """For each frame, the frame at which its action ends."""

    def images(self, frames: Sequence[int]) -> list[Array]:
        with reading(self.path, "attempts", TypeError, IndexError), h5py.File(self.path) as file:
            return [_decode(bytes(file["image"][frame])) for frame in frames]


def goal_frames(gripper: Array) -> Array:
    """A goal is the frame before the gripper starts to close or to open. Each frame points to the next one after it."""
    before, after = gripper[:-1], gripper[1:]
    goals = np.flatnonzero(((before <= CLOSING) & (after > CLOSING)) | ((before >= OPENING) & (after < OPENING)))
    frames: Array = np.append(goals, len(gripper) - 1)[np.searchsorted(goals, np.arange(len(gripper)), side="right")]
    return frames


def read_attempts(folder: Path) -> tuple[list[Attempt], Counter[str]]:
    """The successful attempts anywhere under `folder`, and how many files were skipped for each cause."""
    attempts, skipped = [], Counter[str]()
    for path in sorted(folder.rglob("*.h5f")):
        try:
            if not path.name.endswith(".success.h5f"):
                skipped["failed"] += 1
            elif attempt := _read(path):
                attempts.append(attempt)
            else:
                skipped["empty"] += 1
        except InvalidInput:
            skipped["corrupt"] += 1
    if not attempts:
        raise InvalidInput(f"attempts: {folder} has no usable .success.h5f file; skipped: {dict(skipped) or 'none'}")
    return attempts, skipped


def write_attempt(
    path: Path, images: Sequence[tuple[Array, Array]], poses: Array, gripper: Array, actions: Sequence[Action]
) -> None:
    """`images` are RGB and metres of depth."""
    millimetres = [np.rint(1000 * depth).astype(np.uint16) for _, depth in images]
    encoded = {
        "image": [cv2.imencode(".jpg", color[..., ::-1])[1] for color, _ in images],
        "depth_image": [
            cv2.imencode(".png", np.dstack([0 * mm, mm & 255, mm >> 8]).astype(np.uint8))[1] for mm in millimetres
        ],
    }
    with writing(path, overwrite=True, what="attempts") as content, h5py.File(content, "w") as file:
        file.attrs["graspd_format"] = FORMAT
        for name, frames in encoded.items():
            file[name] = np.array([frame.tobytes() for frame in frames])
        for name, behind in (("pose_gripper_center", 0), ("pose", FLANGE_BEHIND)):
            file[name] = [[*(pose[:3, 3] - behind * pose[:3, 2]), *quat_xyzw_of(pose)] for pose in poses]
        file["gripper"], file["gripper_action_goal_idx"] = gripper, goal_frames(gripper)
        file["gripper_action_label"] = [ACTIONS.index(action) for action in actions]
        file["labels_to_name"] = np.array([action.name.encode() for action in ACTIONS])


def _read(path: Path) -> Attempt | None:
    if not path.stat().st_size:
        return None
    with reading(path, "attempts", TypeError, IndexError), h5py.File(path) as file:
        if file.attrs.get("graspd_format", FORMAT) > FORMAT:
            raise GraspdError(f"attempts: {path} is of a later format than this release reads, {FORMAT}")
        if "gripper" not in file or not len(file["gripper"]):
            return None
        columns = [file[name] for name in ("gripper", "pose_gripper_center", "gripper_action_label", "image")]
        if len({len(column) for column in columns}) > 1 or len(columns[0]) > MAX_FRAMES:
            raise ValueError("its columns differ in length")
        gripper, poses, labels = (column[:] for column in columns[:3])
        names = [parse_action(name.decode()) for name in file["labels_to_name"][: 2 * len(ACTIONS)]]
        for data in columns[3]:
            if not bytes(data).rstrip(b"\0").endswith(b"\xff\xd9"):
                raise ValueError("an image is cut short")
        goals = goal_frames(gripper.ravel())
        # A frame works toward its goal, whatever the action that was still finishing when it was taken.
        actions = [names[label] for label in labels.ravel()[goals]]
        return Attempt(path, np.array([pose_from(row[:3], row[3:], "pose") for row in poses]), actions, goals)


def _decode(data: bytes) -> Array:
    with Image.open(io.BytesIO(data), formats=["JPEG"]) as image:
        check_size(image.size[::-1], "image")
        return rgb_of(image)
