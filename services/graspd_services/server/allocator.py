"""Memory care for long-running processes that handle a large array on every call."""

import ctypes
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core.event import install_recorder

from graspd_kernels import cache

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_RESTARTED = "GRASPD_RESTARTED"


def keep_freed_memory(megabytes: int, arenas: int = 1) -> None:
    """Stop glibc handing each frame's buffers back to the system; faulting them in again costs milliseconds."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, megabytes << 20)
        libc.mallopt(_M_ARENA_MAX, arenas)  # Each keeps that much, but threads that share one wait for each other.


def return_freed_memory() -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def prepare_to_train() -> None:
    """Each step of training frees far more than a frame does."""
    keep_freed_memory(1024)


@contextmanager
def restart_if_compiled() -> Iterator[None]:
    """Start this command afresh, once, if the block compiled and cached kernels. The compiler keeps its 300 MB."""
    with install_recorder("numba:compile") as compiled:
        yield
    if compiled.buffer and not cache.unsaved and os.name == "posix" and _RESTARTED not in os.environ:
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], {**os.environ, _RESTARTED: "1"})
