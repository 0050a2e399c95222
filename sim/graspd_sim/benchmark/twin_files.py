"""A twin's folder: a real frame, and a true mesh for every object in it. docs/benchmarks.md gives the format."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from graspd.errors import InvalidInput
from graspd.files.frames import read_frame, read_labels
from graspd.files.reading import read_text, reading
from graspd.geometry import Array, as_numbers, make_pose
from graspd.values.frame import Frame
from graspd_sim.physics.items import Item, read_scan


@dataclass(frozen=True)
class TwinObject:
    label: int
    item: Item
    """In the optical frame."""
    pixels: int
    fit: float
    """Metres between the mesh and the measured depth."""


@dataclass(frozen=True)
class Twin:
    name: str
    frame: Frame
    """With no pose, so grasps come in the optical frame."""
    labels: Array
    table_from_camera: Array
    """The table is z = 0, and z is up."""
    objects: list[TwinObject]
    pickable: frozenset[int]
    """The labels of the objects that have a steady grasp."""


def find_twins(root: Path) -> list[Path]:
    if not (folders := sorted(path.parent for path in root.resolve().rglob("twin.json"))):
        raise InvalidInput(f"twins: no twin.json in or under {root}")
    return folders


def read_twin(folder: Path) -> Twin:
    color = folder / "color.png"
    read = read_frame(folder / "depth.png", folder / "camera.json", color if color.exists() else None)
    labels = read_labels(folder / "label.png", folder / "camera.json")
    if labels.shape != read.depth.shape:
        raise InvalidInput(f"twins: {folder / 'label.png'} has shape {labels.shape}, but the depth {read.depth.shape}")
    plane, objects = _read_truth(folder / "twin.json")
    frame = Frame(read.depth, read.intrinsics, read.color)
    name = f"{folder.parent.name}/{folder.name}"
    return Twin(name, frame, labels, _table_from_camera(plane), objects, _read_pickable(folder / "pickable.json"))


def _read_truth(path: Path) -> tuple[Array, list[TwinObject]]:
    with reading(path, "twins", TypeError, AttributeError):
        truth = json.loads(read_text(path))
        try:
            plane = as_numbers(truth["plane"], f"twins: the plane in {path}", (4,))
            facts = [
                (int(label), str(each["name"]), int(each["pixels"]), float(each["fit_mm"]) / 1000)
                for label, each in truth["objects"].items()
            ]
        except KeyError as error:
            raise ValueError(f"it lacks {error}") from None
        if not facts or not plane[:3].any() or not plane[3]:
            raise ValueError("it needs objects, and a plane that has a normal and does not pass through the camera")
    return plane, [
        TwinObject(label, read_scan(path.with_name(f"object_{label}.ply"), name), pixels, fit)
        for label, name, pixels, fit in facts
    ]


def _read_pickable(path: Path) -> frozenset[int]:
    with reading(path, "twins", TypeError):
        return frozenset(map(int, json.loads(read_text(path))) if path.exists() else ())


def _table_from_camera(plane: Array) -> Array:
    *up, height = plane * np.sign(plane[3]) / np.linalg.norm(plane[:3])  # The camera is above the table.
    return make_pose(Rotation.align_vectors([(0, 0, 1)], [up])[0].as_matrix(), (0, 0, height))
