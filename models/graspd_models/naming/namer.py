"""The naming stage: boxes with class names, from a DETR-style network."""

from pathlib import Path

import cv2
import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array
from graspd_models.runtime.folder import Model, locate
from graspd_models.stages import NamedBox, Naming

INPUT_SIZE = (480, 640)
MIN_PROBABILITY = 0.5
DUPLICATE_IOU = 0.5
_MEAN, _DEVIATION = (
    np.array([0.485, 0.456, 0.406], np.float32),
    np.array([0.229, 0.224, 0.225], np.float32),
)  # ImageNet's.


class Namer:
    """No naming model is shipped. Without one, asking for names is an error that says how to add it."""

    def __init__(self, models: Path | None = None) -> None:
        self.model = Model("naming", models) if locate("naming", models).exists() else None

    def name(self, color: Array) -> Naming:
        if self.model is None:
            raise InvalidInput(
                "target: names need a pretrained detector. With the names extra, run "
                "graspd add-names --out DIR, then pass --models DIR to the server or command"
            )
        image = (
            cv2.resize(color, INPUT_SIZE[::-1], interpolation=cv2.INTER_AREA).astype(np.float32) / 255 - _MEAN
        ) / _DEVIATION
        probabilities, boxes = (
            values[0] for values in self.model(image=np.ascontiguousarray(image.transpose(2, 0, 1))[None])
        )
        classes, scores = self.model.manifest.classes, probabilities.max(1)
        corners = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, 2:]]) * np.tile(color.shape[1::-1], 2)
        kept = cv2.dnn.NMSBoxes(corners.tolist(), scores.tolist(), MIN_PROBABILITY, DUPLICATE_IOU)
        corners[:, 2:] += corners[:, :2]
        return Naming([NamedBox(classes[probabilities[i].argmax()], corners[i]) for i in kept], classes)
