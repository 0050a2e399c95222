"""Generated garments, each one sheet of triangles."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial import Delaunay

from graspd.geometry import Array

Kind = Literal["towel", "tshirt"]
KINDS: tuple[Kind, ...] = ("towel", "tshirt")
VERTICES = 270  # About. Twice as many take eight times as long.


@dataclass(frozen=True, eq=False)
class Garment:
    flat: Array
    """V×2 metres, about the middle of its bounding box. A towel's length is along x, as are a shirt's sleeves."""
    triangles: Array
    corners: Array
    """The vertices at the corners of its outline."""
    rim: int
    """The first this many vertices run round its outline."""
    symmetries: int
    """8 for a square, 4 for a rectangle and 2 for a shirt."""
    thickness: float
    stiffness: float

    @property
    def size(self) -> float:
        return float(np.ptp(self.flat, axis=0).max())

    @property
    def diameter(self) -> float:
        outline = self.flat[self.corners]
        return float(np.linalg.norm(outline[:, None] - outline, axis=2).max())

    @property
    def chart(self) -> Array:
        """`flat`, with each axis scaled to run from −1 to 1."""
        chart: Array = self.flat / self.flat.max(0)
        return chart


def make_garment(kind: Kind, rng: Generator) -> Garment:
    """From 25 to 80 cm across."""
    aspect = 1.0 if rng.random() < 0.55 else rng.uniform(1.25, 2)
    outline = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (aspect, 1) if kind == "towel" else _shirt(rng)
    size = rng.uniform(0.25, 0.8)
    outline = (outline - (outline.min(0) + outline.max(0)) / 2) * size / np.ptp(outline, axis=0).max()
    return Garment(
        *_mesh(outline, rng),
        symmetries=2 if kind == "tshirt" else 8 if aspect == 1 else 4,
        thickness=size * rng.uniform(0.009, 0.02),
        stiffness=float(np.exp(rng.uniform(np.log(0.1), np.log(3)))),
    )


def _shirt(rng: Generator) -> Array:
    """The body is two wide."""
    u, length, droop = rng.uniform, rng.uniform(2.3, 3.2), np.radians(rng.uniform(10, 60))
    shoulder, along = np.array([u(0.9, 1.05), length - u(0.08, 0.3)]), np.array([np.cos(droop), -np.sin(droop)])
    cuff_top = shoulder + u(0.6, 1.1) * along
    cuff_bottom = cuff_top + u(0.5, 0.75) * np.array([along[1], -along[0]])
    cuff_bottom[0] = max(cuff_bottom[0], 1.2)
    armpit = (u(0.9, 1), cuff_bottom[1] + min((cuff_bottom[0] - 1) * np.tan(droop) * u(0.5, 1), 0.4))
    neck, dip = u(0.35, 0.5), u(0.08, 0.35)
    half = np.array(
        [(u(0.95, 1.12), 0), armpit, cuff_bottom, cuff_top, shoulder, (neck, length), (neck / 2, length - dip)]
    )
    return np.vstack([half, half[::-1] * (-1, 1)])


def _mesh(outline: Array, rng: Generator) -> tuple[Array, Array, Array, int]:
    polygon = outline.astype(np.float32)
    spacing = np.sqrt(cv2.contourArea(polygon) / VERTICES) * 1.13

    def depths_inside(points: Array) -> Array:
        return np.array([cv2.pointPolygonTest(polygon, point, True) for point in points.tolist()])

    sides = [
        np.linspace(start, end, max(round(np.linalg.norm(end - start) / spacing), 1), endpoint=False)
        for start, end in zip(outline, np.roll(outline, -1, 0), strict=True)
    ]
    # A triangular lattice at any angle, so that folds favour no one direction across garments.
    angles = rng.uniform(0, np.pi) + np.array([0, np.pi / 3])
    lattice = (
        (np.indices((61, 61)).reshape(2, -1).T - 30 + rng.random(2)) @ np.c_[np.cos(angles), np.sin(angles)] * spacing
    )
    lattice = lattice[(np.abs(lattice) < outline.max(0)).all(1)]
    flat = np.vstack([*sides, lattice[depths_inside(lattice) > 0.55 * spacing]])
    triangles = Delaunay(flat).simplices
    starts = np.cumsum([0, *map(len, sides)])
    return flat, triangles[depths_inside(flat[triangles].mean(1)) > 0.05 * spacing], starts[:-1], int(starts[-1])
