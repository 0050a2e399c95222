"""A camera carried round a still scene."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from graspd_sim.physics.objects import HELD_OUT_OBJECTS, UNFAMILIAR_OBJECTS
from graspd_sim.physics.world import World
from graspd_sim.scenes.layouts import Layout, make_layout
from graspd_sim.sensors.depth_camera import UNFAMILIAR_SENSOR, Sensor
from graspd_sim.sensors.views import View, orbit, render_view


def circle(layout: Layout, count: int, size: tuple[int, int], sensor: Sensor, rng: Generator) -> list[View]:
    """Evenly spaced views, in colour and with no room around the table, from a camera of 60° across."""
    azimuths = rng.uniform(0, 2 * np.pi) + np.arange(count) * 2 * np.pi / count
    poses = (
        orbit(np.array([0, 0, 0.04]), rng.uniform(0.45, 0.6) + layout.radius, np.radians(rng.uniform(30, 60)), a)
        for a in azimuths
    )
    return [render_view(layout, pose, 0.87 * size[1], size, sensor, rng, in_color=True) for pose in poses]


def episodes(
    scenes: int, views: int, unfamiliar: bool, size: tuple[int, int], rng: Generator
) -> Iterator[tuple[Layout, list[View]]]:
    """Objects that training never saw; if `unfamiliar`, of a kind and through a sensor that it never saw either."""
    seeds: Sequence[int] = UNFAMILIAR_OBJECTS if unfamiliar else HELD_OUT_OBJECTS
    with World(solver_iterations=20) as world:
        for _ in range(scenes):
            while not (layout := make_layout(world, seeds, rng, "spread")).objects:
                pass
            yield layout, circle(layout, views, size, UNFAMILIAR_SENSOR if unfamiliar else Sensor.random(rng), rng)
