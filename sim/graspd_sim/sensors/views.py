"""Views of a layout on a bare table, with the truth beside them."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array, invert, look_at, transform
from graspd.values.frame import Intrinsics
from graspd_sim.physics.objects import make_object
from graspd_sim.scenes.layouts import Layout
from graspd_sim.scenes.props import BARE_TABLE
from graspd_sim.sensors.depth_camera import Sensor
from graspd_sim.sensors.paint import paint
from graspd_sim.sensors.raster import rasterise


@dataclass(frozen=True)
class View:
    depth: Array
    color: Array | None
    labels: Array
    """0 for anything that is not an object, else one more than the object's index in the layout."""
    intrinsics: Intrinsics
    world_from_camera: Array


def orbit(target: Array, distance: float, tilt: float, azimuth: float) -> Array:
    """`world_from_camera` for a camera aimed at `target`, `tilt` radians from straight above it."""
    direction = np.array([np.sin(tilt) * np.cos(azimuth), np.sin(tilt) * np.sin(azimuth), np.cos(tilt)])
    return look_at(target + distance * direction, target)


def render_view(
    layout: Layout,
    world_from_camera: Array,
    focal: float,
    size: tuple[int, int],
    sensor: Sensor,
    rng: Generator,
    in_color: bool = False,
) -> View:
    intrinsics = Intrinsics(focal, focal, (size[1] - 1) / 2, (size[0] - 1) / 2)
    bodies = [BARE_TABLE] + [
        (make_object(placed.seed).triangles * np.float32(placed.scale), placed.pose) for placed in layout.objects
    ]
    camera_from_body = invert(world_from_camera) @ np.array([pose for _, pose in bodies])
    seen = [
        transform(pose, triangles.reshape(-1, 3)) for (triangles, _), pose in zip(bodies, camera_from_body, strict=True)
    ]
    depth, index = rasterise(np.concatenate(seen).reshape(-1, 3, 3), intrinsics, size)
    owners = np.repeat(np.arange(len(bodies)), [len(triangles) for triangles, _ in bodies])
    color = None
    if in_color:
        products = np.array([-1] + [placed.seed for placed in layout.objects])
        triangles = np.concatenate([triangles for triangles, _ in bodies])
        color = paint(
            intrinsics.back_project(depth), index, triangles, owners, np.linalg.inv(camera_from_body), products, rng
        )
    depth, ids = sensor.measure(depth, np.append(owners, 0).astype(np.uint8)[index], focal, rng)
    labels = np.where(depth > 0, ids.astype(np.int32), 0)
    return View(depth, color, labels, intrinsics, world_from_camera)
