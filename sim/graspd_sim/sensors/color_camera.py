"""Colour for training: printed faces, a lamp and its shadows, glass, and a camera's faults."""

import cv2
import numpy as np
from numpy.random import Generator

from graspd.geometry import Array, invert, look_at, transform, unit
from graspd.values.frame import Intrinsics
from graspd_kernels import fast_kernel
from graspd_sim.sensors.materials import Materials
from graspd_sim.sensors.prints import SIDE, tiles
from graspd_sim.sensors.raster import rasterise
from graspd_sim.sensors.surfaces import Mesh, Surfaces

LAMP_FOCAL, LAMP_PIXELS = 260, 192  # Of the shadow map.
FLAT_SHARE = 0.2  # Of pictures, that look as a plain renderer's do.
f32 = np.float32


def photograph(
    mesh: Mesh,
    materials: Materials,
    opaque: Surfaces,
    glass: Surfaces | None,
    intrinsics: Intrinsics,
    stride: int,
    rng: Generator,
) -> Array:
    """The uint8 RGB image, `stride` times smaller than the surfaces."""
    is_flat = rng.random() < FLAT_SHARE
    lamp = unit(rng.normal(0, 0.5, 3) + np.array([0, -0.5, -0.8]))
    shades, glints = _light(mesh.normals, lamp, rng)
    # Gaps thinner than a pixel still show as dark seams, and folded edges catch the light. Both come and go.
    seams = (rng.uniform(0.3, 1.15) + rng.normal(0, 0.15, 64)).astype(f32)
    folds = (rng.uniform(-0.1, 0.35) + rng.normal(0, 0.08, 64)).astype(f32) * (not is_flat)
    pinhole = np.array([intrinsics.fx, intrinsics.fy, intrinsics.cx, intrinsics.cy], f32)
    image = _shade(opaque, mesh, materials, tiles(), shades, glints * (not is_flat), seams, folds, pinhole)
    if glass is not None:
        image = _through_glass(image, glass, opaque, mesh, glints, intrinsics, rng)
    size = (image.shape[1] // stride, image.shape[0] // stride)
    image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    if not is_flat:
        depth = np.ascontiguousarray(opaque.depth[::stride, ::stride])
        light = _shadows(depth, mesh, lamp, pinhole / stride, rng) * _glow(depth, rng)
        image = _develop(cv2.multiply(image, cv2.merge([light] * 3)), rng)
    exposure = 1 if is_flat else np.clip(rng.uniform(0.3, 0.62) / (image[::4, ::4].mean() + 1e-3), 0.75, 2)
    return cv2.convertScaleAbs(np.maximum(image, 0), alpha=255 * float(exposure))


def _light(normals: Array, lamp: Array, rng: Generator) -> tuple[Array, Array]:
    """Each triangle's diffuse light, and its highlight."""
    ambient, fill = rng.uniform(0.3, 0.85), unit(rng.normal(0, 1, 3))
    diffuse = 0.8 * (normals @ lamp).clip(0) + 0.3 * (normals @ fill).clip(0)
    glints = (normals @ unit(lamp - (0, 0, 1))).clip(0) ** rng.uniform(10, 80)
    return (ambient + (1 - ambient) * diffuse).astype(f32), glints.astype(f32)


@fast_kernel
def _shade(
    seen: Surfaces,
    mesh: Mesh,
    materials: Materials,
    atlas: Array,
    shades: Array,
    glints: Array,
    seams: Array,
    folds: Array,
    pinhole: Array,
) -> Array:
    fx, fy, cx, cy = pinhole
    index, owners, colors, normals = seen.faces, mesh.owners, materials.colors, mesh.normals
    image = np.empty((*index.shape, 3), f32)
    mapping, known, tile = np.empty((2, 4), f32), -1, 0
    for row in range(index.shape[0]):
        for column in range(index.shape[1]):
            triangle = index[row, column]
            if triangle < 0:
                image[row, column, 0], image[row, column, 1], image[row, column, 2] = colors[0, 3]
                continue
            prop, z = owners[triangle], seen.depth[row, column]
            if triangle != known:
                known, tile = triangle, _map_face(mesh, materials, triangle, mapping)
            x, y = (f32(column) - cx) / fx * z, (f32(row) - cy) / fy * z
            u = np.uint32(abs(mapping[0, 0] * x + mapping[0, 1] * y + mapping[0, 2] * z + mapping[0, 3])) % SIDE
            v = np.uint32(abs(mapping[1, 0] * x + mapping[1, 1] * y + mapping[1, 2] * z + mapping[1, 3])) % SIDE
            gain, white = shades[triangle], glints[triangle] * materials.gloss[prop]
            for other in (index[max(row - 1, 0), column], index[row, max(column - 1, 0)]):
                if other != triangle and other >= 0:
                    if owners[other] != prop:
                        gain = shades[triangle] * seams[(5 * prop + 3 * owners[other]) % len(seams)]
                    elif abs(normals[triangle, 2] - normals[other, 2]) > 0.2:
                        white = folds[triangle % len(folds)]
            first, second, third = atlas[tile, v, u, 0], atlas[tile, v, u, 1], atlas[tile, v, u, 2]
            for channel in range(3):
                color = colors[prop, 0, channel]
                color += f32(first) * f32(1 / 255) * (colors[prop, 1, channel] - color)
                color += f32(second) * f32(1 / 255) * (colors[prop, 2, channel] - color)
                color += f32(third) * f32(1 / 255) * (colors[prop, 3, channel] - color)
                image[row, column, channel] = gain * (color + white * (f32(1) - color))
    return image


@fast_kernel
def _map_face(mesh: Mesh, materials: Materials, triangle: int, mapping: Array) -> int:
    """Write the map from the optical frame to a triangle's texels, and return its tile."""
    prop, poses, bounds, normals = mesh.owners[triangle], mesh.prop_from_camera, mesh.bounds, mesh.normals
    facing, most = 0, f32(0)
    for axis in range(3):
        along = f32(0)
        for k in range(3):
            along += poses[prop, axis, k] * normals[triangle, k]
        if abs(along) > most:
            facing, most = axis, abs(along)
    first, second = (facing + 1) % 3, (facing + 2) % 3
    if bounds[prop, 1, first] - bounds[prop, 0, first] < bounds[prop, 1, second] - bounds[prop, 0, second]:
        first, second = second, first  # Words run along the longer side.
    for row, axis in enumerate((first, second)):
        length = materials.tile_sizes[prop] or bounds[prop, 1, axis] - bounds[prop, 0, axis] + f32(1e-4)
        for k in range(4):
            mapping[row, k] = poses[prop, axis, k] * SIDE / length
        mapping[row, 3] -= bounds[prop, 0, axis] * SIDE / length
    return int(materials.tiles[prop, facing])


def _through_glass(
    image: Array, glass: Surfaces, opaque: Surfaces, mesh: Mesh, glints: Array, lens: Intrinsics, rng: Generator
) -> Array:
    """Glass bends and tints what is behind it, and shows most where it is seen edge on."""
    in_front = (glass.depth > 0) & ((glass.depth < opaque.depth) | (opaque.depth == 0))
    rows, columns = np.nonzero(in_front)
    triangles = glass.faces[rows, columns]
    normals = mesh.normals[triangles]
    bend = rng.uniform(0, 12) * (rng.random() < 0.6)
    behind = image[
        (rows + bend * normals[:, 1]).astype(int).clip(0, image.shape[0] - 1),
        (columns + bend * normals[:, 0]).astype(int).clip(0, image.shape[1] - 1),
    ]
    grazing = (1 - np.abs((normals * unit(mesh.triangles[triangles, 0])).sum(1, keepdims=True))) ** 2
    # It gleams against dark things and dims light ones.
    is_light = (behind.mean() if len(behind) else 0) > rng.uniform(0.4, 0.8)
    tint = (rng.uniform(0.2, 0.6) if is_light else rng.uniform(0.75, 1)) * rng.uniform((0.75, 0.85, 0.85), 1.05)
    rim = tint * rng.choice([0.3, 1, 1.2])
    seen = behind + rng.uniform(0.05, 0.35) * (tint - behind)
    seen += rng.uniform(-0.15, 0.8) * grazing * (rim - seen)
    image[rows, columns] = seen + rng.uniform(0, 0.8) * glints[triangles, None] * (rng.random() < 0.5)
    outline = cv2.morphologyEx(glass.depth * in_front, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0.015
    image[outline] += max(rng.uniform(-0.4, 0.6), 0) * (rim - image[outline])
    # Lips and feet show from either side.
    is_glass = np.isin(mesh.owners, mesh.owners[triangles[::16]])
    _, far_side = rasterise(np.where(is_glass[:, None, None], mesh.triangles[:, ::-1], f32(0)), lens, glass.depth.shape)
    opacity = max(rng.uniform(-0.2, 0.7), 0)
    for faces in (glass.faces, far_side):
        here = mesh.normals[faces[rows, columns]]
        for other in (faces[(rows - 1).clip(0), columns], faces[rows, (columns - 1).clip(0)]):
            is_crease = (other >= 0) & ((here * mesh.normals[other]).sum(1) < 0.6)
            creases = rows[is_crease], columns[is_crease]
            image[creases] += opacity * (rim - image[creases])
    return image


def _shadows(depth: Array, mesh: Mesh, lamp: Array, pinhole: Array, rng: Generator) -> Array:
    middle = np.array([0, 0, min(float(np.median(depth[::8, ::8])), 1.2) or 0.7])
    lamp_from_camera = invert(look_at(middle + 2 * middle[2] * lamp, middle))
    lens = Intrinsics(LAMP_FOCAL, LAMP_FOCAL, (LAMP_PIXELS - 1) / 2, (LAMP_PIXELS - 1) / 2)
    nearest, _ = rasterise(transform(lamp_from_camera, mesh.triangles), lens, (LAMP_PIXELS, LAMP_PIXELS))
    blur = rng.uniform(0.7, 4)
    shaded = cv2.GaussianBlur(_in_shadow(depth, pinhole, lamp_from_camera.astype(f32), nearest), (0, 0), blur)
    # Whatever lies behind its surroundings gets less of the room's light.
    spread = int(rng.integers(2, 10)) * 2 + 1
    sunken = ((depth - cv2.blur(depth, (spread, spread))) * 60).clip(0, 1)
    light: Array = (1 - rng.uniform(0, 0.55) * shaded) * (1 - rng.uniform(0, 0.5) * sunken)
    return light


@fast_kernel
def _in_shadow(depth: Array, pinhole: Array, m: Array, nearest: Array) -> Array:
    fx, fy, cx, cy = pinhole
    shaded, side = np.zeros(depth.shape, f32), len(nearest)
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            z = depth[row, column]
            x, y = (column - cx) / fx * z, (row - cy) / fy * z
            away = max(m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3], 1e-3)
            u = (m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3]) / away * LAMP_FOCAL + side / 2
            v = (m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3]) / away * LAMP_FOCAL + side / 2
            if 0 <= u < side and 0 <= v < side:
                shaded[row, column] = 0 < nearest[int(v), int(u)] < away * 0.991
    return shaded


