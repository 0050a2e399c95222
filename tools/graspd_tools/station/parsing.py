"""What callers send: small JSON objects, rows of numbers, and poses."""

import json
import math
import re
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from graspd import InvalidInput
from graspd.geometry import Array, as_numbers, make_pose
from graspd.values.frame import checked_camera_pose

MAX_BODY = 64 << 10  # Bytes: room for 256 obstacles at full precision.
MAX_NESTING = 8
FLANGE = "world_from_flange"


def json_object(body: bytes, field: str) -> dict[str, Any]:
    """An empty body is an empty object. A null stands for a value that was left out."""
    try:
        text = body.decode(json.detect_encoding(body)).strip()
        value = json.loads(text or "{}", object_pairs_hook=_table)
        _check_nesting(value, 1)
    except InvalidInput:
        raise
    except RecursionError:
        raise InvalidInput(f"{field}: it is nested over {MAX_NESTING} deep") from None
    except ValueError as error:
        raise InvalidInput(f"{field}: expected JSON: {error}") from None
    if not isinstance(value, dict):
        raise InvalidInput(f'{field}: expected a JSON object, such as {{}} or {{"min_score": 0.8}}')
    return value


def _table(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for written, value in pairs:
        key = re.sub(r"[\s-]+", "_", written.strip().lower())
        if key in table:
            raise InvalidInput(f"{key:.64}: it is given twice")
        table[key] = value
    return {key: value for key, value in table.items() if value is not None}


def _check_nesting(value: object, level: int) -> None:
    if isinstance(value, dict | list):
        if level > MAX_NESTING:
            raise RecursionError
        for inner in value.values() if isinstance(value, dict) else value:
            _check_nesting(inner, level + 1)


def numbers_in(text: str, field: str) -> list[float]:
    """Apart by commas or by spaces, and perhaps in brackets, as URScript's "p[0.4, 0, 0.3, 0, 3.14, 0]" is."""
    inner = re.sub(r"^p?[\[(](.*)[\])]$", r"\1", text.strip().replace("−", "-"), flags=re.IGNORECASE)
    # Never by both: with decimal commas, "0,4 0,1 0,3" would pass for six numbers.
    words = inner.split(",") if "," in inner else inner.split()
    try:
        return [float(word) for word in words]
    except ValueError:
        raise InvalidInput(f"{field}: expected numbers with a point for decimals, got {text!r:.80}") from None


def flange_pose(value: Any) -> Array:
    """From a 4×4, or from metres and a rotation vector."""
    value = numbers_in(value, FLANGE) if isinstance(value, str) else value
    if not isinstance(value, list) or len(value) not in (4, 6):
        raise InvalidInput(f"{FLANGE}: expected x, y, z, rx, ry, rz in metres and radians, or in JSON a 4×4")
    if len(value) == 6:
        position, turn = as_numbers(value, FLANGE, (6,)).reshape(2, 3)
        if (angle := math.hypot(*turn)) > 2 * np.pi:
            raise InvalidInput(f"{FLANGE}: it turns by {angle:.4g}; give a rotation vector in radians")
        value = make_pose(Rotation.from_rotvec(turn).as_matrix(), position)
    return checked_camera_pose(value, FLANGE)
