"""When a cached kernel is stale. numba watches only a kernel's own file, but compiles in all that the kernel reads."""

import hashlib
from collections.abc import Callable, Iterator
from enum import EnumType
from functools import cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

LIBRARIES = ("numpy", "numba", "math")  # numba supplies their code, and stamps its cache with its own version.


class Stamp:
    """A digest of a kernel's code and of every kernel and constant that it reaches.

    It is worked out when the cache is read or written: as a kernel is defined, the rest of its module is still missing.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(repr(list(_facts(self._function, (), set()))).encode()).hexdigest()

    def __eq__(self, stored: object) -> bool:
        return stored == self.digest

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (self.digest,)


def _facts(value: Any, names: tuple[str, ...], seen: set[object]) -> Iterator[object]:
    """All that compiled code can depend on in `value`, where the code that reads it uses `names`."""
    parts: list[Any] = []
    if isinstance(value, np.ndarray):
        yield value.dtype.str, value.shape, value.tobytes()
    elif isinstance(value, bool | int | float | complex | str | bytes | np.generic | np.dtype | slice | None):
        yield value
    elif isinstance(value, tuple):
        yield len(value), getattr(value, "_fields", None)
        parts = list(value)
    elif isinstance(value, frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names
        parts = list(value.co_consts)
    elif isinstance(value, EnumType):
        yield repr(value.__members__)
    elif isinstance(value, type):
        # Kernels reach a named tuple's fields by their places.
        yield value.__name__, getattr(value, "_fields", None)
        parts = list(value.__annotations__.values()) if hasattr(value, "_fields") else []
    elif isinstance(value, ModuleType):
        yield value.__name__
        if value.__name__.partition(".")[0] not in LIBRARIES and (value, names) not in seen:
            seen.add((value, names))
            parts = [vars(value)[name] for name in names if name in vars(value)]
    elif isinstance(value, FunctionType):
        yield value.__qualname__
        if value.__module__.partition(".")[0] not in LIBRARIES and value not in seen:
            seen.add(value)
            names = _names_in(value.__code__)
            parts = [value.__code__, value.__defaults__, *value.__annotations__.values()]
            parts += [cell.cell_contents for cell in value.__closure__ or ()]
            parts += [value.__globals__[name] for name in names if name in value.__globals__]
    elif hasattr(value, "__wrapped__"):  # A kernel or an intrinsic.
        yield sorted(getattr(value, "targetoptions", {}).items())
        parts = [value.__wrapped__]
    else:
        yield getattr(value, "__name__", None)
    for part in parts:
        yield from _facts(part, names, seen)


def _names_in(code: CodeType) -> tuple[str, ...]:
    nested = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return sum(nested, code.co_names)
