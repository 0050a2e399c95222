"""Fresh simulated scenes at the working resolution."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array
from graspd.values.frame import Intrinsics
from graspd.values.kinds import Kind
from graspd_models.scene.reduction import label_of_nearest, nearest_surface
from graspd_models.scene.scan import Detected, Labelled, Scan
from graspd_models.scene.survey import survey
from graspd_sim.scenes.cells import Cell, busy_cell, plain_cell
from graspd_sim.scenes.layouts import Layout
from graspd_sim.sensors.shots import shoot

FAIR_SHARE = 0.25
POSED_SHARE = 0.5
UNREDUCED_SHARE = 0.15  # Of views, that are at the sensor's own resolution, as a focus on small parts mostly is.
TOO_CLOSE, MOST_TOO_CLOSE = 0.2, 0.35  # Metres, and the share of a picture that may be so near.


@dataclass(frozen=True, eq=False)
class Example:
    """A scan, and the truth at each of its pixels."""

    layout: Layout
    world_from_camera: Array
    scan: Scan
    true_depth: Array
    kinds: Array
    labels: Array


def busy_example(layouts: list[Layout], size: tuple[int, int], in_color: bool, rng: Generator) -> Example:
    """Any place, with all that gets in the way. A camera that is right up against something is put somewhere else."""
    while True:
        example = _example_of(busy_cell(layouts, rng), size, in_color, None, rng)
        depth, hidden = example.true_depth, example.layout.objects and not example.labels.any()
        hidden = hidden or np.mean(example.kinds == Kind.CONTAINER) > 0.8
        if np.mean((depth > 0) & (depth < TOO_CLOSE)) < MOST_TOO_CLOSE and not hidden:
            return example


def plain_example(
    layouts: list[Layout], size: tuple[int, int], in_color: bool, rng: Generator, make: str | None = None
) -> Example:
    """A layout on its table, as a physics world has it."""
    return _example_of(plain_cell(layouts[rng.integers(len(layouts))], rng), size, in_color, make, rng)


def _example_of(cell: Cell, size: tuple[int, int], in_color: bool, make: str | None, rng: Generator) -> Example:
    """It is reduced and its main plane is found as in serving, so that the models learn those mistakes too."""
    stride = 1 if rng.random() < (0.7 if cell.layout.style == "parts" else UNREDUCED_SHARE) else 2
    shot = shoot(cell, size, stride, in_color, make, rng)
    up = cell.world_from_camera[2, :3] if rng.random() < POSED_SHARE else None

    lens = Intrinsics(cell.focal, cell.focal, (size[1] - 1) / 2, (size[0] - 1) / 2)
    scan = Scan.on_support(nearest_surface(shot.depth, stride), shot.color, lens, up)
    # Whatever is past the range that a scan keeps is still of some kind.
    within = np.where(shot.true_depth > 0, shot.true_depth.clip(0, 3.9), np.float32(3.95))
    both = label_of_nearest(shot.labels.astype(np.int32) << 8 | shot.kinds, within, stride)
    true_depth = nearest_surface(shot.true_depth, stride)
    return Example(cell.layout, cell.world_from_camera, scan, true_depth, (both & 255).astype(np.uint8), both >> 8)


def as_served(scan: Scan, detected: Detected) -> Labelled:
    """What the shape and grasp stages are given of a scan, on its main support."""
    return survey(scan.depth, detected, up=None).graspable


def owners_of(labels: Array, true: Array) -> list[list[int]]:
    """For each label, the true objects that make up a fair share of its mask: none, one, or several merged."""
    shared, masked = np.zeros((labels.max() + 1, true.max() + 1)), labels > 0
    np.add.at(shared, (labels[masked], true[masked]), 1)
    return [(1 + np.flatnonzero(pixels[1:] > FAIR_SHARE * pixels.sum())).tolist() for pixels in shared]
