"""What the readers of point clouds share."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from graspd.files.reading import check_length
from graspd.geometry import Array
from graspd.values.frame import MAX_PIXELS

MAX_MEBIBYTES, MAX_POINT_BYTES, MAX_HEADER_BYTES, MAX_LINE_BYTES = 1024, 128, 4096, 4096


class Cloud(NamedTuple):
    points: Array
    """N×3, in the file's own type and unit."""
    size: tuple[int, int] | None = None
    """The rows and columns of an organised cloud."""
    color: Array | None = None
    """An organised cloud's image."""
    seen_from_origin: bool = True


def check_cloud_size(path: Path, points: int, dtype: np.dtype[np.void]) -> None:
    check_length(path, MAX_MEBIBYTES)
    if points > MAX_PIXELS or dtype.itemsize > MAX_POINT_BYTES or points * dtype.itemsize > MAX_MEBIBYTES << 20:
        raise ValueError(
            f"it is over the limit of {MAX_PIXELS:,} points, {MAX_POINT_BYTES} bytes a point or {MAX_MEBIBYTES} MiB"
        )


def read_rows(file: BinaryIO, dtype: np.dtype[np.void], most: int) -> Array:
    """A text table's next rows. Read one at a time, they take only the memory of the rows that are really there."""
    lines = _lines(file, most)
    if (first := next(lines, None)) is None:
        return np.empty(0, dtype)
    rows: Array = np.loadtxt(chain([first], lines), dtype, ndmin=1)
    return rows


def _lines(file: BinaryIO, most: int) -> Iterator[bytes]:
    while most and (line := file.readline(MAX_LINE_BYTES)):
        if len(line) == MAX_LINE_BYTES:
            raise ValueError(f"it has a line of over {MAX_LINE_BYTES} bytes")
        if line.partition(b"#")[0].strip():
            most -= 1
            yield line
