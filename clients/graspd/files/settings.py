"""A camera file's contents, whatever its syntax, as nested dicts whose keys have only small letters and digits."""

import json
import re
import struct
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import yaml

from graspd.errors import InvalidInput
from graspd.files.images import arrays_in
from graspd.files.reading import check_length, read_text, reading
from graspd.geometry import Array

MAX_MEBIBYTES, MAX_YAML_CHARACTERS = 16, 256 << 10  # BOP's files list every image. Parsing YAML is far slower.
MAX_VALUES, MAX_TABLES, MAX_YAML_VALUES, MAX_ARRAYS = 1_500_000, 300_000, 30_000, 1000
MAX_NESTING, MAX_KEY_CHARACTERS, MAX_VALUE_CHARACTERS = 32, 256, 4096
MAX_MATRIX_SIDE, MAX_UNPACKED_MEBIBYTES = 16, 128
_MAT_COMPRESSED = 15
Settings = dict[str, Any]
_BETWEEN_NUMBERS = r"[\s,;\[\]()]+"


class _Key(str):
    """A plain key that keeps its spelling, for messages."""

    written: str


def read_settings(path: Path) -> Settings:
    """A file of bare numbers is taken as the camera's matrix."""
    with reading(path, "camera", yaml.YAMLError):
        match path.suffix.lower():
            case ".mat":
                settings = _from_mat(path)
            case ".npy" | ".npz":
                settings = _from_numpy(path)
            case _:
                settings = _from_text(read_text(path, MAX_MEBIBYTES).strip())
        if not isinstance(settings, dict):
            raise ValueError("expected a camera matrix, or named values such as fx, fy, cx and cy")
        return settings


def as_written(key: str) -> str:
    return getattr(key, "written", key)


def numbers_in(value: Any, key: str) -> Array:
    """In row order, from a number, text, nested lists, or OpenCV's and ROS's rows, cols and data."""
    value = value.get("data", value) if isinstance(value, dict) else value
    if isinstance(value, dict):
        raise InvalidInput(f"{key}: expected numbers, got the keys {', '.join(map(as_written, value)):.60}")
    if len(text := str(value)) > MAX_VALUE_CHARACTERS:
        raise InvalidInput(f"{key}: expected a few numbers, got {len(text):,} characters")
    try:
        numbers = np.array([float(word.strip("'")) for word in words_of(text)])
    except ValueError:
        raise InvalidInput(f"{key}: expected numbers, got {value!r:.60}") from None
    if not np.isfinite(numbers).all():
        raise InvalidInput(f"{key}: holds NaN or infinity")
    return numbers


def plain(name: object) -> str:
    return re.sub("(?<!para)meters", "metres", re.sub(r"[^a-z0-9]", "", str(name).lower()))


def words_of(text: str) -> list[str]:
    return [word for word in re.split(_BETWEEN_NUMBERS, text.replace("−", "-")) if word]


def _from_text(text: str) -> Any:
    text = text.replace("\N{NO-BREAK SPACE}", " ")  # As pasted from a web page.
    if text.startswith("{"):
        return _from_json(text)
    if text.startswith("<"):
        if text.count("<") + text.count("=") > MAX_TABLES or "<!ENTITY" in text:
            raise ValueError(f"it has over {MAX_TABLES:,} tags and attributes, or defines entities")
        return _from_xml(ElementTree.fromstring(text))
    if len(text) > MAX_YAML_CHARACTERS:
        raise ValueError("it is over 256 KiB, the limit for YAML and plain text")
    bare = re.sub(r"(?m)#.*$", "", text)
    if re.fullmatch(r"[-−+.\deE\s,;\[\]()]+", bare):
        return {"k": bare}
    if re.search(r"(?im)^\[left_cam_\w+\]", text):
        raise ValueError(
            "a ZED's factory file is for its raw images, and its depth is rectified; give the SDK's rectified "
            "intrinsics instead, from calibration_parameters.left_cam"
        )
    # OpenCV's first line is no valid directive, and `rostopic echo` ends each message with a document marker.
    text = re.sub(r"(?i)^%yaml.*", "", text).expandtabs()
    try:
        return _from_yaml(next(iter(yaml.compose_all(text, _BoundedLoader)), None))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ValueError(
            f"it is not JSON, XML or a matrix, and as YAML, line {line} is wrong: {error.problem}"
        ) from None


def _from_json(text: str) -> Any:
    if text.count(",") > MAX_VALUES or max(text.count(":"), text.count("[") + text.count("{")) > MAX_TABLES:
        raise ValueError(f"it is over the limit of {MAX_VALUES:,} values, or of {MAX_TABLES:,} keys or lists")
    try:
        settings = json.loads(text, object_pairs_hook=_table)
        _check_nesting(settings, 1)
    except RecursionError:
        raise ValueError(f"it is nested over {MAX_NESTING} deep") from None
    return settings


def _check_nesting(value: Settings | list[Any], level: int) -> None:
    if level > MAX_NESTING:
        raise RecursionError
    for inner in value.values() if isinstance(value, dict) else value:
        if isinstance(inner, dict | list):
            _check_nesting(inner, level + 1)


