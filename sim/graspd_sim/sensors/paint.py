"""Colour for rendered views: random prints on every body, simple light, and a camera's faults."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from graspd.geometry import Array, unit
from graspd_kernels import fast_kernel

ATLAS_SIDE = 2048


@cache
def _atlas() -> Array:
    """Overlapping patches and lettering, like packaging."""
    rng = np.random.default_rng(0)
    atlas = np.full((ATLAS_SIDE, ATLAS_SIDE, 3), 200, np.uint8)
    for size in np.sort(6 / rng.uniform(0.0009, 1, 9000) ** 0.55)[::-1]:
        x, y = rng.integers(0, ATLAS_SIDE, 2).tolist()
        reach_x, reach_y = (size * rng.uniform(0.3, 1.2, 2)).astype(int).tolist()
        ink, style = (255 * _random_colors(1, rng)[0]).tolist(), rng.random()
        if style < 0.4:
            cv2.rectangle(atlas, (x - reach_x, y - reach_y), (x + reach_x, y + reach_y), ink, -1)
        elif style < 0.7 or size > 50:
            cv2.ellipse(atlas, (x, y), (reach_x, reach_y), rng.uniform(0, 180), 0, 360, ink, -1)
        else:
            text = "".join(map(chr, rng.integers(65, 91, 6)))
            cv2.putText(atlas, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, size / 20, ink, int(size / 8) + 1)
    return atlas.astype(np.float32) / 255


def _random_colors(count: int, rng: Generator) -> Array:
    saturation = rng.random((count, 1)) ** 0.6
    colors: Array = rng.beta(0.6, 0.6, (count, 3)) * saturation + rng.beta(0.9, 0.5, (count, 1)) * (1 - saturation)
    return colors.astype(np.float32)


def paint(
    points: Array,
    index: Array,
    triangles: Array,
    owners: Array,
    body_from_camera: Array,
    products: Array,
    rng: Generator,
) -> Array:
    """The uint8 RGB image of a rasterised view.

    Args:
        points: H×W×3, in the optical frame.
        index: H×W indices into `triangles`, which are in their bodies' own frames.
        owners: The body of each triangle.
        products: A number for each body, negative for furniture. Bodies with the same one look alike.
    """
    count = len(body_from_camera)
    plain = np.where(products < 0, 0.7, 0.4)
    base = _random_colors(count, rng)
    printed = np.where(rng.random(count) < plain, rng.uniform(0, 0.12, count), rng.uniform(0.4, 1.3, count).clip(0, 1))
    texels_per_metre = np.exp(rng.uniform(np.log(250), np.log(2000), count))
    looks = np.column_stack([base, printed, texels_per_metre, rng.uniform(0, ATLAS_SIDE, (count, 2))]).astype(
        np.float32
    )
    _, first, product = np.unique(products, return_index=True, return_inverse=True)
    looks = looks[first[product]]
    light = unit(rng.normal(0, 0.6, 3) + np.array([0, -0.6, -0.6]))
    normals = unit(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]))
    lit = np.einsum("ij,ij->i", normals, (body_from_camera[:, :3, :3] @ light)[owners]).clip(0)
    ambient = rng.uniform(0.35, 0.9)
    image = np.empty_like(points)
    facing = np.abs(normals).argmax(1)
    _print(points, index, owners, facing, ambient + (1 - ambient) * lit, body_from_camera, looks, _atlas(), image)
    # Gaps thinner than a pixel still show as dark seams, and the edges of cartons catch the light. Both come and go.
    for regions, (darkest, brightest) in ((facing, (0.8, 1.35)), (owners, (0.35, 1.2))):
        edges = cv2.morphologyEx(regions.astype(np.uint8)[index], cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0
        gains = rng.normal(rng.uniform(darkest, brightest), 0.12, (6, 8)).astype(np.float32)
        image[edges] *= cv2.resize(gains, index.shape[::-1])[edges][:, None]
    return _photograph(image, points[..., 2], rng)


@fast_kernel
def _print(
    points: Array,
    index: Array,
    owners: Array,
    facing: Array,
    shade: Array,
    body_from_camera: Array,
    looks: Array,
    atlas: Array,
    image: Array,
) -> None:
    for row in range(index.shape[0]):
        for column in range(index.shape[1]):
            triangle = index[row, column]
            if triangle < 0:
                image[row, column] = 0.3
                continue
            body, axis = owners[triangle], facing[triangle]
            x, y, z = points[row, column, 0], points[row, column, 1], points[row, column, 2]
            a, b, m = (axis + 1) % 3, (axis + 2) % 3, body_from_camera
            u = (m[body, a, 0] * x + m[body, a, 1] * y + m[body, a, 2] * z + m[body, a, 3]) * looks[body, 4] + looks[
                body, 5
            ]
            v = (m[body, b, 0] * x + m[body, b, 1] * y + m[body, b, 2] * z + m[body, b, 3]) * looks[body, 4] + looks[
                body, 6
            ]
            for channel in range(3):
                ink = atlas[int(u) % ATLAS_SIDE, int(v) % ATLAS_SIDE, channel]
                image[row, column, channel] = shade[triangle] * (
                    looks[body, channel] + looks[body, 3] * (ink - looks[body, channel])
                )


def _photograph(image: Array, depth: Array, rng: Generator) -> Array:
    height, width = depth.shape
    # Whatever lies behind its surroundings is in shadow, cast a little to one side.
    spread = int(rng.integers(3, 12)) * 2 + 1
    anchor = tuple(rng.integers(0, spread, 2).tolist())
    shadow = ((depth - cv2.blur(depth, (spread, spread), anchor=anchor)) * 40).clip(0, 1) * rng.uniform(0, 0.6)
    glow = cv2.resize(
        rng.uniform(0.75, 1.25, (4, 5)).astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC
    )
    image = cv2.multiply(image, cv2.merge([(1 - shadow) * glow] * 3))
    # Colour is never quite registered to depth.
    shift = np.column_stack([np.eye(2), rng.normal(0, rng.uniform(0, 1.2), 2)])
    image = cv2.warpAffine(image, shift, (width, height), borderMode=cv2.BORDER_REPLICATE)
    image = cv2.GaussianBlur(image, (3, 3), rng.uniform(0.3, 0.9))
    image += (rng.random(image.shape, np.float32) - 0.5) * rng.uniform(0, 0.06)
    return cv2.convertScaleAbs(image, alpha=255 * rng.triangular(0.5, 1, 1.9))
