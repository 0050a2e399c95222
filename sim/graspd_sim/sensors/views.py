"""Random views of a layout through random cameras, with the truth beside them."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from graspd.geometry import Array, invert, look_at, transform
from graspd.values.frame import Intrinsics
from graspd_sim.physics.objects import make_object
from graspd_sim.scenes.layouts import Layout
from graspd_sim.scenes.rooms import BARE_TABLE, furnish
from graspd_sim.sensors.depth_camera import Sensor
from graspd_sim.sensors.paint import paint
from graspd_sim.sensors.raster import rasterise

DARK_TABLE_SHARE = 0.04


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


def random_camera(layout: Layout, rng: Generator) -> Array:
    distance = float(np.clip(rng.lognormal(np.log(0.5 + layout.radius), 0.3), 0.25, 1.5))
    tilt = np.radians(rng.uniform(0, 40) if rng.random() < (0.8 if layout.walls else 0.2) else rng.uniform(25, 70))
    azimuth = rng.uniform(0, 2 * np.pi)
    if layout.style == "lineup":
        tilt, azimuth = np.radians(rng.uniform(35, 72)), rng.normal(-np.pi / 2, 0.3)
    elif layout.style == "carton":
        tilt = np.radians(rng.uniform(10, 68))
    elif layout.style == "tote":
        tilt = min(tilt, np.radians(rng.uniform(20, 45)))
    pose = orbit(np.append(rng.normal(0, 0.06 * distance, 2), 0.05), distance, tilt, azimuth)
    roll = rng.normal(0, 0.08) if tilt > 0.4 and rng.random() < 0.93 else rng.uniform(-np.pi, np.pi)
    pose[:3, :3] = pose[:3, :3] @ Rotation.from_euler("z", roll).as_matrix()
    return pose


def render_view(
    layout: Layout,
    world_from_camera: Array,
    focal: float,
    size: tuple[int, int],
    sensor: Sensor,
    rng: Generator,
    in_color: bool = False,
    in_room: bool = True,
) -> View:
    intrinsics = Intrinsics(focal, focal, (size[1] - 1) / 2, (size[0] - 1) / 2)
    room = furnish(layout, world_from_camera[:3, 3], rng) if in_room else [BARE_TABLE]
    bodies = room + [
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
        products = np.array([-1 - body for body in range(len(room))] + [placed.seed for placed in layout.objects])
        triangles = np.concatenate([triangles for triangles, _ in bodies])
        color = paint(
            intrinsics.back_project(depth), index, triangles, owners, np.linalg.inv(camera_from_body), products, rng
        )
    depth, ids = sensor.measure(depth, np.append(owners, 0).astype(np.uint8)[index], focal, rng)
    if in_room and rng.random() < DARK_TABLE_SHARE:  # A black or glossy table gives no readings at all.
        depth[ids == 0] = 0
    labels = np.where(depth > 0, ids.astype(np.int32) - len(room) + 1, 0).clip(0)
    return View(depth, color, labels, intrinsics, world_from_camera)
