"""What surrounds the objects in a real cell: the table's edges, floor, walls, furniture, people and the robot."""

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from graspd.geometry import Array, make_pose, transform, unit
from graspd_sim.physics.solids import Solid, box, ellipsoid, loft
from graspd_sim.scenes.layouts import Layout

_CUBE = Solid([box((1, 1, 1))]).triangles
_DRUM = Solid([loft([(0.5, -0.5), (0.5, 0.5)], sides=28)]).triangles
_BALL = Solid([ellipsoid(0.5)]).triangles

Body = tuple[Array, Array]
"""Triangles in a body's own frame, and its pose."""


BARE_TABLE: Body = _CUBE * np.array([2, 2, 0.1], np.float32), make_pose(np.eye(3), (0, 0, -0.05))


def furnish(layout: Layout, camera: Array, rng: Generator) -> list[Body]:
    """Everything in view that is not an object to grasp, given the camera's position."""
    reach = max([layout.radius] + [float(np.abs(placed.pose[:2, 3]).max()) for placed in layout.objects]) + 0.07
    reach += 0.1 * bool(layout.walls)
    low, high = -reach - rng.exponential(0.2, 2), reach + rng.exponential(0.2, 2)
    if rng.random() < 0.15:
        table = _body(_DRUM, (*[2 * (1.3 * reach + rng.exponential(0.1))] * 2, 0.03), (0, 0, -0.015))
        low, high = np.minimum(low, -1.3 * reach), np.maximum(high, 1.3 * reach)
    else:
        thickness = rng.uniform(0.02, 0.1)
        table = _body(_CUBE, (*(high - low), thickness), (*(low + high) / 2, -thickness / 2))
    bodies = [table, *_bin(layout, rng)]
    if rng.random() < 0.2:
        return bodies
    floor = -rng.uniform(0.3, 0.9) if rng.random() < 0.85 else -rng.uniform(0.02, 0.2)
    bodies.append(_body(_CUBE, (12, 12, 0.1), (0, 0, floor - 0.05)))
    for axis, edge in ((0, low[0]), (0, high[0]), (1, low[1]), (1, high[1])):
        outward = np.eye(3)[axis] * np.sign(edge)
        # The camera's side of the table stays clear.
        if camera @ outward < abs(edge) - 0.05:
            bodies += _beyond_edge(outward, abs(edge), floor, rng)
    if rng.random() < 0.1:
        bodies += _shelf(camera, reach, rng)
    if rng.random() < 0.2:
        bodies += _robot(camera, reach, rng)
    if rng.random() < 0.25:
        bodies += _robot_base(camera, reach, rng)
    return bodies


def _body(shape: Array, size: tuple[float, ...] | Array, centre: tuple[float, ...] | Array, yaw: float = 0) -> Body:
    cos, sin = np.cos(yaw), np.sin(yaw)
    return shape * np.asarray(size, np.float32), make_pose([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]], centre)


def _limb(start: Array, end: Array, width: float, shape: Array = _DRUM) -> Body:
    along = unit(end - start)
    across = unit(np.cross(along, (0.31, 0.57, 0.76)))
    pose = make_pose(np.column_stack([across, np.cross(along, across), along]), (start + end) / 2)
    return shape * np.array([width, width, np.linalg.norm(end - start)], np.float32), pose


def _bin(layout: Layout, rng: Generator) -> list[Body]:
    """The bin as one body, often with a lip and ribs as moulded totes have."""
    lip, ribs = rng.uniform(0.01, 0.04) * (rng.random() < 0.6), rng.integers(6) * (rng.random() < 0.4)
    pieces = []
    for size, pose in layout.walls:
        blocks = [_CUBE * size]
        if lip:
            blocks.append(_CUBE * (lip, size[1] + 2 * lip, 0.012) + (lip / 2, 0, size[2] / 2))
        blocks += [
            _CUBE * (size[0] + 0.012, 0.025, size[2]) + (0, y * size[1], 0) for y in np.linspace(-0.3, 0.3, ribs)
        ]
        pieces.append(transform(pose, np.concatenate(blocks)))
    return [(np.concatenate(pieces).astype(np.float32), np.eye(4))] if pieces else []


