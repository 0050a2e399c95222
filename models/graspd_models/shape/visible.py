"""No shape model at all: what the shape stage is measured against."""

from graspd.geometry import Array, evenly
from graspd_models.scene.scan import Scan
from graspd_models.scene.scene import Shapes
from graspd_models.shape.crops import ANCHORS, POINTS_PER_ANCHOR, crop_objects


class VisiblePoints:
    def complete(self, scan: Scan, labels: Array) -> Shapes:
        measured = scan.depth > 0
        clouds = {
            label: evenly(scan.points[measured & (labels == label)], ANCHORS * POINTS_PER_ANCHOR)
            for label in crop_objects(scan, labels).labels
        }
        return Shapes(clouds, {})
