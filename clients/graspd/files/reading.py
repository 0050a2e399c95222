"""What every reader shares."""

import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile

from PIL import Image

from graspd.errors import InvalidInput

# What the formats' libraries raise for a damaged file.
_FAULTS = (OSError, ValueError, EOFError, SyntaxError, RuntimeError, KeyError, BadZipFile, struct.error, zlib.error)


@contextmanager
def reading(path: Path, what: str, *faults: type[Exception]) -> Iterator[None]:
    caught: tuple[type[Exception], ...] = (*_FAULTS, *faults, Image.DecompressionBombError)
    try:
        yield
    except InvalidInput:
        raise
    except caught as error:
        raise InvalidInput(f"{what}: cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def check_length(path: Path, mebibytes: int) -> None:
    if path.stat().st_size > mebibytes << 20:
        raise ValueError(f"it is over {mebibytes} MiB")


def read_text(path: Path, mebibytes: int = 64) -> str:
    """With any line ends as "\\n". The limit holds for a pipe too, which has no length."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read((mebibytes << 20) + 1)
    except UnicodeError:
        raise ValueError("it is not UTF-8 text; save it as UTF-8") from None
    if len(text) > mebibytes << 20:
        raise ValueError(f"it is over {mebibytes} MiB")
    return text


def by_number(name: object) -> list[str]:
    """A key that sorts 9 before 10."""
    return [part.zfill(24) if part.isdecimal() else part for part in re.split(r"(\d+)", str(name))]
