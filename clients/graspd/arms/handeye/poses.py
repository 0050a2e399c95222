"""The table of flange poses: a header that names the columns, then a row for each image."""

import csv
import io
from pathlib import Path

from graspd.errors import InvalidInput
from graspd.files.images import COLOR_SUFFIXES
from graspd.files.reading import read_text, reading
from graspd.files.settings import plain
from graspd.geometry import Array, pose_from, quat_xyzw_of
from graspd.writing import write_file

COLUMNS = ("image", "x", "y", "z", "qx", "qy", "qz", "qw")
MAX_POSES, MAX_REACH, MAX_TITLE_LINES = 500, 20.0, 100


def read_poses(path: Path) -> dict[str, Array]:
    """`world_from_flange` for each image's name."""
    names, _, rows = _table(path)
    if not rows:
        raise InvalidInput(f"poses: {path} has no rows under its header")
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
    is_new = not path.exists() or not path.stat().st_size
    # The file may have been edited since, so its own order of columns and its own delimiter are followed.
    names, delimiter, _ = (list(COLUMNS), ",", []) if is_new else _table(path)
    cells = [dict(zip(COLUMNS, row, strict=True)).get(name, "-") for name in names]
    added = io.StringIO()
    if not is_new and not read_text(path).endswith("\n"):
        added.write("\r\n")
    csv.writer(added, delimiter=delimiter).writerows([names, cells] if is_new else [cells])
    # Half of an appended row could pass for a whole one, with its last number cut short.
    write_file(path, (b"" if is_new else path.read_bytes()) + added.getvalue().encode(), overwrite=True)


def _table(path: Path) -> tuple[list[str], str, list[list[str]]]:
    """The columns' names, the delimiter and the rows. A title or Excel's sep= line may come before the header."""
    with reading(path, "poses", csv.Error):
        lines = [line.strip(" ") for line in read_text(path, 1).splitlines() if line.strip(" ,;\t")]
        for number, line in enumerate(lines[:MAX_TITLE_LINES]):
            delimiter = next((mark for mark in ";\t," if mark in line), " ")
            # numpy's savetxt writes the header as a comment.
            header = next(csv.reader([line.lstrip("# ")], delimiter=delimiter, skipinitialspace=True))
            names = [plain(name) for name in header]
            if all(names.count(name) == 1 for name in COLUMNS):
                rows = [row for row in lines[number + 1 :] if row[0] != "#"]
                return names, delimiter, list(csv.reader(rows, delimiter=delimiter, skipinitialspace=True))
            if line[0] != "#" and any(cell.lower().endswith(COLOR_SUFFIXES) for cell in header):
                break  # A view is no title, and must not be passed over.
    raise InvalidInput(f"poses: above its rows, {path} must name each of these columns once: {', '.join(COLUMNS)}")
