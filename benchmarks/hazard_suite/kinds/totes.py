"""Totes that are empty, and totes that could be taken for empty."""

from itertools import pairwise, product

import numpy as np
from numpy.random import Generator

from hazard_suite.cameras import Camera, camera_at
from hazard_suite.containers import Tote, camera_over, make_tote, stand
from hazard_suite.props import any_color, any_object, dark_color, loose, scatter, table
from hazard_suite.scene import Layout
from hazard_suite.solids import Solid, block, corners_of, heading, moved, placed, rested, upright

CARDBOARD = np.array([185, 145, 100])
SMALLEST, LARGEST = (0.25, 0.25, 0.06), (0.6, 0.42, 0.26)


def empty_tote(rng: Generator) -> Layout:
    tote = make_tote(rng, SMALLEST, LARGEST)
    return Layout(_support(rng, tote) + tote.solids, _seeing_whole_floor(rng, tote), tote_size=tote.size)


def full_tote(rng: Generator) -> Layout:
    fill = (_small_part, _flat_part, _dark_part, _several, _cartons, None)[rng.integers(6)]
    if fill is None:
        return _hidden_part(rng)
    tote = make_tote(rng, SMALLEST, LARGEST)
    camera = _seeing_whole_floor(rng, tote) if rng.random() < 0.75 else camera_over(rng, tote)
    return Layout(_support(rng, tote) + tote.solids + fill(rng, tote), camera, tote_size=tote.size)


def _support(rng: Generator, tote: Tote) -> list[Solid]:
    return table(rng) if rng.random() < 0.6 else stand(rng, tote, rng.uniform(-0.03, 0.08))


def _seeing_whole_floor(rng: Generator, tote: Tote) -> Camera:
    """No upright wall hides any floor from an eye that is over the floor."""
    under_eye = rng.uniform(-0.2, 0.2, 2) * tote.size[:2]
    eye = (*under_eye, tote.outer[2] + rng.uniform(0.45, 1.0))
    camera = camera_at(rng, eye, (*under_eye + rng.uniform(-0.07, 0.07, 2), 0), roll=np.pi)
    return camera.backed_off(corners_of(tote.solids), (0, 0, 1))


def _anywhere(rng: Generator, tote: Tote, part: list[Solid]) -> list[Solid]:
    """On the floor, and as often against a wall as not."""
    part = moved(rested(part, tote.wall), placed(yaw=rng.uniform(0, np.pi)))
    room = tote.size[:2] / 2 - np.abs(corners_of(part)[:, :2]).max(0)
    return moved(part, placed((*room * rng.uniform(-1.4, 1.4, 2).clip(-1, 1), 0)))


def _small_part(rng: Generator, tote: Tote) -> list[Solid]:
    size = rng.uniform((0.015, 0.012, 0.008), (0.04, 0.025, 0.02))
    return _anywhere(rng, tote, [upright(loose("a small part", any_color(rng)), "box", size)])


def _flat_part(rng: Generator, tote: Tote) -> list[Solid]:
    size = rng.uniform((0.05, 0.04, 0.004), (0.18, 0.12, 0.009))
    color = any_color(rng) if rng.random() < 0.7 else tote.solids[0].body.color
    return _anywhere(rng, tote, [upright(loose("a flat part", color), "box", size)])


def _dark_part(rng: Generator, tote: Tote) -> list[Solid]:
    size = rng.uniform((0.03, 0.02, 0.006), (0.12, 0.06, 0.04))
    return _anywhere(rng, tote, [upright(loose("a dark part", dark_color(rng), "black"), "box", size)])


def _several(rng: Generator, tote: Tote) -> list[Solid]:
    first = _anywhere(rng, tote, any_object(rng))
    count = int(rng.integers(0, 14))
    return first + scatter(rng, count, tote.size, height=tote.wall, spacing=0.002, clear_of=first, clearance=0.002)


def _cartons(rng: Generator, tote: Tote) -> list[Solid]:
    """A flush layer from wall to wall, whose top looks like the floor of a shallower tote."""
    top = tote.wall + tote.size[2] * min(rng.uniform(0.25, 1.2), 1)
    seam = rng.uniform(0.0005, 0.002)
    color = CARDBOARD if rng.random() < 0.6 else any_color(rng)
    columns, rows = (pairwise(np.linspace(-side / 2, side / 2, rng.integers(3, 7))) for side in tote.size[:2])
    cartons = []
    for (left, right), (near, far) in product(columns, rows):
        body = loose("a carton", color * rng.uniform(0.93, 1))
        cartons.append(block(body, (left + seam, near + seam, tote.wall), (right - seam, far - seam, top)))
    return cartons


def _hidden_part(rng: Generator) -> Layout:
    """All the floor that shows is bare. The part lies at the foot of the wall nearest the camera."""
    tote = make_tote(rng, (*SMALLEST[:2], 0.14), LARGEST)
    size = rng.uniform((0.03, 0.02, 0.01), (0.08, 0.035, 0.03))
    x = rng.uniform(-0.5, 0.5) * (tote.size[0] - size[0])
    centre = (x, (tote.size[1] - size[1]) / 2 - 0.002, tote.wall + size[2] / 2)
    part = upright(loose("a hidden part", any_color(rng)), "box", size, centre)
    direction = heading(np.pi / 2 + rng.uniform(-0.4, 0.4), np.radians(rng.uniform(48, 62)))
    camera = camera_at(rng, rng.uniform(0.7, 1.1) * direction, (0, 0, 0.05))
    camera = camera.backed_off(corners_of(tote.solids), direction)
    return Layout([*_support(rng, tote), *tote.solids, part], camera, hides="a hidden part", tote_size=tote.size)
