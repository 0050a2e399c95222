"""Solids to depth and colour."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from graspd.geometry import Array, invert, transform, unit
from graspd_sim.sensors.raster import rasterise
from graspd_sim.sensors.stereo import STEREO
from hazard_suite.cameras import Camera
from hazard_suite.meshes import unit_mesh
from hazard_suite.solids import Solid

Noise = Literal["none", "gaussian", "stereo"]

GAUSSIAN = 0.001
NEAREST, FURTHEST = 0.07, 4.0
# Cameras made for wrists have short baselines. With a long one, the fingers' shadows would cover the picture.
WRIST_STEREO = replace(STEREO, baseline=0.018)


class View(NamedTuple):
    depth: Array
    """Metres, in whole millimetres; 0 for no reading."""
    color: Array
    owners: Array
    """The index of the solid at each pixel, looking through glass; −1 for none."""


class _Raster(NamedTuple):
    depth: Array
    triangles: Array
    """The index of the one at each pixel; −1 for none."""
    owners: Array
    """Of each triangle, as are `normals`."""
    normals: Array


def render(solids: Sequence[Solid], camera: Camera, noise: Noise, rng: Generator) -> View:
    is_glass = np.array([solid.body.surface == "glass" for solid in solids])
    raster = _rasterise(solids, np.flatnonzero(~is_glass), camera)
    owners = np.append(raster.owners, -1).astype(np.int16).take(raster.triangles)
    color = _shade(solids, raster, rng)
    if rng.random() < 0.35:
        _outline(color, owners)
    for index in np.flatnonzero(is_glass).tolist():
        _glaze(color, solids[index], camera, raster.depth, rng)
    is_black = np.array([*(solid.body.surface == "black" for solid in solids), False])
    depth = _measure(raster.depth, is_black.take(owners), camera, noise, rng)
    return View(depth, color, owners)


def _rasterise(solids: Sequence[Solid], indices: Array, camera: Camera) -> _Raster:
    camera_from_world = invert(camera.pose)
    meshes = [transform(camera_from_world, solids[i].corners)[unit_mesh(solids[i].shape).faces] for i in indices]
    triangles = np.concatenate(meshes)
    depth, shown = rasterise(triangles, camera.intrinsics, camera.size)
    normals = unit(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]))
    return _Raster(depth, shown, np.repeat(indices, [len(mesh) for mesh in meshes]), normals)


def _shade(solids: Sequence[Solid], raster: _Raster, rng: Generator) -> Array:
    to_light = unit(np.array([rng.uniform(-0.8, 0.8), rng.uniform(-1, 0.2), -1]))
    ambient = rng.uniform(0.35, 0.7)
    light = ambient + (1 - ambient) * np.maximum(raster.normals @ to_light, 0)
    paints = np.array([solid.body.color for solid in solids])[raster.owners] * light[:, None]
    backdrop = np.full(3, rng.uniform(30, 200))
    return np.vstack([paints, backdrop]).astype(np.uint8).take(raster.triangles, axis=0)


def _outline(color: Array, owners: Array) -> None:
    at_edge = cv2.morphologyEx(owners, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0
    color[at_edge] //= 2


def _glaze(color: Array, glass: Solid, camera: Camera, behind: Array, rng: Generator) -> None:
    """A faint tint, stronger where the wall turns away, and a line at the lip and at the foot."""
    raster = _rasterise([glass], np.array([0]), camera)
    shows = (raster.triangles >= 0) & ((raster.depth < behind) | (behind == 0))
    sight = unit(transform(invert(camera.pose), glass.centre))
    grazing = (1 - np.abs(raster.normals @ sight)) ** 3
    opacities = rng.uniform(0.06, 0.18) + 0.25 * grazing
    opacity = opacities.astype(np.float32).take(raster.triangles)
    rims = np.rint(camera.project(glass.corners)).astype(np.int32).reshape(2, -1, 2)
    cv2.polylines(opacity, list(rims), True, (rng.uniform(0.35, 0.7),), int(rng.integers(1, 3)))
    through = color[shows]
    # Glass gleams against dark things and dims light ones. With one tint it would vanish on a white table.
    tint = np.where(through.mean(1, keepdims=True) < 150, glass.body.color, 0.35 * glass.body.color)
    color[shows] = through + opacity[shows, None] * (tint - through)


def _measure(depth: Array, black: Array, camera: Camera, noise: Noise, rng: Generator) -> Array:
    if noise == "gaussian":
        depth = depth + GAUSSIAN * rng.standard_normal(depth.shape, np.float32)
    elif noise == "stereo":
        sensor = WRIST_STEREO if camera.on_wrist else STEREO
        # Black things are taken out afterwards, as they still cast shadows.
        depth, black = sensor.measure(depth, black.astype(np.uint8), camera.intrinsics.fx, rng)
    has_reading = (black == 0) & (depth > NEAREST) & (depth < FURTHEST)
    return np.asarray(np.rint(depth * 1000) / 1000 * has_reading)
