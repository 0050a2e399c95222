"""How the models and the simulator compile their inner loops.

Kernels release the GIL and do not check indices. They are cached on disk, until anything that they read is edited.
"""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numba import njit
from numba.extending import intrinsic

from graspd_kernels.cache import cache_for


class _Decorator(Protocol):
    def __call__[Function: Callable[..., Any]](self, function: Function, /) -> Function: ...


def _cached(fastmath: bool) -> _Decorator:
    def decorate[Function: Callable[..., Any]](function: Function) -> Function:
        compiled: Function = njit(function, nogil=True, error_model="numpy", fastmath=fastmath)
        compiled._cache = cache_for(function)  # type: ignore[attr-defined]
        return compiled

    return decorate


kernel = _cached(fastmath=False)
fast_kernel = _cached(fastmath=True)
"""May reorder sums, and assumes that there is no NaN or infinity."""
inlined: _Decorator = njit(error_model="numpy", fastmath=True, inline="always")


def _choose(name: str, comparison: str) -> Callable[[Any, Any], np.float32]:
    def typed(_: Any, a: Any, b: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.select(builder.fcmp_ordered(comparison, *values, flags=["fast"]), *values, flags=["fast"])

        return a(a, a), generate

    typed.__name__ = name
    chooser: Callable[[Any, Any], np.float32] = intrinsic(typed)
    return chooser


# A loop that reduces floats with Python's own min or max does not vectorise, and is six times slower.
least, greatest = _choose("least", "<"), _choose("greatest", ">")
