"""A scene, laid out for testing many poses against it."""

from dataclasses import dataclass

import numpy as np

from graspd.geometry import Array
from graspd_models.collision.load import cores_of, within_walls
from graspd_models.collision.occupancy import Occupancy
from graspd_models.scene.scene import Scene


@dataclass(frozen=True, eq=False)
class Surroundings:
    """In the table frame. Candidates name an object by its row in `labels`, `clouds` and `cores`."""

    scene: Scene
    labels: Array
    clouds: Array
    """M×3×K, each object's predicted surface."""
    doubts: Array
    """M×K metres."""
    contained: Array
    """The clouds, kept off containers' walls."""
    cores: Array
    occupancy: Occupancy

    @classmethod
    def of(cls, scene: Scene, reach: float, also: Array | None = None) -> Surroundings:
        """`reach` is how far from an object any part of a tool can get. Nothing further off is kept, but
        for what is on the way to `also`, which is 2×3 bounds."""
        clouds = np.ascontiguousarray(np.stack(list(scene.shapes.values())).transpose(0, 2, 1))
        bounds = np.array([clouds.min((0, 2)) - reach, clouds.max((0, 2)) + reach], np.float32)
        if also is not None:
            bounds = np.array([np.minimum(bounds[0], also[0]), np.maximum(bounds[1], also[1])], np.float32)
        labels, doubts = np.array(list(scene.shapes), np.int32), np.stack(list(map(scene.doubts_of, scene.shapes)))
        contained = within_walls(clouds, scene.enclosures)
        return cls(scene, labels, clouds, doubts, contained, cores_of(contained), Occupancy.of(scene, bounds))
