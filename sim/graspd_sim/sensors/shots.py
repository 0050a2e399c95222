"""A cell as an RGB-D camera of any make would show it, with the truth beside it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from graspd.geometry import Array, transform
from graspd.values.frame import Intrinsics
from graspd.values.kinds import Kind
from graspd_kernels import fast_kernel
from graspd_sim.scenes.cells import Cell
from graspd_sim.sensors.color_camera import photograph
from graspd_sim.sensors.depth_camera import Sensor
from graspd_sim.sensors.infrared import Lit, decode_stripes, match_dots, match_texture, smooth_noise, time_flight
from graspd_sim.sensors.materials import Materials, draw_materials
from graspd_sim.sensors.surfaces import Mesh, Surfaces

MAKES = {"exact": 0.14, "rough": 0.21, "dots": 0.22, "texture": 0.11, "stripes": 0.22, "flight": 0.1}
FINE_MAKES = {"exact": 0.45, "dots": 0.2, "stripes": 0.35}  # The others cannot show a bolt.
LEVEL_FACE = 0.9  # The least z of the normal to a face that things can rest on.
CROPPED_SHARE, BOXED_SHARE = 0.05, 0.04  # Of frames, whose depth a user has cut down: to the table, or to a box.
THINNED_SHARE = 0.04  # That were clouds with fewer points than pixels.


@dataclass(frozen=True)
class Shot:
    """The images are at the sensor's resolution, but for the colour, which is `stride` times smaller."""

    depth: Array
    color: Array | None
    intrinsics: Intrinsics
    true_depth: Array
    kinds: Array
    labels: Array
    """One more than each object's index in the layout, and 0 for all else."""


def shoot(cell: Cell, size: tuple[int, int], stride: int, in_color: bool, make: str | None, rng: Generator) -> Shot:
    """`size` is of the working resolution."""
    size, focal = (size[0] * stride, size[1] * stride), cell.focal * stride
    intrinsics = Intrinsics(focal, focal, (size[1] - 1) / 2, (size[0] - 1) / 2)
    mesh, materials = Mesh.of(cell.props, cell.world_from_camera), draw_materials(cell.props, rng)
    is_glass = np.array([prop.finish == "glass" for prop in cell.props])
    opaque = true = Surfaces.of(mesh, ~is_glass, intrinsics, size)
    glass = Surfaces.of(mesh, is_glass, intrinsics, size) if is_glass.any() else None
    sensed = opaque
    if glass is not None:
        in_front = (glass.depth > 0) & ((glass.depth < opaque.depth) | (opaque.depth == 0))
        true = Surfaces(np.where(in_front, glass.depth, opaque.depth), np.where(in_front, glass.faces, opaque.faces))
        sensed = _sense_glass(opaque, true, in_front, rng)
    makes = FINE_MAKES if cell.layout.style == "parts" else MAKES
    make = make or str(rng.choice(list(makes), p=list(makes.values())))
    distance = float(np.linalg.norm(cell.world_from_camera[:3, 3]))
    depth = _measure(make, sensed, mesh, materials, intrinsics, distance, rng)
    kinds, labels = _truth(cell, mesh)
    depth[_cut_away(cell, true.depth, intrinsics, distance, rng)] = 0
    color = photograph(mesh, materials, opaque, glass, intrinsics, stride, rng) if in_color else None
    return Shot(depth, color, intrinsics, true.depth, kinds.take(true.faces), labels.take(true.faces))


def _cut_away(cell: Cell, depth: Array, lens: Intrinsics, distance: float, rng: Generator) -> Array:
    """The pixels that a user's own filters remove."""
    chance, gone = rng.random(), np.zeros(depth.shape, bool)
    if chance < CROPPED_SHARE + BOXED_SHARE:
        points = transform(cell.world_from_camera, lens.back_project(depth))
        gone = (points[..., 2] < -0.02) | (depth > distance + rng.uniform(0.25, 0.6))
        if chance < BOXED_SHARE:
            gone |= (np.abs(points[..., :2]) > cell.layout.radius + rng.uniform(0.06, 0.2, 2)).any(-1)
    if rng.random() < THINNED_SHARE:
        gone |= rng.random(depth.shape, np.float32) < rng.uniform(0.1, 0.8)
    return gone


def _texture(seen: Surfaces, mesh: Mesh, materials: Materials, rng: Generator) -> Array:
    """Print, and the outlines of things."""
    inks = np.abs(materials.colors[:, 1:] - materials.colors[:, :1]).max((1, 2))
    owners = np.append(mesh.owners, 0).astype(np.uint8).take(seen.faces)
    reach = np.ones((int(rng.integers(5, 16)),) * 2, np.uint8)
    return np.where(cv2.morphologyEx(owners, cv2.MORPH_GRADIENT, reach) > 0, np.float32(1), inks.take(owners))


