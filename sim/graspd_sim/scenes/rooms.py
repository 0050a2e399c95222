"""What the objects stand on and in: tables, stands, benches, conveyors, shelves and totes; and the room around."""

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array, transform
from graspd.values.kinds import Kind
from graspd_sim.scenes.layouts import Block
from graspd_sim.scenes.people import bystander
from graspd_sim.scenes.props import BALL, CUBE, DRUM, ROD, UP, Finish, Prop, block, heading, limbs

BLACK_SHARE = 0.11  # Of supports, that give no depth.


def table(bounds: Array, top: float, margin: float, rng: Generator) -> tuple[list[Prop], Array]:
    """It holds the 2×2 `bounds` with about `margin` to spare. Its own bounds come with it."""
    low, high = bounds[0] - 0.01 - rng.exponential(margin, 2), bounds[1] + 0.01 + rng.exponential(margin, 2)
    thickness, is_round = rng.uniform(0.015, 0.1), rng.random() < 0.12
    size = (high - low) * (1.42 if is_round else 1)
    slab = block((*size, thickness), (*(low + high) / 2, top - thickness / 2), shape=DRUM if is_round else CUBE)
    corners = np.array([(x, y, top - thickness) for x in (low[0], high[0]) for y in (low[1], high[1])]) * (0.9, 0.9, 1)
    props = [Prop(slab, Kind.SUPPORT, _top_finish(rng)), Prop(limbs(corners, corners - UP, 0.04, CUBE), Kind.FIXED)]
    for _ in range(rng.poisson(3) * (rng.random() < 0.3)):  # Paper, mats, markers and tape.
        sides = rng.uniform(0.02, 0.3, 2).clip(0, (high - low).min() / 3)
        spot = rng.uniform(low + sides.max() * 0.7, high - sides.max() * 0.7)
        props.append(Prop(block((*sides, 0.0006), (*spot, top), rng.uniform(0, np.pi)), Kind.SUPPORT, "printed"))
    return props, np.array([low, high])


def bench_around(bounds: Array, height: float, rng: Generator) -> tuple[list[Prop], Array]:
    """A worktop at `height`, with a hole in it for a sunken tote."""
    outer = bounds + np.array([[-1], [1]]) * rng.uniform(0.1, 0.9, (2, 2))
    (left, front), (right, back) = bounds
    (far_left, far_front), (far_right, far_back) = outer
    spans = (
        (far_left, far_front, left, far_back),
        (right, far_front, far_right, far_back),
        (left, far_front, right, front),
        (left, back, right, far_back),
    )
    slabs = [block((x1 - x0, y1 - y0, 0.02), ((x0 + x1) / 2, (y0 + y1) / 2, height - 0.01)) for x0, y0, x1, y1 in spans]
    return [Prop(np.concatenate(slabs), Kind.SUPPORT, "surface")], outer


def conveyor(bounds: Array, top: float, rng: Generator) -> tuple[list[Prop], Array]:
    """A belt along x, between rails."""
    half, rail = np.abs(bounds[:, 1]).max() + rng.uniform(0.005, 0.08), rng.uniform(0.015, 0.05)
    rise = rng.uniform(0.005, 0.08)
    rails = [block((5, rail, 0.1 + rise), (0, side * (half + rail / 2), top + (rise - 0.1) / 2)) for side in (-1, 1)]
    belt = Prop(block((5, 2 * half, 0.05), (0, 0, top - 0.025)), Kind.SUPPORT, _top_finish(rng))
    return [belt, Prop(np.concatenate(rails), Kind.FIXED)], np.array([(-2.5, -half - rail), (2.5, half + rail)])


