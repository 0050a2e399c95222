"""The shape stage."""

from pathlib import Path

import numpy as np

from graspd.geometry import Array
from graspd_kernels import kernel
from graspd_models.runtime.folder import Model
from graspd_models.scene.scan import Scan
from graspd_models.scene.scene import MAX_DOUBT, Shapes
from graspd_models.shape.crops import POINTS_PER_ANCHOR, crop_objects

BATCH = 16  # Keeps the activations in cache.
FREE_SPACE_SLACK = 0.001  # Metres that a point may lie in front of what was measured.


class Completer:
    def __init__(self, models: Path | None = None) -> None:
        self.model = Model("shape", models)

    def complete(self, scan: Scan, labels: Array) -> Shapes:
        """In the table frame and in float32, for each label that has depth readings."""
        crops = crop_objects(scan, labels)
        if not crops.labels:
            return Shapes({}, {})
        outputs = self.model.in_batches(crops.inputs, BATCH)
        clouds = crops.to_table(outputs[..., :3])
        anchors = crops.to_table(crops.inputs["anchors"])
        _respect_measurements(clouds, anchors, scan.depth, scan.pinhole, scan.camera_from_table.astype(np.float32))
        # A network that was adapted with release 0.1.0 gives points alone.
        doubts = np.minimum(crops.radii[:, None] * outputs[..., 3], MAX_DOUBT) if outputs.shape[2] > 3 else ()
        return Shapes(dict(zip(crops.labels, clouds, strict=True)), dict(zip(crops.labels, doubts, strict=False)))


@kernel
def _respect_measurements(clouds: Array, anchors: Array, depth: Array, pinhole: Array, pose: Array) -> None:
    """Lift points out of the table, and return those in space seen to be empty to the measured point they came from."""
    fx, fy, cx, cy = pinhole
    for k in range(clouds.shape[0]):
        for i in range(clouds.shape[1]):
            anchor = anchors[k, i // POINTS_PER_ANCHOR]
            clouds[k, i, 2] = max(clouds[k, i, 2], min(anchor[2], 0))
            px, py, pz = clouds[k, i, 0], clouds[k, i, 1], clouds[k, i, 2]
            z = max(pose[2, 0] * px + pose[2, 1] * py + pose[2, 2] * pz + pose[2, 3], 1e-3)
            column = int(np.floor((pose[0, 0] * px + pose[0, 1] * py + pose[0, 2] * pz + pose[0, 3]) / z * fx + cx))
            row = int(np.floor((pose[1, 0] * px + pose[1, 1] * py + pose[1, 2] * pz + pose[1, 3]) / z * fy + cy))
            if 0 <= row < depth.shape[0] - 1 and 0 <= column < depth.shape[1] - 1:
                nearest = min(
                    depth[row, column], depth[row, column + 1], depth[row + 1, column], depth[row + 1, column + 1]
                )
                if z < nearest - FREE_SPACE_SLACK:
                    for axis in range(3):
                        clouds[k, i, axis] = anchor[axis]
