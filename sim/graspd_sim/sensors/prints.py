"""Printed faces and worn surfaces. A texel holds the shares of three inks, so that one tile serves any colours."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from graspd.geometry import Array

SIDE, FACES, SURFACES = 160, 400, 120
_INKS = ((0, 0, 0), (255, 0, 0), (0, 255, 0), (0, 0, 255))  # The first is the bare ground.


@cache
def tiles() -> Array:
    """FACES of packaging and then SURFACES, each SIDE×SIDE×3."""
    rng = np.random.default_rng(0)
    return np.stack([_face(rng) for _ in range(FACES)] + [_surface(rng) for _ in range(SURFACES)])


def _ink(rng: Generator) -> tuple[int, ...]:
    return _INKS[rng.choice(4, p=(0.15, 0.4, 0.27, 0.18))]


def _face(rng: Generator) -> Array:
    """Panels, a picture, a brand, small print and a bar code, each by chance."""
    tile: Array = np.zeros((SIDE, SIDE, 3), np.uint8)
    for _ in range(rng.poisson(1.2)):
        start, stop = np.sort(rng.uniform(-0.3, 1.3, 2) * SIDE).astype(int).tolist()
        slant = int(rng.normal(0, 30) * (rng.random() < 0.4))
        band = np.array([(start, 0), (stop, 0), (stop + slant, SIDE), (start + slant, SIDE)], np.int32)
        cv2.fillPoly(tile, [band if rng.random() < 0.65 else band[:, ::-1].copy()], _ink(rng))
    for _ in range(rng.poisson(2.5)):
        x, y = rng.integers(15, SIDE - 15, 2).tolist()
        across, down = (rng.uniform(0.2, 1, 2) * rng.choice([20, 60])).astype(int).tolist()
        if rng.random() < 0.4:
            cv2.rectangle(tile, (x - across, y - down), (x + across, y + down), _ink(rng), int(rng.choice([-1, -1, 2])))
        else:
            cv2.ellipse(tile, (x, y), (across, down), rng.uniform(0, 180), 0, 360, _ink(rng), -1)
    if rng.random() < 0.3:
        tile = cv2.GaussianBlur(tile, (0, 0), rng.uniform(1, 8))
    if rng.random() < 0.7:
        _write(tile, rng.uniform(0.4, 0.95), rng.uniform(0.15, 0.65), 1, rng)
    for _ in range(rng.poisson(1.2)):
        _write(tile, rng.uniform(0.2, 0.9), rng.uniform(0.1, 0.8), int(rng.integers(2, 9)), rng)
    if rng.random() < 0.2:
        (x, y), (across, down) = rng.integers(5, 90, 2), rng.integers(25, 65, 2)
        tile[y : y + down, x : x + across] = np.where(rng.random((across, 1)) < 0.5, _INKS[1], _INKS[2])
    return tile


def _write(tile: Array, width: float, height: float, lines: int, rng: Generator) -> None:
    letters = int(rng.integers(4, 9)) * (1 if lines == 1 else 3)
    page = np.zeros((30 * lines, 19 * letters), np.uint8)
    font, weight = int(rng.choice([0, 2, 4, 7])), int(rng.integers(1, 5))
    for line in range(lines):
        text = "".join(map(chr, rng.integers(0, 26, letters) + rng.choice([65, 97])))
        cv2.putText(page, text, (1, 30 * line + 24), font, 1, (255,), weight)
    across, down = int(width * SIDE), int(height * SIDE)
    x, y = int(rng.integers(SIDE - across)), int(rng.integers(SIDE - down))
    cover = cv2.resize(page, (across, down), interpolation=cv2.INTER_AREA)[..., None] / 255
    patch = tile[y : y + down, x : x + across]
    patch[:] = patch + cover * (np.array(_ink(rng)) - patch)


def _surface(rng: Generator) -> Array:
    """Grain, speckle, stains, squares, holes or planks."""
    layers = []
    for _ in range(3):
        cells = (2 ** rng.uniform(1, 7, 2)).astype(int) if rng.random() < 0.5 else np.full(2, 2 ** rng.integers(2, 8))
        noise = cv2.resize(rng.random(cells.tolist(), np.float32), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
        layers.append(noise.clip(0, 1) ** rng.uniform(1, 4) * rng.uniform(0, 0.6))
    rows, columns = np.indices((SIDE, SIDE))
    pitch, style = int(rng.choice([8, 16, 20, 40, 80])), rng.random()
    if style < 0.15:
        layers[0] = (rows // pitch + columns // pitch) % 2.0
    elif style < 0.25:
        layers[0] = 1.0 * (np.hypot(rows % pitch - pitch / 2, columns % pitch - pitch / 2) < pitch / 6)
    elif style < 0.45:
        layers[0] = 1.0 * ((rows % (2 * pitch) < 1) | ((columns % (2 * pitch) < 1) & (style < 0.33)))
    return np.asarray(255 * np.stack(layers, axis=2), np.uint8)
