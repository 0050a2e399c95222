"""Writes that are whole or absent. Each is made beside its place, and moved there once it is all on the disk."""

import errno
import io
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from graspd.errors import InvalidInput


def write_file(path: Path, content: bytes, *, overwrite: bool, what: str = "") -> None:
    """A file that is overwritten keeps its permissions, and a link to it stays a link. `what` begins the error."""
    with _named_errors(path, what):
        if not overwrite and os.path.lexists(path):
            raise _error(errno.EEXIST)
        if path.exists() and not path.is_file():  # Such as a pipe or /dev/stdout, which must not be replaced.
            path.write_bytes(content)
            return
        target = Path(os.path.realpath(path))
        with _staging(target.parent) as staged:
            _store(staged, content)
            (_replace if overwrite else _add)(staged, target)


@contextmanager
def writing(path: Path, *, overwrite: bool, what: str = "") -> Iterator[io.BytesIO]:
    """For a library that wants a file. It gets one in memory, since few of them survive a failed write."""
    content = io.BytesIO()
    yield content
    write_file(path, content.getvalue(), overwrite=overwrite, what=what)


def write_files(folder: Path, contents: Mapping[str, bytes], *, overwrite: bool, what: str = "") -> None:
    """A new folder appears at once. In one that exists, the files move in this order once all of them are written."""
    with _named_errors(folder, what):
        if not overwrite and os.path.lexists(folder):
            raise _error(errno.EEXIST)
        with _staging(folder if folder.is_dir() else folder.parent) as staged:
            for name, content in contents.items():
                _store(staged / name, content)
            if not (overwrite and folder.is_dir()):
                staged.rename(folder)
                return
            for name in contents:
                _merge(staged, folder, Path(name))


@contextmanager
def _named_errors(path: Path, what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInput(f"{what}: cannot write {path}: {error.strerror}".removeprefix(": ")) from None


def _error(number: int) -> OSError:
    return OSError(number, os.strerror(number))


@contextmanager
def _staging(parent: Path) -> Iterator[Path]:
    """A free path on the same disk. What is made there has ordinary permissions, as a temporary file has not."""
    parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=parent, ignore_cleanup_errors=True) as hidden:
        yield Path(hidden, "staged")


def _store(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())  # A network share may say only now that it is full.


def _replace(staged: Path, target: Path) -> None:
    if target.exists():
        if not os.access(target, os.W_OK):  # Renaming would pass over the file's protection.
            raise _error(errno.EACCES)
        shutil.copymode(target, staged)
    staged.replace(target)


def _add(staged: Path, target: Path) -> None:
    try:
        target.hardlink_to(staged)  # Unlike a rename, it fails if another writer has taken the name.
    except OSError:
        if os.path.lexists(target):
            raise _error(errno.EEXIST) from None
        staged.rename(target)  # FAT and some shares have no hard links.


def _merge(staged: Path, folder: Path, name: Path) -> None:
    """Move a file, or else the whole of the first folder on its path that is new."""
    moved = next((part for part in reversed(name.parents) if not (folder / part).exists()), name)
    if (staged / moved).exists():
        _replace(staged / moved, folder / moved)
