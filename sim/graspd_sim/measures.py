"""Scores against the truth."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from graspd.geometry import Array


def overlap_f(found: Array, true: Array) -> float:
    """Twice the pixels that matched objects share, over all object pixels. Matches are one to one, by total Dice."""
    shared = np.zeros((int(found.max()) + 1, int(true.max()) + 1))
    np.add.at(shared, (found, true), 1)
    found_sizes, true_sizes = shared.sum(1)[1:], shared.sum(0)[1:]
    total = found_sizes.sum() + true_sizes.sum()
    if total == 0:
        return 1.0
    dice = 2 * shared[1:, 1:] / np.maximum(found_sizes[:, None] + true_sizes, 1)
    return float(2 * shared[1:, 1:][linear_sum_assignment(dice, maximize=True)].sum() / total)


def chamfer(predicted: Array, true: Array) -> float:
    """The mean distance to the nearest point of the other cloud, one way plus the other."""
    return float(KDTree(true).query(predicted)[0].mean() + KDTree(predicted).query(true)[0].mean())
