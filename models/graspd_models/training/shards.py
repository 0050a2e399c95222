"""Generated data, cached in seeded shards so that an interrupted run carries on where it stopped."""

from collections.abc import Callable, Sequence
from pathlib import Path

import joblib
from rich.progress import track

from graspd.writing import writing
from graspd_models.runtime.titles import plain
from graspd_models.training import revision
from graspd_models.training.provenance import read_stamp, reuse, stamp


def cached_shards[Shard](folder: Path, makers: Sequence[Callable[[], Shard]], jobs: int) -> list[Shard]:
    """What each of `makers` makes, calling only those whose shard `folder` lacks."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{index:05}.joblib" for index in range(len(makers))]
    missing = [index for index, path in enumerate(paths) if not path.exists()]
    if missing:
        workers = joblib.Parallel(jobs, return_as="generator")
        made = workers(joblib.delayed(_signed)(makers[index]) for index in missing)
        shown = track(made, plain(f"Generating {folder.name}"), total=len(missing))
        # Written here, since the workers may be on other machines.
        for index, (shard, maker) in zip(missing, shown, strict=True):
            stamp(paths[index], maker)
            with writing(paths[index], overwrite=True) as file:
                joblib.dump(shard, file)
    for path in paths:
        reuse(read_stamp(path))
    return [joblib.load(path) for path in paths]


def _signed[Shard](make: Callable[[], Shard]) -> tuple[Shard, revision.Revision]:
    """A worker on another machine may have other code."""
    return make(), revision.RUNNING