def _glow(depth: Array, rng: Generator) -> Array:
    patches = 1 + rng.uniform(0, 0.3) * rng.uniform(-1, 1, rng.integers(2, 7, 2)).astype(f32)
    return cv2.resize(patches, depth.shape[::-1], interpolation=cv2.INTER_CUBIC)


def _develop(image: Array, rng: Generator) -> Array:
    """Colour is never quite registered to depth, and a lens adds blur, haze and a cast."""
    height, width = image.shape[:2]
    zoom, off = 1 + rng.normal(0, 0.004), rng.uniform(0, 1.6)
    shift = rng.normal(0, off, 2) + (1 - zoom) * np.array([width, height]) / 2
    image = cv2.warpAffine(
        image, np.column_stack([zoom * np.eye(2), shift]), (width, height), borderMode=cv2.BORDER_REPLICATE
    )
    image = cv2.GaussianBlur(image, (5, 5), rng.triangular(0.2, 0.4, 0.9))
    haze = max(rng.uniform(-0.25, 0.2), 0)
    image = cv2.transform(image, np.column_stack([np.diag(rng.normal(1 - haze, 0.06, 3)), np.full(3, haze / 2)]))
    noisy: Array = image + (rng.random((height, width, 1), f32) - f32(0.5)) * f32(rng.uniform(0, 0.06))
    return noisy
