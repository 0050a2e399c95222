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
        workers = joblib.Parallel(jobs, return_as="generator")
        made = workers(joblib.delayed(makers[index])() for index in missing)
        # Written here, since the workers may be on other machines.
        for index, shard in zip(missing, track(made, f"Generating {folder.name}", total=len(missing)), strict=True):
            joblib.dump(shard, partial := paths[index].with_suffix(".partial"))
            partial.replace(paths[index])
    return [joblib.load(path) for path in paths]
