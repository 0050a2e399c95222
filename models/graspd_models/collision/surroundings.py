"""A scene, laid out for testing many poses against it."""

from dataclasses import dataclass

import numpy as np

from graspd.geometry import Array
from graspd_models.collision.load import cores_of
from graspd_models.collision.obstacles import Nearby, Obstacles, collect_obstacles, fixed_part, scratch_for
from graspd_models.collision.visibility import Sight, has_walls
from graspd_models.scene.scene import Scene


@dataclass(frozen=True, eq=False)
class Surroundings:
    """In the table frame. Candidates name an object by its row in `labels`, `clouds` and `cores`."""

    scene: Scene
    labels: Array
    clouds: Array
    """M×3×K, each object's predicted surface."""
    cores: Array
    obstacles: Obstacles
    fixed: Obstacles
    """Those of the obstacles that are no object's."""
    sight: Sight
    has_walls: bool
    scratch: Nearby

    @classmethod
    def of(cls, scene: Scene, reach: float) -> "Surroundings":
        """`reach` is how far from an object any part of a tool can get. Nothing further off is kept."""
        clouds = np.ascontiguousarray(np.stack(list(scene.shapes.values())).transpose(0, 2, 1))
        obstacles = collect_obstacles(scene, reach)
        return cls(
            scene=scene,
            labels=np.array(list(scene.shapes), np.int32),
            clouds=clouds,
            cores=cores_of(clouds),
            obstacles=obstacles,
            fixed=fixed_part(obstacles),
            sight=Sight.of(scene.views),
            has_walls=any(map(has_walls, scene.views)),
            scratch=scratch_for(obstacles),
        )
