"""A cached kernel is used until anything that it reads is edited."""

import os
import subprocess
import sys

import pytest

SOURCES = {
    "numbers_": """
from enum import IntEnum
from typing import NamedTuple
import numpy as np
SCALE, SHIFT, TABLE, UNUSED = 2, 100, np.array([1000, 0]), 0
class Code(IntEnum):
    ONE = 10_000
class Pair(NamedTuple):
    first: int; second: int
def later(): return 100_000
""",
    "inner": """
from graspd_kernels import inlined, kernel
from numbers_ import SCALE
@inlined
def scaled(x): return SCALE * x
@kernel
def middle(x): return scaled(x) + 10
""",
    "outer": """
import numbers_
from graspd_kernels import kernel
from inner import middle
from numbers_ import TABLE, Code, Pair, later
@kernel
def total(pair: Pair): return middle(pair.first) + numbers_.SHIFT + TABLE[0] + Code.ONE.value + LATER
LATER = later()
print(total(Pair(first=1, second=3)), sum(total.stats.cache_hits.values()))
""",
}


def run(folder):
    """The kernel's answer in a new process, and whether it came from the cache."""
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(folder / "cache")}
    printed = subprocess.check_output([sys.executable, "-B", "outer.py"], cwd=folder, env=environment)
    answer, hits = map(int, printed.split())
    return answer, hits > 0


@pytest.mark.parametrize(
    ("module", "before", "after", "answer", "cached"),
    [
        ("numbers_", "= 2, 100", "= 5, 100", 111_115, False),
        ("numbers_", "2, 100", "2, 200", 111_212, False),
        ("numbers_", "[1000,", "[2000,", 112_112, False),
        ("numbers_", "= 10_000", "= 20_000", 121_112, False),
        ("numbers_", "100_000", "200_000", 211_112, False),
        ("numbers_", "first: int; second: int", "second: int; first: int", 111_112, False),
        ("inner", "SCALE * x", "SCALE + x", 111_113, False),
        ("inner", "+ 10", "+ 20", 111_122, False),
        ("numbers_", "]), 0", "]), 1", 111_112, True),
    ],
)
def test_an_edit_in_another_file_recompiles_the_kernels_that_read_it(tmp_path, module, before, after, answer, cached):
    for name, source in SOURCES.items():
        (tmp_path / f"{name}.py").write_text(source)
    assert run(tmp_path) == (111_112, False)
    (tmp_path / f"{module}.py").write_text(SOURCES[module].replace(before, after))
    assert run(tmp_path) == (answer, cached)
