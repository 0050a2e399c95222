"""The camera that the benchmarks and the simulated cell look through."""

from graspd.values.frame import Intrinsics

SIZE = (480, 640)
INTRINSICS = Intrinsics(540, 540, 320, 240)
