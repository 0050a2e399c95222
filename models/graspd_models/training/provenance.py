"""What a manifest says of its making: the command, the code, and the code behind any cached work that was reused."""

import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from graspd.writing import write_file
from graspd_models.training import revision

NO_COMMAND = "none: made from Python"
FOLDER = "DIR"  # Stands for a user's path: manifests are passed around.

_reused: set[str] = set()
"""The revisions whose work this process has taken up. A process runs one command."""


def command_line(*arguments: str, **options: Path | str | float | list[str] | None) -> str:
    """A graspd command, with no paths in it. An option that is None or False is left out, and a list is repeated."""
    words = ["graspd", *arguments]
    for name, given in options.items():
        flag = f"--{name.replace('_', '-')}"
        for value in given if isinstance(given, list) else [given]:
            if value is True:
                words.append(flag)
            elif value is not None and value is not False:
                words += [flag, _word(value)]
    return shlex.join(words)


def _word(value: Path | str | float) -> str:
    if isinstance(value, Path):
        return FOLDER
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def public_name(source: str) -> str:
    """Of a pretrained model, which is either a name on the hub or a user's folder."""
    return FOLDER if Path(source).exists() or Path(source).is_absolute() else source


def origin(command: str) -> dict[str, Any]:
    """The manifest's fields for whatever this process writes."""
    others = _reused - {str(revision.RUNNING)}
    return {"command": command, **revision.RUNNING._asdict(), "resumed_from": sorted(others)}


def reuse(revisions: Iterable[str]) -> None:
    _reused.update(revisions)


def stamp(cached: Path, maker: revision.Revision | None = None) -> None:
    """Note beside a file which revisions went into it. `maker` is a worker's, where one made it."""
    revisions = {str(revision.RUNNING), str(maker or revision.RUNNING), *_reused}
    write_file(_stamp_of(cached), "\n".join(sorted(revisions)).encode(), overwrite=True)


def read_stamp(cached: Path) -> list[str]:
    path = _stamp_of(cached)
    return (path.read_text().split() if path.exists() else []) or [revision.UNKNOWN]


def _stamp_of(cached: Path) -> Path:
    return cached.with_name(f"{cached.name}.revisions")
