"""Where the hand may go, all in the frame that results are in."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from graspd.errors import InvalidInput
from graspd.geometry import Array, as_boxes, as_number, as_numbers
from graspd.values.containers import Container

MAX_OBSTACLES = 256
MAX_REACH = 20.0  # Metres. A longer one is in millimetres.
FURTHEST_BOX = 10.0  # Metres from the camera.
MILLIMETRE_SIDES = (50, 5000)  # A workspace with every side in this range is in millimetres; past it, unbounded.
MAX_COORDINATE = 1e4  # Metres. Boxes are cut off here, far past any camera, so that their middles keep their precision.


class Cone(NamedTuple):
    direction: Array
    """A unit vector."""
    angle: float


class Sphere(NamedTuple):
    centre: Array
    radius: float


def check_box_units(
    workspace: Array | None, obstacles: Array, camera: Array, container: Container | None = None
) -> None:
    """A box in millimetres would bound nothing, and the arm would go where it was told not to."""
    if workspace is not None:
        sides = workspace[1] - workspace[0]
        if MILLIMETRE_SIDES[0] <= sides.min() and sides.max() <= MILLIMETRE_SIDES[1]:
            raise InvalidInput(f"workspace: its shortest side is {sides.min():g} m; give metres, or leave it out")
    for index, (low, high) in enumerate(obstacles):
        _check_near(camera.clip(low, high), camera, f"obstacles[{index}]")
    if container is not None:
        _check_near(container.pose[:3, 3], camera, "container")


def _check_near(point: Array, camera: Array, field: str) -> None:
    if (distance := math.dist(point, camera)) > FURTHEST_BOX:
        raise InvalidInput(f"{field}: it is {distance:.4g} m from the camera; give metres, or leave it out")


def as_obstacles(obstacles: Sequence[ArrayLike] | Array | None, field: str) -> Array:
    boxes = as_boxes(() if obstacles is None else obstacles, field, MAX_OBSTACLES)
    return boxes.clip(-MAX_COORDINATE, MAX_COORDINATE)


def as_cone(cone: tuple[ArrayLike, float], field: str) -> Cone:
    direction, angle = _vector_and_number(cone, field, "(direction, angle)")
    if not 0 <= angle <= np.pi:
        raise InvalidInput(f"{field}: expected an angle of 0 to π radians, got {angle:g}; is it in degrees?")
    if not 1e-6 < np.abs(direction).max() < 1e6:
        raise InvalidInput(f"{field}: expected a direction of about unit length")
    length = float(np.linalg.norm(direction))
    # Left alone if it is one already, so that passing through the wire changes nothing.
    return Cone(direction if abs(length - 1) < 1e-12 else direction / length, angle)


def as_sphere(sphere: tuple[ArrayLike, float], field: str) -> Sphere:
    centre, radius = _vector_and_number(sphere, field, "(centre, radius)")
    if not 0 < radius <= MAX_REACH or np.abs(centre).max() > MAX_COORDINATE:
        raise InvalidInput(f"{field}: expected metres, with a radius above 0 and up to {MAX_REACH:g}")
    return Sphere(centre, radius)


def _vector_and_number(pair: tuple[ArrayLike, float], field: str, form: str) -> tuple[Array, float]:
    if not isinstance(pair, Sequence) or len(pair) != 2:
        raise InvalidInput(f"{field}: expected {form}")
    return as_numbers(pair[0], field, (3,)), as_number(pair[1], field)