def _truth(cell: Cell, mesh: Mesh) -> tuple[Array, Array]:
    """Each triangle's kind and label, and last those of a ray that meets nothing."""
    kinds = np.array([prop.kind for prop in cell.props], np.uint8)[mesh.owners]
    kinds[(kinds == Kind.SUPPORT) & (mesh.normals @ cell.world_from_camera[2, :3] < LEVEL_FACE)] = Kind.FIXED
    labels = np.where(kinds == Kind.LOOSE, mesh.owners + 1, 0)
    return np.append(kinds, Kind.FIXED).astype(np.uint8), np.append(labels, 0).astype(np.uint8)


def _sense_glass(opaque: Surfaces, true: Surfaces, in_front: Array, rng: Generator) -> Surfaces:
    """Infrared mostly goes through it. In patches it is scattered, and gives nothing or the glass itself."""
    if rng.random() < 0.45:
        return opaque
    patches = smooth_noise(in_front.shape, rng.uniform(4, 25), rng)
    lost, found = in_front & (patches > rng.uniform(-1.5, 1.5)), in_front & (patches < rng.uniform(-3, -0.3))
    depth = np.where(found, true.depth, np.where(lost, np.float32(0), opaque.depth))
    return Surfaces(depth, np.where(found, true.faces, np.where(lost, np.int32(-1), opaque.faces)))


def _measure(
    make: str, seen: Surfaces, mesh: Mesh, materials: Materials, lens: Intrinsics, distance: float, rng: Generator
) -> Array:
    if make in ("exact", "rough"):
        owners = np.append(mesh.owners, 0).astype(np.uint8).take(seen.faces)
        sensor = (
            Sensor.random(rng) if make == "rough" else Sensor(speckle=max(rng.uniform(-0.001, 0.002), 0) / distance**2)
        )
        depth, owners = sensor.measure(seen.depth, owners, lens.fx, rng)
        depth[(materials.infrared < 0.03).take(owners)] = 0
    else:
        pinhole = np.array([lens.fx, lens.fy, lens.cx, lens.cy], np.float32)
        disparity, returned = _returned_light(seen, mesh, materials, pinhole)
        # Print and wear vary what comes back.
        returned *= cv2.exp(rng.uniform(0, 0.7) * smooth_noise(returned.shape, rng.uniform(6, 50), rng)).clip(0, 1.3)
        lit = Lit(disparity, returned, lens.fx, distance)
        if make == "texture":
            depth = match_texture(lit, _texture(seen, mesh, materials, rng), rng)
        else:
            depth = {"dots": match_dots, "stripes": decode_stripes, "flight": time_flight}[make](lit, rng)
    depth[depth < min(rng.uniform(-0.1, 0.25), distance / 2)] = 0
    if rng.random() < 0.2:  # Aligned to a colour camera that sees more.
        top, left, bottom, right = rng.integers(1, len(depth) // 9, 4) ** (rng.random(4) < 0.7)
        depth[:top], depth[:, :left], depth[-bottom:], depth[:, -right:] = 0, 0, 0, 0
    return np.rint(depth * np.float32(1000)) / np.float32(1000) if rng.random() < 0.8 else depth


@fast_kernel
def _returned_light(seen: Surfaces, mesh: Mesh, materials: Materials, pinhole: Array) -> tuple[Array, Array]:
    """A glossy face sends its light away, unless it looks straight back."""
    fx, fy, cx, cy = pinhole
    f32, normals = np.float32, mesh.normals
    disparity, returned = np.zeros(seen.depth.shape, f32), np.zeros(seen.depth.shape, f32)
    for row in range(seen.depth.shape[0]):
        for column in range(seen.depth.shape[1]):
            triangle = seen.faces[row, column]
            if triangle >= 0:
                x, y, prop = (f32(column) - cx) / fx, (f32(row) - cy) / fy, mesh.owners[triangle]
                facing = normals[triangle, 0] * x + normals[triangle, 1] * y + normals[triangle, 2]
                cosine, gloss = abs(facing) / np.sqrt(f32(1) + x * x + y * y), materials.gloss[prop]
                glint = max(cosine - f32(0.994), f32(0)) * f32(600)
                disparity[row, column] = f32(1) / seen.depth[row, column]
                diffuse = cosine * (f32(1) - f32(0.9) * gloss * (f32(1) - cosine * cosine))
                returned[row, column] = materials.infrared[prop] * (diffuse + gloss * glint)
    return disparity, returned
