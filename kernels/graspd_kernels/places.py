"""Where kernels are cached. A cache holds code, so no temporary folder is a fallback: others could plant theirs."""

import inspect
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import dropwhile
from pathlib import Path
from typing import Any

from numba import config
from numba.core import caching


def cache_folders(function: Callable[..., Any]) -> Iterator[Path]:
    """numba's own places in its own order, as far as the first that can be written. The others may still be read."""
    source = inspect.getfile(function)
    chosen = [caching.UserProvidedCacheLocator] if config.CACHE_DIR else []
    for locator in [*chosen, caching.InTreeCacheLocator, caching.UserWideCacheLocator]:
        folder = Path(locator(function, source).get_cache_path()).absolute()
        with suppress(OSError):
            folder.mkdir(0o755, parents=True, exist_ok=True)
            # Python itself runs what it finds beside the source.
            if locator is caching.InTreeCacheLocator or not _others_could_write(folder):
                yield folder
                if os.access(folder, os.W_OK):
                    return


def _others_could_write(folder: Path) -> bool:
    """Whether it is open to all, or another user made part of its path inside a folder that is, such as /tmp."""
    if os.name != "posix":
        return False
    for path in (folder, folder.resolve()):
        steps = [step.stat() for step in (*reversed(path.parents), path)]
        exposed = list(dropwhile(lambda step: not step.st_mode & stat.S_IWOTH, steps))[1:]
        if any(step.st_uid not in (0, os.geteuid()) for step in exposed):
            return True
    return bool(folder.stat().st_mode & stat.S_IWOTH)