def shelves(bounds: Array, top: float, pitch: float, rng: Generator) -> tuple[list[Prop], Array]:
    """Boards `pitch` apart, open towards −y."""
    low = bounds[0] - rng.uniform((0.03, 0.005), (0.4, 0.1))
    high = bounds[1] + rng.uniform((0.03, 0.005), (0.4, 0.12))
    partitions = (bounds[:, 0] + np.array([-1, 1]) * rng.uniform(0.005, 0.05, 2))[rng.random(2) < 0.3]
    (width, depth), (x, y), thickness = high - low, (low + high) / 2, rng.uniform(0.004, 0.035)
    levels = top + pitch * np.arange(-2, rng.choice([1, 2, 3], p=(0.1, 0.3, 0.6)))
    boards = [block((width, depth, thickness), (x, y, level - thickness / 2)) for level in levels]
    height, middle = 5 * pitch, top + pitch / 4
    frame = [block((width, 0.02, height), (x, high[1] + 0.01, middle))] * (rng.random() < 0.8)
    if rng.random() < 0.55:
        frame += [block((0.02, depth, height), (side, y, middle)) for side in (low[0], high[0])]
    elif rng.random() < 0.7:
        frame += [block((0.035, 0.035, height), (a, b, middle)) for a in (low[0], high[0]) for b in (low[1], high[1])]
    frame += [block((0.005, depth, height), (side, y, middle)) for side in partitions]
    if rng.random() < 0.3:  # A lip along each board's front.
        above, below = rng.uniform(0, 0.02), thickness + rng.uniform(0, 0.025)
        frame += [block((width, 0.004, above + below), (x, low[1], level + (above - below) / 2)) for level in levels]
    alike = 1 if rng.random() < 0.5 else -1
    props = [Prop(np.concatenate(boards), Kind.SUPPORT, _top_finish(rng), product=alike)]
    return props + [Prop(part, Kind.FIXED, "surface", product=alike) for part in frame], np.array([low, high])


def tote(walls: list[Block], dividers: list[Array], rng: Generator) -> list[Prop]:
    """Often with a lip and ribs, as moulded totes have, or with a carton's flaps. Its floor is at z = 0."""
    lip, ribs = rng.uniform(0.008, 0.04) * (rng.random() < 0.45), rng.integers(6) * (rng.random() < 0.3)
    has_flaps, parts = not lip and rng.random() < 0.15, list(dividers)
    for size, pose in walls:
        pieces = [block(size, (0, 0, 0))]
        if lip:
            pieces.append(block((lip, size[1] + 2 * lip, 0.012), (lip / 2, 0, size[2] / 2)))
        if has_flaps:
            flap, angle = block((size[1] * 0.35, size[1], 0.003), (size[1] * 0.175, 0, 0)), rng.uniform(-1.2, 1.4)
            hinge = np.array([heading(0, angle), (0, 1, 0), heading(0, angle + np.pi / 2)])
            pieces.append(flap @ hinge + UP * size[2] / 2)
        pieces += [block((size[0] + 0.012, 0.025, size[2]), (0, y * size[1], 0)) for y in np.linspace(-0.3, 0.3, ribs)]
        parts.append(transform(pose, np.concatenate(pieces)))
    sides = 2 * inner_half_sides(walls)
    floor = [block((*sides + 0.004, 0.01), (0, 0, -0.005))]
    for _ in range(rng.integers(2, 8) * (rng.random() < 0.2)):  # Moulded in.
        size = np.roll((rng.uniform(0.3, 0.9) * sides.min(), rng.uniform(0.005, 0.06)), rng.integers(2))
        floor.append(block((*size, 0.003), (*rng.uniform(-0.5, 0.5, 2) * (sides - size).clip(0), 0)))
    wall_finish: Finish = "black" if rng.random() < 0.12 else "plain" if rng.random() < 0.8 else "surface"
    floor_finish: Finish = "black" if rng.random() < (0.7 if wall_finish == "black" else 0.1) else "plain"
    alike = 2 if wall_finish == floor_finish and rng.random() < 0.8 else -1
    return [
        Prop(np.concatenate(parts, dtype=np.float32), Kind.CONTAINER, wall_finish, product=alike),
        Prop(np.concatenate(floor), Kind.SUPPORT, floor_finish, product=alike),
    ]