def _beyond_edge(outward: Array, edge: float, floor: float, rng: Generator) -> list[Body]:
    along, up = np.cross(outward, (0, 0, 1)), np.array([0, 0, 1.0])
    yaw = float(np.arctan2(outward[1], outward[0]))
    bodies = []
    if rng.random() < 0.5:
        face = outward * (edge + rng.exponential(0.4) * (rng.random() < 0.6))
        bodies.append(_body(_CUBE, (0.1, 8, rng.choice([5, 5, rng.uniform(0.2, 1)])), face + outward * 0.05, yaw))
        for _ in range(rng.poisson(1.2)):  # Ducts, shelves and uprights on the wall.
            depth, thickness = rng.uniform(0.03, 0.14, 2)
            if rng.random() < 0.5:
                bodies.append(_body(_CUBE, (depth, 4, thickness), face + up * rng.uniform(-0.1, 0.4), yaw))
            else:
                bodies.append(_body(_CUBE, (depth, thickness, 3), face + along * rng.uniform(-0.6, 0.6), yaw))
    for _ in range(rng.poisson(1.5)):  # Furniture, and clutter on the floor.
        size = np.append(rng.uniform(0.08, 0.6, 2), rng.uniform(0.1, 0.5 - floor))
        centre = outward * (edge + size[:2].max() * 0.7 + rng.exponential(0.3)) + along * rng.uniform(-1, 1)
        shape = (_CUBE, _CUBE, _DRUM, _BALL)[rng.integers(4)]
        bodies.append(_body(shape, size, centre + up * (floor + size[2] / 2), rng.uniform(0, np.pi)))
    if rng.random() < 0.3:  # A person, or a chair on thin legs.
        foot = outward * (edge + rng.uniform(0.15, 0.5)) + along * rng.uniform(-0.5, 0.5) + up * floor
        hip, girth = foot + up * rng.uniform(0.45, 0.9), rng.choice([0.03, 0.14])
        bodies.append(_body(_BALL, (rng.uniform(0.08, 0.3), 0.42, 0.7), hip + up * 0.3, yaw))
        for side in (-along, along):
            shoulder = hip + up * 0.5 + side * 0.2
            bodies.append(_limb(foot + side * 0.15, hip + side * 0.1, girth))
            bodies.append(_limb(shoulder, shoulder - up * 0.55 + rng.normal(0, 0.1, 3), girth * 0.6))
    return bodies


def _shelf(camera: Array, reach: float, rng: Generator) -> list[Body]:
    """Sides, a back and a board overhead, open towards the camera."""
    yaw = np.arctan2(camera[1], camera[0]) + rng.normal(0, 0.2)
    half, height = reach * rng.uniform(1.1, 1.6), rng.uniform(0.3, 0.5)
    out, across = np.array([np.cos(yaw), np.sin(yaw), 0]) * half, np.array([-np.sin(yaw), np.cos(yaw), 0]) * half
    middle = np.array([0, 0, height / 2])
    return [
        _body(_CUBE, (0.02, 2 * half, height), middle - out, yaw),
        *(_body(_CUBE, (2 * half, 0.02, height), middle + side, yaw) for side in (across, -across)),
        _body(_CUBE, (half, 2 * half, 0.02), 2 * middle - out / 2, yaw),
    ]


def _robot_base(camera: Array, reach: float, rng: Generator) -> list[Body]:
    """One or two thick shoulders beside the objects, with arms that lead out of the picture."""
    bearing, girth, bodies = rng.uniform(0, 2 * np.pi), rng.uniform(0.11, 0.24), []
    for turn in bearing + np.arange(rng.integers(1, 3)) * rng.uniform(0.6, 1.2):
        side = np.array([np.cos(turn), np.sin(turn), 0])
        shoulder = side * (reach + girth * rng.uniform(0.3, 0.8))
        shoulder[2] = rng.uniform(0.03, max(0.05, min(0.3, 0.35 * camera[2])))
        foot = shoulder * (1, 1, 0) + side * rng.choice([0, 0.25]) - np.array([0, 0, 0.01])
        elbow = shoulder + side * rng.uniform(0.2, 0.6) + rng.normal(0, 0.15, 3)
        bodies += [
            _limb(foot, shoulder, girth, _DRUM if rng.random() < 0.75 else _CUBE),
            _body(_BALL, girth * rng.uniform(0.9, 1.3, 3), shoulder),
            _limb(shoulder, elbow, girth * rng.uniform(0.6, 1)),
        ]
        if rng.random() < 0.5:  # A mounting plate, and the bed that it is bolted to.
            bed = rng.uniform(0.01, 0.08)
            bodies.append(_body(_CUBE, (0.6, rng.uniform(0.4, 1.5), 2 * bed), side * (reach + 0.3), turn))
            bodies.append(_body(_CUBE, (girth * 1.5, girth * rng.uniform(1.5, 4), 0.03), foot + side * girth / 3, turn))
    return bodies


def _robot(camera: Array, reach: float, rng: Generator) -> list[Body]:
    """An arm that reaches in from one side, with its hand in the air."""
    side = unit(np.append(rng.normal(size=2), 0))
    tip = side * rng.uniform(0.5, 1.4) * reach + (0, 0, rng.uniform(0.12, max(0.15, 0.55 * camera[2])))
    back = unit(np.append(side[:2], rng.uniform(0, 1.2)))
    across = Rotation.from_rotvec(back * rng.uniform(0, np.pi)).apply(unit(np.cross(back, (0, 0, 1))))
    knuckle, wrist, elbow = (tip + back * length for length in (0.05, 0.13, rng.uniform(0.25, 0.5)))
    spread, girth = rng.uniform(0.01, 0.05), rng.uniform(0.06, 0.13)
    return [
        *(_limb(tip + across * y, knuckle + across * y, 0.02, _CUBE) for y in (-spread, spread)),
        _limb(
            knuckle + back * 0.03 - across * (spread + 0.04),
            knuckle + back * 0.03 + across * (spread + 0.04),
            0.06,
            _CUBE,
        ),
        _limb(knuckle + back * 0.02, wrist, 0.07),
        _limb(wrist, elbow, girth),
        _body(_BALL, np.full(3, girth * 1.3), elbow),
        _limb(elbow, side * (reach + 0.5) - (0, 0, 0.1), girth),
    ]