class _BoundedLoader(yaml.BaseLoader):
    """PyYAML's time for each value grows with the nesting around it, so it is stopped as it goes."""

    _level = _count = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._level, self._count = self._level + 1, self._count + 1
        if self.check_event(yaml.AliasEvent):
            raise ValueError("YAML aliases are not read")
        if self._level > MAX_NESTING:
            raise ValueError(f"it is nested over {MAX_NESTING} deep")
        if self._count > MAX_YAML_VALUES:
            raise ValueError(f"it is over the limit of {MAX_YAML_VALUES:,} values in YAML")
        node = super().compose_node(parent, index)
        self._level -= 1
        return node


def _from_yaml(node: Any) -> Any:
    if isinstance(node, yaml.MappingNode):
        return _table((key.value, _from_yaml(value)) for key, value in node.value)
    if isinstance(node, yaml.SequenceNode):
        return [_from_yaml(each) for each in node.value]
    return None if node is None or node.value in ("null", "~") else node.value


def _from_xml(element: ElementTree.Element, level: int = 1) -> Any:
    if level > MAX_NESTING:
        raise ValueError(f"it is nested over {MAX_NESTING} deep")
    return _table((child.tag, _from_xml(child, level + 1)) for child in element) if len(element) else element.text or ""


def _from_numpy(path: Path) -> Settings:
    """An npy file is the matrix alone. An npz names its arrays, and may hold images or corners too."""
    arrays = arrays_in(path, MAX_MATRIX_SIDE**2, MAX_ARRAYS)
    if not arrays:
        raise ValueError("it holds no array of numbers small enough to be a camera matrix")
    if len(arrays) == 1 and (only := next(iter(arrays.values()))).shape != (4,) and next(iter(arrays)) in ("", "arr_0"):
        return {"k": only.tolist()}
    if "" in arrays:
        raise ValueError("four numbers could be in any order; save the 3×3 matrix, or an npz of fx, fy, cx and cy")
    settings = _table((name, values.tolist()) for name, values in arrays.items())
    if np.shape(size := settings.get("imagesize", ())) == (2,):  # As cv2.calibrateCamera takes it.
        settings = {"width": size[0], "height": size[1]} | settings
    if path.suffix.lower() == ".npz":
        with ZipFile(path) as archive:
            settings |= _unread({name.removesuffix(".npy") for name in archive.namelist()} - arrays.keys())
    return settings


def _unread(names: set[str]) -> Settings:
    """Arrays that are too large to be intrinsics. Only their names are kept, since one may hold poses."""
    return {"unread": {name: ["1 array"] for name in map(plain, sorted(names))}} if names else {}


def _from_mat(path: Path) -> Settings:
    from scipy.io import loadmat, matlab, whosmat

    with reading(path, "camera", matlab.MatReadError, TypeError, IndexError):
        check_length(path, MAX_MEBIBYTES)
        _check_unpacked_length(path.read_bytes())
        if len(variables := whosmat(path)) > MAX_ARRAYS:
            raise ValueError(f"it is over the limit of {MAX_ARRAYS} variables")
        # A cell or a struct of any shape may unpack to any size.
        flat = [
            (name, shape)
            for name, shape, kind in variables
            if re.fullmatch(r"u?int\d+|single|double|logical|char", kind)
        ]
        small = [name for name, shape in flat if max(shape) <= MAX_MATRIX_SIDE and len(shape) == 2]
        values = loadmat(path, variable_names=small, squeeze_me=True)
    settings = _table((name, getattr(values[name], "tolist", lambda name=name: values[name])()) for name in small)
    others = {name for name, _, _ in variables} - set(small)
    if "cls_indexes" in {name for name, _, _ in variables}:  # GraspNet's and YCB-Video's poses are their objects'.
        others.discard("poses")
    return settings | _unread(others)


def _check_unpacked_length(mat: bytes) -> None:
    """scipy unpacks the start of every variable just to name it, and zeros pack a thousand to one."""
    order, start, left = {b"IM": "<", b"MI": ">"}.get(mat[126:128]), 128, MAX_UNPACKED_MEBIBYTES << 20
    while order and start + 8 <= len(mat):
        kind, length = struct.unpack_from(f"{order}II", mat, start)
        if kind == _MAT_COMPRESSED:
            left -= len(zlib.decompressobj().decompress(mat[start + 8 : start + 8 + length], left + 1))
        if left < 0:
            raise ValueError(f"it unpacks to over {MAX_UNPACKED_MEBIBYTES} MiB")
        start += 8 + length


def _table(pairs: Iterable[tuple[object, Any]]) -> Settings:
    table: Settings = {}
    for name, value in pairs:
        if len(str(name)) > MAX_KEY_CHARACTERS:
            raise ValueError(f"it has a key of over {MAX_KEY_CHARACTERS} characters")
        key = _Key(plain(name))
        key.written = str(name)
        if key in table and table[key] != value:
            raise ValueError(f"{name} is given twice")
        table[key] = value
    return table
