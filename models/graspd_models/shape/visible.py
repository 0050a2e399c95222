"""No shape model at all: what the shape stage is measured against."""

from graspd.geometry import Array, evenly
from graspd_models.scene import Scene
from graspd_models.shape.crops import ANCHORS, POINTS_PER_ANCHOR, crop_objects


class VisiblePoints:
    def complete(self, scene: Scene, labels: Array) -> dict[int, Array]:
        measured = scene.depth > 0
        return {
            label: evenly(scene.points[measured & (labels == label)], ANCHORS * POINTS_PER_ANCHOR)
            for label in crop_objects(scene, labels).labels
        }
