"""Scenes with a person in them."""

import numpy as np
from numpy.random import Generator

from hazard_suite.cameras import camera_above, camera_at
from hazard_suite.contact import depth_in, gap
from hazard_suite.figure import HAND, Figure, Posture, figure
from hazard_suite.props import any_object, dull_color, scatter, standing_object, table
from hazard_suite.scene import Layout
from hazard_suite.solids import Body, Solid, block, heading, moved, placed, rested

POSTURES: tuple[Posture, ...] = ("flat", "raised", "fist")
FROM_HAND = 0.04


def person(rng: Generator) -> Layout:
    someone = figure(rng, POSTURES[rng.integers(3)])
    cropped = rng.random() < 0.3  # Only the hand and the wrist show, so no arm gives the hand away.
    # With the horizon in view, the wrist might never leave the picture.
    camera = camera_above(rng, (0, 0, someone.wrist[2]), (0.42, 0.95), tilts_deg=(0, 40 if cropped else 55))
    if cropped:
        cut = someone.wrist - (rng.uniform(0.01, 0.05), 0, 0)
        while camera.frames(cut):
            camera = camera.shifted((0.01, 0, 0))
    return Layout(_table_before(rng, someone) + someone.solids, camera, shows=HAND)


def beside_person(rng: Generator) -> Layout:
    someone = figure(rng, POSTURES[rng.integers(3)])
    objects = scatter(rng, int(rng.integers(1, 5)), (0.44, 0.44), clear_of=someone.solids, clearance=FROM_HAND)
    if rng.random() < 0.4:
        touching = _against(rng, someone)
        objects += touching if gap(touching, objects) > 0 else []
    camera = camera_above(rng, distances=(0.55, 1.0))
    return Layout(_table_before(rng, someone) + someone.solids + objects, camera, shows=HAND)


def level_camera(rng: Generator) -> Layout:
    """The camera is barely above a dark table, and someone behind the objects fills much of the picture."""
    someone = figure(rng, POSTURES[rng.integers(3)])
    behind = rng.uniform(0.2, 0.35)
    solids = moved(someone.solids, placed((-behind, rng.uniform(-0.2, 0.2), 0)))
    sides = (behind + someone.table_edge, *rng.uniform((0.5, 0.2, 0.5), (0.9, 0.6, 0.9)))
    furniture = table(rng, sides, dark=True, surface="black" if rng.random() < 0.4 else "matte")
    wall_x = -rng.uniform(1.4, 2.8)
    wall = block(Body("the wall", dull_color(rng)), (wall_x - 0.1, -5, -1), (wall_x, 5, 3))
    count = int(rng.integers(1, 5))
    objects = scatter(rng, count, (0.22, 0.5), make=lambda rng: standing_object(rng, (0.06, 0.18)), clear_of=solids)
    eye = rng.uniform((0.45, -0.15, 0.06), (0.85, 0.15, 0.2))
    camera = camera_at(rng, eye, (0, 0, eye[2] - rng.uniform(0, 0.1)))
    return Layout([*furniture, wall, *solids, *objects], camera, shows="the person's trunk")


def _table_before(rng: Generator, someone: Figure) -> list[Solid]:
    return table(rng, (someone.table_edge, *rng.uniform(0.45, 1.0, 3)))


def _against(rng: Generator, someone: Figure) -> list[Solid]:
    """An object, slid towards the palm until it touches. There is none if it passes under a raised hand."""
    made = moved(rested(any_object(rng)), placed(yaw=rng.uniform(0, np.pi)))
    outward, distance = heading(rng.uniform(-2, 2)), 0.25
    while distance > 0:
        slid = moved(made, placed(distance * outward))
        room = gap(slid, someone.solids)
        if room <= 0 and any(depth_in(slid[0].corners, solid) for solid in someone.solids):
            return slid
        distance -= max(room, 0.001)
    return []
