"""Solids as lines. Each function gives N×2×3 segments."""

from itertools import combinations, product

import numpy as np
from numpy.typing import ArrayLike

from graspd.geometry import Array, transform
from graspd.values.containers import Container

_CORNERS = np.array(list(product((0, 1), repeat=3)))
_EDGES = np.array([pair for pair in combinations(_CORNERS, 2) if np.count_nonzero(pair[0] != pair[1]) == 1])


def box_edges(corners: ArrayLike) -> Array:
    """Of a box that is given as its low and high corners."""
    low, high = np.asarray(corners, float)
    edges: Array = low + _EDGES * (high - low)
    return edges


def container_edges(container: Container) -> Array:
    """Its inside and its dividers, in the frame that its pose is in."""
    inside = np.array([(-0.5, -0.5, 0), (0.5, 0.5, 1)]) * container.size
    boxes = [inside]
    for divider in container.dividers:
        sheet = inside.copy()
        sheet[:, divider.axis] = divider.offset
        sheet[1, 2] = divider.height
        boxes.append(sheet)
    edges = np.concatenate([box_edges(box) for box in boxes])
    has_length = (edges[:, 0] != edges[:, 1]).any(1)
    return transform(container.pose, edges[has_length])
