"""Where a scene is seen from, and through what lens."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from graspd import Intrinsics
from graspd.geometry import Array, invert, look_at, shifted, transform
from hazard_suite.solids import heading, placed

Span = tuple[float, float]

SIZES = ((480, 640), (480, 640), (480, 848), (400, 640), (576, 768))
FOCALS = (0.85, 1.6)  # In image heights: from 61° down to 35° of view, top to bottom.


@dataclass(frozen=True, eq=False)
class Camera:
    pose: Array
    intrinsics: Intrinsics
    size: tuple[int, int]
    on_wrist: bool = False

    @property
    def eye(self) -> Array:
        return self.pose[:3, 3]

    @property
    def half_view(self) -> float:
        """The angle from the optical axis to the top of the picture."""
        return float(np.arctan(self.intrinsics.cy / self.intrinsics.fy))

    def project(self, points: Array) -> Array:
        return self.intrinsics.project(transform(invert(self.pose), points))

    def frames(self, points: Array, margin: float = 0) -> bool:
        """Whether all the points are in the picture, `margin` pixels from its edges."""
        pixels = self.project(points)
        return bool(((pixels >= margin) & (pixels < np.array(self.size[::-1]) - margin)).all())

    def shifted(self, offset: ArrayLike) -> Self:
        return replace(self, pose=shifted(self.pose, offset))

    def backed_off(self, points: Array, direction: ArrayLike) -> Self:
        """Moved along `direction` until all the points are in the picture. Its opposite must be in view."""
        camera = self
        while not camera.frames(points, margin=12):
            camera = camera.shifted(0.03 * np.asarray(direction))
        return camera


def camera_at(
    rng: Generator,
    eye: ArrayLike,
    target: ArrayLike,
    *,
    roll: float = 0.08,
    focals: Span = FOCALS,
    size: tuple[int, int] | None = None,
) -> Camera:
    """With a lens of its own, and turned about its axis by up to `roll`."""
    height, width = size or SIZES[rng.integers(len(SIZES))]
    focal = height * rng.uniform(*focals)
    cx, cy = np.array([width, height]) * rng.uniform(0.485, 0.515, 2)
    pose = look_at(eye, target) @ placed(yaw=rng.uniform(-roll, roll))
    return Camera(pose, Intrinsics(focal, focal, cx, cy), (height, width))


def eye_above(rng: Generator, target: ArrayLike, distances: Span, tilts_deg: Span) -> Array:
    """On any side of `target`. Tilts are from the vertical."""
    tilt = np.radians(rng.uniform(*tilts_deg))
    direction = heading(rng.uniform(0, 2 * np.pi), np.pi / 2 - tilt)
    return np.asarray(np.asarray(target) + rng.uniform(*distances) * direction)


def camera_above(
    rng: Generator, target: ArrayLike = (0, 0, 0.03), distances: Span = (0.5, 0.95), tilts_deg: Span = (0, 55)
) -> Camera:
    """Aimed near `target`, and seldom right at it."""
    aim = np.asarray(target) + rng.uniform(-0.05, 0.05, 3) * (1, 1, 0)
    return camera_at(rng, eye_above(rng, aim, distances, tilts_deg), aim)
