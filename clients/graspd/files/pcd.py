"""PCL's point cloud files."""

import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np
from pypcd4 import Encoding, MetaData, PointCloud

from graspd.files.points import MAX_HEADER_BYTES, MAX_POINT_BYTES, Cloud, check_cloud_size, read_rows
from graspd.files.reading import reading

# A sensor's cloud packs to about a third. One that is nearly all holes packs further, but is not also this large.
MAX_PACKING, ANY_PACKING_BYTES = 8, 64 << 20


def read_pcd(path: Path, what: str) -> Cloud:
    with reading(path, what, TypeError, IndexError), path.open("rb") as file:
        header = _read_header(file)
        dtype = header.build_dtype()
        check_cloud_size(path, header.points, dtype)
        if header.data == Encoding.ASCII:
            # PCL takes any white space between and after values; pypcd4 takes exactly one space.
            fields = read_rows(file, dtype, header.points + 1)
        else:
            if header.data != Encoding.BINARY and header.points:
                _check_packing(file, header.points * dtype.itemsize, path.stat().st_size)
            file.seek(0)
            fields = PointCloud.from_fileobj(file).pc_data.ravel()
        if not len(fields) == header.points == header.width * header.height:
            count = f"over {header.points}" if len(fields) > header.points else len(fields)
            raise ValueError(f"it holds {count} points, not {header.width}×{header.height}")
        points = np.column_stack([fields[axis] for axis in "xyz"])
        if header.height == 1:
            return Cloud(points, seen_from_origin=not any(header.viewpoint[:3]))
        size = header.height, header.width
        packed = next((fields[name] for name in ("rgb", "rgba") if name in dtype.names), None)
        if packed is None or packed.itemsize != 4 or not packed.any():
            return Cloud(points, size)
        return Cloud(points, size, np.ascontiguousarray(packed).view(np.uint8).reshape(*size, 4)[..., 2::-1])


def _read_header(file: BinaryIO) -> MetaData:
    """It leaves the file at the first point."""
    lines: list[str] = []
    while not lines or not lines[-1].startswith("DATA"):
        if not (line := file.readline(MAX_HEADER_BYTES - file.tell())):
            raise ValueError(f"it is no PCD file: its first {MAX_HEADER_BYTES} bytes have no DATA line")
        lines.append(line.decode("latin-1").strip())
    header = MetaData.parse_header(lines)
    if sum(header.count) > MAX_POINT_BYTES:
        raise ValueError(f"its points are over the limit of {MAX_POINT_BYTES} bytes each")
    return header


def _check_packing(file: BinaryIO, expected: int, length: int) -> None:
    packed, unpacked = struct.unpack("<II", file.read(8))
    if packed > length or not expected <= unpacked <= 2 * expected:
        raise ValueError("its compressed data are cut short, or are not the points that its header names")
    if unpacked > max(ANY_PACKING_BYTES, MAX_PACKING * packed):
        raise ValueError(
            f"it unpacks to {unpacked >> 20} MiB, and over {ANY_PACKING_BYTES >> 20} MiB the limit is "
            f"{MAX_PACKING} times its packed size"
        )
