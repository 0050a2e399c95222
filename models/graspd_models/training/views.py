"""Fresh simulated scenes at the working resolution."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array
from graspd_models.scene.scan import Scan
from graspd_sim.scenes.layouts import Layout
from graspd_sim.sensors.depth_camera import Sensor
from graspd_sim.sensors.views import View, random_camera, render_view

EMPTY_SHARE = 0.02
FAIR_SHARE = 0.25


def random_scan(
    layouts: list[Layout], size: tuple[int, int], in_color: bool, rng: Generator, sensor: Sensor | None = None
) -> tuple[Layout, View, Scan]:
    """The support plane is estimated as it is in serving, so that the models learn its mistakes too."""
    layout = layouts[rng.integers(len(layouts))]
    if rng.random() < EMPTY_SHARE * (1 + 3 * bool(layout.walls)):
        layout = replace(layout, objects=[])
    focal = float(np.clip(rng.lognormal(np.log(285), 0.2), 190, 550))
    view = render_view(layout, random_camera(layout, rng), focal, size, sensor or Sensor.random(rng), rng, in_color)
    up = view.world_from_camera[2, :3] if rng.random() < 0.4 else None
    return layout, view, Scan.on_support(view.depth, view.color, view.intrinsics, up)


def owners_of(labels: Array, true: Array) -> list[list[int]]:
    """For each label, the true objects that make up a fair share of its mask: none, one, or several merged."""
    shared, masked = np.zeros((labels.max() + 1, true.max() + 1)), labels > 0
    np.add.at(shared, (labels[masked], true[masked]), 1)
    return [(1 + np.flatnonzero(pixels[1:] > FAIR_SHARE * pixels.sum())).tolist() for pixels in shared]
