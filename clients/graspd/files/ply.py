"""The vertices of a PLY file. They are a plain table, which numpy reads without the faces that may follow."""

import re
from pathlib import Path
from typing import Literal

import numpy as np

from graspd.files.points import MAX_HEADER_BYTES, Cloud, check_cloud_size, read_rows
from graspd.files.reading import reading

_BYTE_ORDERS: dict[str, Literal["=", "<", ">"]] = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
# The format's other names, such as float32, are numpy's too.
_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4"}


def read_ply(path: Path, what: str) -> Cloud:
    with reading(path, what, TypeError), path.open("rb") as file:
        header = re.match(rb"(?s)ply\s.*?[\r\n]end_header[ \t]*\r?\n", file.read(16 * MAX_HEADER_BYTES))
        if not header:
            raise ValueError("it does not begin with a PLY header")
        encoding, count, dtype = _vertex_table(header[0].decode("latin-1"))
        check_cloud_size(path, count, dtype)
        file.seek(header.end())
        if encoding == "ascii":
            fields = read_rows(file, dtype, count)
        else:
            fields = np.fromfile(file, dtype, min(count, (path.stat().st_size - header.end()) // dtype.itemsize))
        if len(fields) != count:
            raise ValueError(f"it holds {len(fields)} of its {count} vertices")
        return Cloud(np.column_stack([fields[axis] for axis in "xyz"]))


def _vertex_table(header: str) -> tuple[str, int, np.dtype[np.void]]:
    preamble, *elements = re.split(r"(?m)^element\s+", header)
    encoding = next((name for name in _BYTE_ORDERS if re.search(rf"(?m)^format\s+{name}\s", preamble)), None)
    if encoding is None:
        raise ValueError(f"its format is none of {', '.join(_BYTE_ORDERS)}")
    if not elements or not (vertices := re.match(r"vertex\s+(\d+)", elements[0])):
        raise ValueError("its first element is not its vertices")
    properties = re.findall(r"(?m)^property\s+(\w+)\s+(\S+)", elements[0])
    if not {"x", "y", "z"} <= {name for _, name in properties} or any(kind == "list" for kind, _ in properties):
        raise ValueError("expected vertices with x, y and z, and no lists")
    dtype = np.dtype([(name, _TYPES.get(kind, kind)) for kind, name in properties])
    if any(dtype[name].kind not in "iuf" for _, name in properties):
        raise ValueError("its vertices have a property that is no number")
    return encoding, int(vertices[1]), dtype.newbyteorder(_BYTE_ORDERS[encoding])
