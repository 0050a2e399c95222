"""What is known of a still scene, from all of its views."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from graspd.geometry import Array
from graspd_models.scene.scan import Labelled


@dataclass(frozen=True, eq=False)
class Scene:
    """In the table frame, where the support is z = 0. An object has one label in every view, and 0 is no object's."""

    views: Sequence[Labelled]
    """What each camera measured, with each object's mask."""
    shapes: dict[int, Array]
    """Each label's whole surface, as K×3 points. An object with almost no depth readings has none."""
    result_from_table: Array = field(default_factory=lambda: np.eye(4))
    """The support's pose in the frame that results are in."""
