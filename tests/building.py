"""Scenes of boxes, built to order and seen without noise."""

import numpy as np

from graspd import Frame
from graspd.geometry import look_at
from hazard_suite.cameras import Camera
from hazard_suite.render import render
from hazard_suite.solids import Body, block
from staging import INTRINSICS


def fixed(low, high, color=(170, 160, 150)):
    return [block(Body("a fixture", np.array(color, float)), low, high)]


def loose(low, high, black=False):
    color, surface = ((15, 15, 15), "black") if black else ((220, 40, 40), "matte")
    return [block(Body("a box", np.array(color, float), "loose", surface), low, high)]


def tote(length, width, height, foot=0.0, wall=0.006):
    """Its floor is 4 mm thick."""
    x, y, top = length / 2, width / 2, foot + height
    slabs = [((-x, -y, foot), (x, y, foot + 0.004))]
    slabs += [((near, -y - wall, foot), (near + wall, y + wall, top)) for near in (-x - wall, x)]
    slabs += [((-x, near, foot), (x, near + wall, top)) for near in (-y - wall, y)]
    return [solid for low, high in slabs for solid in fixed(low, high, (40, 80, 190))]


def seen(solids, eye, aim=(0, 0, 0), in_color=True, intrinsics=INTRINSICS, size=(480, 640)):
    camera = Camera(look_at(eye, aim), intrinsics, size)
    view = render(solids, camera, "none", np.random.default_rng(1))
    return Frame(view.depth, intrinsics, view.color if in_color else None, camera.pose)


TABLE = fixed((-1.5, -1.5, -0.04), (1.5, 1.5, 0))
