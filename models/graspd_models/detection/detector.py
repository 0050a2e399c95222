"""The detection stage."""

from pathlib import Path

from graspd.geometry import Array
from graspd_models.detection.features import features
from graspd_models.detection.instances import group_pixels
from graspd_models.folder import Model
from graspd_models.scene import Scene


class Detector:
    def __init__(self, models: Path | None = None) -> None:
        self.model = Model("detection", models)

    def detect(self, scene: Scene) -> Array:
        """H×W int32 labels: 0 for background, then 1, 2, ... from the largest object down."""
        masks, to_centre = self.model(image=features(scene)[None])
        return group_pixels(masks[0], to_centre[0] / 10, scene)