def inner_half_sides(walls: list[Block]) -> Array:
    """At the floor."""
    feet = [transform(pose, size * (-0.5, 0, -0.5)) for size, pose in walls[:2]]
    return np.array([feet[0][0], feet[1][1]])


def room(edges: Array, floor: float, camera: Array, rng: Generator) -> list[Prop]:
    """The floor, and beyond the table's `edges` walls, furniture and people. The camera's side stays clear."""
    props = [Prop(block((12, 12, 0.1), (0, 0, floor - 0.05)), Kind.SUPPORT, "surface")]
    for axis, edge in ((0, edges[0, 0]), (0, edges[1, 0]), (1, edges[0, 1]), (1, edges[1, 1])):
        outward = np.eye(3)[axis] * np.sign(edge)
        if camera @ outward < abs(edge) - 0.05:
            props += _beyond_edge(outward, abs(edge), floor, rng)
    return props


def _top_finish(rng: Generator) -> Finish:
    return "black" if rng.random() < BLACK_SHARE else "surface"


def _beyond_edge(outward: Array, edge: float, floor: float, rng: Generator) -> list[Prop]:
    along, yaw, props = np.cross(outward, UP), float(np.arctan2(outward[1], outward[0])), []
    if rng.random() < 0.5:
        face = outward * (edge + rng.exponential(0.6) * (rng.random() < 0.7))
        wall = block((0.1, 8, float(rng.choice([5, 5, rng.uniform(0.2, 1)]))), face + outward * 0.05, yaw)
        props.append(Prop(wall, Kind.FIXED, "surface"))
        for _ in range(rng.poisson(1.2)):  # Ducts, shelves and uprights on the wall.
            depth, thickness = rng.uniform(0.03, 0.14, 2)
            duct = block((depth, 4, thickness), face + UP * rng.uniform(-0.1, 0.4), yaw)
            upright = block((depth, thickness, 3), face + along * rng.uniform(-0.6, 0.6), yaw)
            props.append(Prop(duct if rng.random() < 0.5 else upright, Kind.FIXED))
    for _ in range(rng.poisson(1.8)):  # Furniture, and clutter on the floor.
        size = np.append(rng.uniform(0.08, 0.6, 2), rng.uniform(0.1, 0.5 - floor))
        foot = outward * (edge + size[:2].max() * 0.7 + rng.exponential(0.3)) + along * rng.uniform(-1, 1) + UP * floor
        piece = block(size, foot + UP * size[2] / 2, rng.uniform(0, np.pi), (CUBE, CUBE, DRUM, BALL)[rng.integers(4)])
        props.append(Prop(piece, Kind.FIXED, ("plain", "surface", "surface", "black")[rng.integers(4)]))
    foot = outward * (edge + rng.uniform(0.2, 0.7)) + along * rng.uniform(-0.5, 0.5) + UP * floor
    if rng.random() < 0.25:
        props += bystander(foot, rng)
    elif rng.random() < 0.25:
        props.append(_chair(foot, rng))
    return props


def _chair(foot: Array, rng: Generator) -> Prop:
    yaw, seat = rng.uniform(0, 2 * np.pi), foot + UP * 0.45
    toes = foot + 0.28 * np.array([heading(yaw + turn * 2 * np.pi / 5) for turn in range(5)])
    legs = limbs(toes, np.tile(foot + UP * rng.uniform(0.08, 0.45), (5, 1)), 0.03, ROD)
    back = block((0.06, 0.42, 0.45), seat + heading(yaw) * 0.2 + UP * 0.3, yaw, BALL if rng.random() < 0.5 else CUBE)
    parts = [legs, limbs(foot, seat, 0.05, ROD), block((0.42, 0.42, 0.06), seat, yaw), back]
    return Prop(np.concatenate(parts), Kind.FIXED)
