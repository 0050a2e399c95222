"""Generated data, cached in seeded shards so that an interrupted run carries on where it stopped."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import joblib
from rich.progress import track

Shard = TypeVar("Shard")


def cached_shards(folder: Path, makers: Sequence[Callable[[], Shard]], jobs: int) -> list[Shard]:
    """What each of `makers` makes, calling only those whose shard `folder` lacks."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{index:05}.joblib" for index in range(len(makers))]
    missing = [index for index, path in enumerate(paths) if not path.exists()]
    if missing:
        workers = joblib.Parallel(jobs, return_as="generator_unordered")
        done = workers(joblib.delayed(_write)(makers[index], paths[index]) for index in missing)
        for _ in track(done, f"Generating {folder.name}", total=len(missing)):
            pass
    return [joblib.load(path) for path in paths]


def _write(make: Callable[[], Shard], path: Path) -> None:
    partial = path.with_suffix(".partial")
    joblib.dump(make(), partial)
    partial.replace(path)
