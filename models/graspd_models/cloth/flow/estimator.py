"""The flow stage."""

from pathlib import Path

import numpy as np

from graspd.geometry import Array
from graspd_models.cloth.embedding.projection import Box, in_chunks
from graspd_models.cloth.flow.inputs import paired_images
from graspd_models.runtime.deadline import Deadline
from graspd_models.runtime.folder import Model


class FlowEstimator:
    def __init__(self, models: Path | None = None) -> None:
        self.model = Model("flow", models)

    def flow(self, source: Array, target: Array, at: Array | None = None, deadline: Deadline | None = None) -> Array:
        """The motion of each of `source`'s points, or else of the points `at`. The table is at z = 0."""
        box = Box.around(np.vstack([source, target]))
        queries = box.queries(source)
        images = {name: image[None] for name, image in paired_images(box, queries, box.queries(target)).items()}
        chunks = in_chunks(queries if at is None else box.queries(at), deadline)
        local = np.concatenate([self.model(**images, queries=chunk[None])[0][0] for chunk in chunks])
        motion: Array = local @ (box.half * box.axes.T).astype(np.float32)
        return motion
