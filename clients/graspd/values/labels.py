"""Label images, which say what object each pixel shows."""

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array

MAX_OBJECTS = 128


def checked_labels(values: Array, size: tuple[int, ...], most: int = MAX_OBJECTS) -> Array:
    """An int32 label image of the given size, from one such image or from N×H×W boolean masks."""
    labels = np.asarray(values)
    if labels.shape[1:] == size:
        if len(labels) > most or labels.dtype != bool:
            raise InvalidInput(f"labels: expected at most {most} boolean masks, got {len(labels)} of {labels.dtype}")
        masks, labels = labels, np.zeros(size, np.int32)
        # Where masks overlap the smaller wins, as it is usually the one on top.
        for index in np.argsort(-np.count_nonzero(masks, axis=(1, 2)), kind="stable"):
            labels[masks[index]] = index + 1
    if labels.shape != size:
        raise InvalidInput(f"labels: their shape is {labels.shape}, but the depth's is {size}")
    if labels.dtype.kind not in "iub" or labels.min() < 0 or labels.max() >= 2**31:
        raise InvalidInput("labels: expected integers from 0, for background, to 2^31 − 1")
    if labels.max() > most and np.count_nonzero(np.unique(labels)) > most:
        raise InvalidInput(f"labels: expected at most {most} objects")
    return np.array(labels, np.int32, order="C")
