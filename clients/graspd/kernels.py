"""How the models and the simulator compile their inner loops. It needs numba; the client never imports it.

Kernels are cached on disk, release the GIL, and do not check indices. The cache notices an edit only to a kernel's
own file: after editing one that another file calls, delete the `__pycache__` folders.
"""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import numpy as np
from numba import njit
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])


class _Decorator(Protocol):
    def __call__(self, function: Function, /) -> Function: ...


kernel: _Decorator = njit(cache=True, nogil=True, error_model="numpy", fastmath=False)
fast_kernel: _Decorator = njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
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
