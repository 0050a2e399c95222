"""The cell's fixed camera. It has its own renderer, ten times as quick as PyBullet's, so training sees fresh light."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator

from graspd.geometry import Array, invert, look_at, transform, unit
from graspd.values.frame import Intrinsics
from graspd.values.grippers import FRANKA_HAND
from graspd_sim.physics.objects import make_object
from graspd_sim.physics.solids import Solid, box
from graspd_sim.sensors.raster import rasterise
from graspd_sim.stacking.cell import BIN_HALF, BLOCK, WALLS, State, Toy

SIZE, INTRINSICS = (240, 320), Intrinsics(400, 400, 159.5, 119.5)
CAMERA_FROM_BASE = invert(look_at((1.08, 0, 0.72), (0.52, 0, 0.03)))
_DRAWN_HAND = replace(FRANKA_HAND, base_thickness=FRANKA_HAND.tip_thickness).solid  # With straight fingers.
_PAINTS = np.array([(0.85, 0.12, 0.1), (0.12, 0.65, 0.2), (0.12, 0.25, 0.85), (0.92, 0.82, 0.15)])
_CUBE = Solid([box((1, 1, 1))]).triangles
_GRAIN = np.random.default_rng(0).normal(0, 3, (2 * SIZE[0], SIZE[1], 3)).astype(np.float32)


class StackingCamera:
    """Each one has its own light, wear on the blocks, and colours for the bin, the table and the toys."""

    def __init__(self, bin_pose: Array, toys: Sequence[Toy], rng: Generator) -> None:
        floor = transform(bin_pose, _CUBE * (2 * BIN_HALF, 2 * BIN_HALF, 0.002))
        walls = [transform(bin_pose @ pose, _CUBE * size) for size, pose in WALLS]
        self._fixed = np.vstack([_CUBE * (3, 3, 0.1) + (0, 0, -0.051), floor, *walls])
        self._things = [_CUBE * BLOCK] * len(_PAINTS) + [_toy(toy.seed) * toy.scale for toy in toys]
        table, tub = rng.uniform(0.15, 0.8, (2, 1)) + rng.uniform(-0.08, 0.08, (2, 3))
        paints = [
            table,
            tub,
            *(_PAINTS + rng.uniform(-0.07, 0.07, (4, 3))),
            *rng.uniform(0.05, 0.95, (len(toys), 3)),
            (0.3,) * 3,
        ]
        self._paints = np.repeat(paints, [12, 60, *map(len, self._things), 48], axis=0)
        self._sun, self._ambient = unit(rng.normal((0.3, 0, 1), 0.5)), rng.uniform(0.35, 0.7)
        self._paints *= 255 * rng.uniform(0.6, 1.15) * rng.uniform(0.9, 1.1, 3)
        patches = cv2.resize(rng.standard_normal((3, 4), np.float32), SIZE[::-1], interpolation=cv2.INTER_CUBIC)
        self._sunlight = cv2.merge([1 + np.float32(rng.uniform(0, 0.35)) * np.tanh(4 * patches)] * 3)
        self._rng = rng

    def see(self, state: State) -> tuple[Array, Array]:
        """RGB, and depth in metres."""
        moving = [transform(pose, each) for pose, each in zip(state.things, self._things, strict=True)]
        triangles = np.vstack([self._fixed, *moving, transform(state.hand, _hand(float(state.opening)))])
        depth, hits = rasterise(transform(CAMERA_FROM_BASE, triangles), INTRINSICS, SIZE)
        normals = unit(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]))
        lit = self._paints * (self._ambient + 0.15 * normals[:, 2:] + 0.45 * (normals @ self._sun).clip(0)[:, None])
        image = lit.astype(np.float32).take(hits, axis=0) * self._sunlight
        first = self._rng.integers(SIZE[0])
        return cv2.add(image, _GRAIN[first : first + SIZE[0]], dtype=cv2.CV_8U), depth


@lru_cache(maxsize=4096)
def _toy(seed: int) -> Array:
    return make_object(seed).triangles


def _hand(opening: float) -> Array:
    parts = _DRAWN_HAND.parts(opening)
    wrist = _CUBE * (0.08, 0.08, 0.3) + (0, 0, _DRAWN_HAND.palm[0, 2] - 0.15)
    return np.vstack([*(_CUBE * np.ptp(part, axis=0) + (part.min(0) + part.max(0)) / 2 for part in parts), wrist])
