"""Allocator settings for long-running processes that handle a large array on every call."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def keep_freed_memory(megabytes: int) -> None:
    """Stop glibc handing each frame's buffers back to the system; faulting them in again costs milliseconds."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, megabytes << 20)
