"""Two clouds as the flow network reads them."""

import numpy as np

from graspd.geometry import Array
from graspd_models.cloth.embedding.projection import Box


def paired_images(box: Box, source: Array, target: Array) -> dict[str, Array]:
    """From each cloud's queries: the source's channels, then the target's."""
    first, second = box.images(source), box.images(target)
    return {name: np.concatenate([first[name], second[name]]) for name in first}
