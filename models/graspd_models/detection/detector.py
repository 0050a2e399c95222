"""The detection stage."""

from pathlib import Path

import numpy as np

from graspd.geometry import Array
from graspd.values.labels import MAX_OBJECTS
from graspd_models.detection.features import features
from graspd_models.detection.joining import join_pieces
from graspd_models.detection.pieces import OBJECTNESS, PIXELS, Pieces, cut_pieces
from graspd_models.detection.window import busy_window
from graspd_models.runtime.folder import Model
from graspd_models.scene.scan import Scan

MIN_OBJECT_PIXELS = 16
MIN_CONFIDENCE = 0.9  # Mean probability of "an object" over a mask. Parts of real robots and totes reached 0.88.
MIN_HEIGHT = 0.004  # Anything flatter is a mark on the table, unless it is large: then the "table" is a layer of lids.
LID_PIXELS = 200


class Detector:
    def __init__(self, models: Path | None = None) -> None:
        self.model = Model("detection", models)

    def detect(self, scan: Scan) -> Array:
        """H×W int32 labels: 0 for background, then 1, 2, ... from the largest object down."""
        window, labels = busy_window(scan), np.zeros(scan.depth.shape, np.int32)
        part = scan.cropped(*window)
        pieces, joiner = self.cut(part)
        join_pieces(pieces, part.depth, *joiner)
        labels[window] = _number_objects(pieces)
        return labels

    def cut(self, scan: Scan) -> tuple[Pieces, list[Array]]:
        """The pieces, and the weights that join them, which the network file holds as constant outputs."""
        masks, to_centre, *joiner = self.model(image=features(scan)[None])
        return cut_pieces(masks[0], to_centre[0] / 10, scan), joiner


def _number_objects(pieces: Pieces) -> Array:
    pixels = pieces.sums[:, PIXELS]
    confident = pieces.sums[:, OBJECTNESS] >= MIN_CONFIDENCE * pixels
    kept = np.flatnonzero(
        (pixels >= MIN_OBJECT_PIXELS) & confident & ((np.abs(pieces.tops) >= MIN_HEIGHT) | (pixels >= LID_PIXELS))
    )
    kept = kept[np.argsort(-pixels[kept], kind="stable")][:MAX_OBJECTS]
    labels = np.zeros(len(pixels), np.int32)
    labels[kept] = np.arange(1, len(kept) + 1)
    return labels[pieces.group].take(pieces.image)
