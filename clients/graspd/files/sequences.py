"""Recordings of a garment: a folder for each sequence, holding a cloud for each frame."""

from itertools import groupby
from pathlib import Path

from graspd.errors import InvalidInput
from graspd.files.clouds import read_points
from graspd.files.reading import by_number
from graspd.geometry import Array, evenly
from graspd.values.cloth import checked_cloud

MIN_FRAMES, MAX_FRAMES = 8, 50_000
_SUFFIXES = (".npy", ".npz", ".pcd", ".ply")


def read_sequences(folder: Path, points: int) -> list[list[Array]]:
    """Each cloud is cut down to `points`. A folder of clouds alone is one sequence."""
    files = [
        path
        for pattern in ("[!.]*", "[!.]*/[!.]*")
        for path in folder.glob(pattern)
        if path.suffix.lower() in _SUFFIXES
    ]
    if not 0 < len(files) <= MAX_FRAMES:
        raise InvalidInput(
            f"sequences: expected 1 to {MAX_FRAMES:,} .npy, .npz, .pcd or .ply files in {folder}, got {len(files)}"
        )
    sequences = []
    for parent, paths in groupby(
        sorted(files, key=lambda path: (str(path.parent), by_number(path.name))), lambda path: path.parent
    ):
        clouds = (checked_cloud(read_points(path), name=str(path)) for path in paths)
        sequences.append([evenly(cloud, points) if len(cloud) > points else cloud for cloud in clouds])
        if len(sequences[-1]) < MIN_FRAMES:
            raise InvalidInput(
                f"sequences: {parent} has {len(sequences[-1])} frames, and a sequence needs {MIN_FRAMES}"
            )
    return sequences
