"""The gripper file: TOML whose keys are the fields of a `Gripper` or a `Cup`."""

import tomllib
from pathlib import Path
from typing import Any, Literal, get_args

from graspd.errors import InvalidInput

FORMAT = 1
MAX_BYTES = 64 << 10

Kind = Literal["fingers", "cup"]


def read_settings(path: Path) -> tuple[Kind, dict[str, Any]]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError("it is over 64 KiB")
        settings: dict[str, Any] = _lower_case(tomllib.loads(path.read_text("utf-8-sig")))
    except UnicodeError:
        raise InvalidInput(f"gripper: the file is not UTF-8 text; save it as UTF-8 (in {path})") from None
    except (OSError, ValueError, RecursionError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InvalidInput(f"gripper: cannot read the TOML file: {cause} (in {path})") from None
    if str(version := settings.pop("format", FORMAT)) != str(FORMAT):
        raise InvalidInput(f"gripper.format: this release reads format {FORMAT}, not {version!r} (in {path})")
    kind: Any = str(settings.pop("kind", "fingers")).strip().lower()
    if kind not in get_args(Kind):
        raise InvalidInput(f"gripper.kind: no kind {kind!r:.64}; known: {', '.join(get_args(Kind))} (in {path})")
    if kind != "cup" and "vacuum" in settings:
        raise InvalidInput(f'gripper.kind: a file that gives a vacuum must say kind = "cup" (in {path})')
    return kind, settings


def check_settings(settings: dict[str, Any], required: dict[str, bool]) -> dict[str, Any]:
    """`required` has every key that may be given, and says whether it must be."""
    # A misspelt key must not pass for an absent one: the hand would be planned smaller than it is.
    if unknown := [key for key in settings if key not in required]:
        raise InvalidInput(f"gripper: no setting {unknown[0]!r:.64}; known: {', '.join(required)}")
    if missing := [key for key, needed in required.items() if needed and key not in settings]:
        raise InvalidInput(f"gripper: the file lacks {', '.join(missing)}")
    boxes = settings.get("boxes", [])
    if not isinstance(boxes, list) or not all(isinstance(box, dict) and box.keys() == {"low", "high"} for box in boxes):
        raise InvalidInput("gripper.boxes: expected [[boxes]] tables, each with low and high and nothing else")
    return settings | {"boxes": [(box["low"], box["high"]) for box in boxes]}


def _lower_case(value: Any) -> Any:
    if isinstance(value, list):
        return [_lower_case(each) for each in value]
    if not isinstance(value, dict):
        return value
    table: dict[str, Any] = {}
    for key, each in value.items():
        if key.lower() in table:
            raise ValueError(f"{key} is given twice")
        table[key.lower()] = _lower_case(each)
    return table
