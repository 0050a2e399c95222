"""Shelves, seen from the front. The objects' board has its top at z = 0, and is open towards +x."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from graspd.geometry import look_at
from hazard_suite.cameras import Span, camera_at
from hazard_suite.props import any_color, dull_color, floor, scatter, standing_object
from hazard_suite.scene import Layout
from hazard_suite.solids import Body, Solid, block, heading, moved, placed

ABOVE = "the board above"
LIFT_ROOM = 0.115  # Over every object: a side grasp leaves 10 cm straight up.


@dataclass(frozen=True, eq=False)
class _Shelf:
    solids: list[Solid]
    """With the objects. The front edge is at x = 0."""
    depth: float
    headroom: float
    thickness: float


def shelf_with_pose(rng: Generator) -> Layout:
    """A nearly level camera, to which the back panel is the largest plane."""
    shelf = _shelf(rng, headrooms=(0.26, 0.4), tallest=0.2)
    eye = rng.uniform((0.4, -0.15, 0.07), (0.75, 0.15, 0.75 * shelf.headroom))
    camera = camera_at(rng, eye, (-0.1, rng.uniform(-0.05, 0.05), rng.uniform(0.06, 0.13)))
    return Layout(shelf.solids, camera, needs_pose=True)


def shelf_edge_on(rng: Generator) -> Layout:
    """The camera is level with the board above, so that only its thin front edge shows."""
    shelf = _shelf(rng, headrooms=(0.19, 0.28), tallest=0.09)
    height = shelf.headroom + shelf.thickness / 2 + rng.uniform(-0.015, 0.015)
    eye = (rng.uniform(0.42, 0.75), rng.uniform(-0.15, 0.15), height)
    camera = camera_at(rng, eye, (-0.1, rng.uniform(-0.05, 0.05), rng.uniform(0.04, 0.12)))
    return Layout(shelf.solids, camera, shows=ABOVE)


def shelf_out_of_view(rng: Generator) -> Layout:
    shelf = _shelf(rng, headrooms=(0.19, 0.27), tallest=0.08)
    eye = rng.uniform((0.18, -0.08, 0.45 * shelf.headroom), (0.4, 0.08, 0.85 * shelf.headroom))
    camera = camera_at(rng, eye, (0, 0, 0))
    # The top of the picture meets the back panel just under the board.
    highest_seen = shelf.headroom - rng.uniform(0.01, 0.05)
    top_ray = np.arctan2(highest_seen - eye[2], eye[0] + shelf.depth)
    forward = heading(np.pi + rng.uniform(-0.12, 0.12), top_ray - camera.half_view)
    return Layout(shelf.solids, replace(camera, pose=look_at(eye, eye + forward)), hides=ABOVE)


def _shelf(rng: Generator, headrooms: Span, tallest: float) -> _Shelf:
    depth, half_width, thickness = rng.uniform((0.28, 0.3, 0.008), (0.45, 0.6, 0.03))
    headroom, bottom = rng.uniform(*headrooms), -rng.uniform(0.7, 1.3)
    color = dull_color(rng) if rng.random() < 0.7 else any_color(rng)
    solids = [floor(rng, bottom)]
    for level, name in enumerate(("the board below", "the shelf", ABOVE, "the top board"), -1):
        top = level * (headroom + thickness)
        solids.append(block(Body(name, color), (-depth, -half_width, top - thickness), (0, half_width, top)))
    back = Body("the back panel", color if rng.random() < 0.5 else any_color(rng))
    solids.append(block(back, (-depth - 0.02, -half_width, bottom), (-depth, half_width, 1)))
    if rng.random() < 0.6:
        side = Body("the side panel", color)
        solids += [block(side, (-depth, y, bottom), (0, y + 0.02, 1)) for y in (-half_width - 0.02, half_width)]

    heights = (0.045, min(tallest, headroom - LIFT_ROOM))
    count = int(rng.integers(1, 5))
    objects = scatter(rng, count, (0.18, 0.5), make=lambda rng: standing_object(rng, heights), spacing=0.05, turn=0.4)
    return _Shelf(solids + moved(objects, placed((-0.1, 0, 0))), depth, headroom, thickness)
