"""The table of flange poses: a header that names the columns, then a row for each image."""

import csv
from pathlib import Path

from graspd.errors import InvalidInput
from graspd.files.reading import check_length, read_text, reading
from graspd.files.settings import plain
from graspd.geometry import Array, pose_from, quat_xyzw_of

COLUMNS = ("image", "x", "y", "z", "qx", "qy", "qz", "qw")
MAX_POSES, MAX_REACH = 500, 20.0


def read_poses(path: Path) -> dict[str, Array]:
    """`world_from_flange` for each image's name."""
    with reading(path, "poses", csv.Error):
        check_length(path, 1)
        lines = [line.strip(" ") for line in read_text(path).splitlines() if line.strip(" ,;\t") and line[0] != "#"]
        delimiter = next((mark for mark in ";\t," if mark in "".join(lines[:1])), " ")
        header, *rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True)) or [[]]
    names = [plain(name) for name in header]
    if any(names.count(name) != 1 for name in COLUMNS):
        raise InvalidInput(
            f"poses: the first line of {path} must name each of these columns once: {', '.join(COLUMNS)}"
        )
    if len(rows) > MAX_POSES:
        raise InvalidInput(f"poses: {path} has over {MAX_POSES} rows")
    poses: dict[str, Array] = {}
    for number, row in enumerate(rows, 1):
        where = f"poses: row {number} of {path}"
        if len(row) < len(names) or any(cell.strip() for cell in row[len(names) :]):
            raise InvalidInput(f"{where} has {len(row)} values, not {len(names)}")
        image, *cells = (row[names.index(name)].strip() for name in COLUMNS)
        try:
            values = [float(cell.replace(",", ".").replace("−", "-")) for cell in cells]
        except ValueError:
            raise InvalidInput(f"{where}: expected numbers, got {', '.join(cells):.120}") from None
        if max(map(abs, values[:3])) > MAX_REACH:
            raise InvalidInput(f"{where}: the flange is over {MAX_REACH:g} m from the origin; give metres")
        if image in poses:
            raise InvalidInput(f"{where}: {image} is given twice")
        poses[image] = pose_from(values[:3], values[3:], where)
    return poses


def append_pose(path: Path, image: str, world_from_flange: Array) -> None:
    row = [image, *world_from_flange[:3, 3].tolist(), *quat_xyzw_of(world_from_flange).tolist()]
    with path.open("a", newline="") as file:
        csv.writer(file).writerows([row] if file.tell() else [COLUMNS, row])
