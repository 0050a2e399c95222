"""The kernels' cache on disk. It only saves time, so nothing that is wrong with it stops a kernel from running."""

import hashlib
import logging
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from numba import config
from numba.core import caching, serialize

from graspd_kernels.places import cache_folders
from graspd_kernels.stamps import Stamp

unsaved: list[str] = []
"""The kernels that this process compiled and could not store. The next process will compile them again."""


def cache_for(function: Callable[..., Any]) -> Any:
    # The setting is the whole process's, and a caller's own numba code is not ours to change.
    theirs, config.CACHE_LOCATOR_CLASSES = config.CACHE_LOCATOR_CLASSES, f"{__name__}.{_Anywhere.__name__}"
    try:
        cache = caching.FunctionCache(function)
    finally:
        config.CACHE_LOCATOR_CLASSES = theirs
    cache._cache_file = _Store(function, cache._impl.filename_base)
    return cache


class _Anywhere(caching.InTreeCacheLocator):  # type: ignore[misc]
    """numba's own locators refuse to define a kernel unless they can write a folder."""

    def ensure_cache_path(self) -> None:
        pass


class _Files(caching.IndexDataCacheFile):  # type: ignore[misc]
    def _load_index(self) -> Any:
        with suppress(Exception):  # A damaged pickle can raise anything. The next save replaces it.
            return dict(super()._load_index())
        return {}


class _Store:
    """One kernel's machine code, for each key: its arguments' types and the CPU."""

    def __init__(self, function: Callable[..., Any], name: str) -> None:
        self._function, self._name, self._stamp = function, name, Stamp(function)

    def load(self, key: object) -> Any:
        for files in self._places():
            with suppress(Exception):
                seal, entry = files.load(key)
                if seal == self._seal(entry):
                    stored_key, code = pickle.loads(entry)
                    if stored_key == key:
                        return code
        return None

    def save(self, key: object, code: object) -> None:
        entry = serialize.dumps((key, code))
        for files in self._places():
            with suppress(OSError):
                files.save(key, (self._seal(entry), entry))
                return
        if not unsaved:
            logging.getLogger("graspd").warning(
                "Kernels cannot be cached, so each start compiles them. "
                "Set NUMBA_CACHE_DIR to a folder of your own, with room in it."
            )
        unsaved.append(self._name)

    def _seal(self, entry: bytes) -> bytes:
        """Damaged code would crash the process. And numba writes its index first, so after a failed write the index
        names a file that holds older code."""
        return hashlib.sha256(self._stamp.digest.encode() + entry).digest()

    def _places(self) -> Iterator[_Files]:
        return (_Files(str(folder), self._name, self._stamp) for folder in cache_folders(self._function))
