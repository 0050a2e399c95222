"""A camera file's contents, whatever its syntax, as nested dicts whose keys have only small letters and digits."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import yaml

from graspd.files.reading import check_length, read_text, reading

MAX_MEBIBYTES, MAX_YAML_CHARACTERS = 16, 256 << 10  # BOP's files list every image. Parsing YAML is far slower.
Settings = dict[str, Any]
_BETWEEN_NUMBERS = r"[\s,;\[\]()]+"


def read_settings(path: Path) -> Settings:
    """A file of bare numbers is taken as the camera's matrix."""
    with reading(path, "camera", yaml.YAMLError):
        check_length(path, MAX_MEBIBYTES)
        settings = _from_mat(path) if path.suffix.lower() == ".mat" else _from_text(read_text(path).strip())
        if not isinstance(settings, dict):
            raise ValueError("expected a camera matrix, or named values such as fx, fy, cx and cy")
        return settings


def plain(name: object) -> str:
    return re.sub(r"[^a-z0-9]", "", str(name).lower()).replace("meters", "metres")


def words_of(text: str) -> list[str]:
    return [word for word in re.split(_BETWEEN_NUMBERS, text.replace("−", "-")) if word]


def _from_text(text: str) -> Any:
    text = text.replace("\N{NO-BREAK SPACE}", " ")  # As pasted from a web page.
    if text.startswith("{"):
        return json.loads(text, object_pairs_hook=_table)
    if text.startswith("<"):
        return _from_xml(ElementTree.fromstring(text))
    bare = re.sub(r"(?m)#.*$", "", text)
    if re.fullmatch(r"[-−+.\deE\s,;\[\]()]+", bare):
        return {"k": bare}
    if len(text) > MAX_YAML_CHARACTERS:
        raise ValueError("it is over 256 KiB")
    # OpenCV's first line is no valid directive, and `rostopic echo` ends each message with a document marker.
    text = re.sub(r"(?i)^%yaml.*", "", text).expandtabs()
    if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.BaseLoader)):
        raise ValueError("YAML aliases are not read")
    return _from_yaml(next(iter(yaml.compose_all(text, yaml.BaseLoader)), None))


def _from_yaml(node: Any) -> Any:
    if isinstance(node, yaml.MappingNode):
        return _table((key.value, _from_yaml(value)) for key, value in node.value)
    if isinstance(node, yaml.SequenceNode):
        return [_from_yaml(each) for each in node.value]
    return node and node.value


def _from_xml(element: ElementTree.Element) -> Any:
    return _table((child.tag, _from_xml(child)) for child in element) if len(element) else element.text or ""


def _from_mat(path: Path) -> Settings:
    from scipy.io import loadmat, matlab, whosmat

    with reading(path, "camera", matlab.MatReadError, TypeError, IndexError):
        small = [name for name, shape, _ in whosmat(path) if max(shape) <= 16 and len(shape) == 2]
        values = loadmat(path, variable_names=small, squeeze_me=True)
    return _table((name, getattr(values[name], "tolist", lambda name=name: values[name])()) for name in small)


def _table(pairs: Iterable[tuple[object, Any]]) -> Settings:
    table: Settings = {}
    for key, value in pairs:
        if plain(key) in table and table[plain(key)] != value:
            raise ValueError(f"{key} is given twice")
        table[plain(key)] = value
    return table
