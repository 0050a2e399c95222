"""Planning on a frame whose camera file holds a pose that could not be used."""

import logging
from functools import lru_cache

from graspd.errors import InvalidInput
from graspd.values.frame import Frame
from graspd.values.options import PlanOptions

_PLACED_OPTIONS = ("workspace", "container", "approach", "reach", "arm", "table_height")


def check_unused_pose(frame: Frame, options: PlanOptions) -> None:
    """Whoever gave a pose means their constraints in the world. In the camera's frame they would guard nothing."""
    if not frame.unused_pose:
        return
    placed = [name for name in _PLACED_OPTIONS if getattr(options, name) is not None]
    if len(options.obstacles):
        placed.append("obstacles")
    if placed:
        raise InvalidInput(
            f"world_from_camera: the camera's pose was not used, so {' and '.join(placed)} cannot be placed in the "
            f"world: {frame.unused_pose}"
        )
    _say(frame.unused_pose)


@lru_cache(maxsize=16)
def _say(cause: str) -> None:
    """Once, not for every frame of a stream."""
    logging.getLogger("graspd").warning(
        "the camera's pose was not used, so grasps are in the camera's frame: %s", cause
    )
