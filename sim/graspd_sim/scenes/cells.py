"""A layout in a whole cell, with a camera on it: what perception trains on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from graspd.geometry import Array, look_at, shifted
from graspd.values.kinds import Kind
from graspd_sim.physics.objects import kind_of, make_object
from graspd_sim.scenes import machines, rooms
from graspd_sim.scenes.layouts import Layout, Placed
from graspd_sim.scenes.people import reaching_person, seated_person
from graspd_sim.scenes.props import UP, Finish, Prop, block, heading

OPEN_PLACES = {"table": 0.64, "shelf": 0.22, "stand": 0.08, "conveyor": 0.06}
TOTE_PLACES = {"table": 0.6, "shelf": 0.03, "stand": 0.17, "conveyor": 0.07, "sunk": 0.13}
PERSON_SHARE, ROBOT_SHARE, BASE_SHARE, POST_SHARE, CABLE_SHARE, WRIST_SHARE = 0.2, 0.11, 0.06, 0.08, 0.12, 0.09
EMPTY_SHARE, EMPTY_TOTE_SHARE, DIVIDED_SHARE, GLASS_SHARE, BLACK_SHARE = 0.03, 0.06, 0.24, 0.22, 0.025
AT_EDGE_SHARE, PLAIN_SHELF_SHARE = 0.07, 0.08
SEATED_SHARES = 0.4, 0.06  # Of tables that have someone behind them: seen from low down, and otherwise.
LOW_CAMERA = np.sin(np.radians(25))
LEVEL_SHARE = 0.16  # Of cameras at an open table, that look across it and not down.
HALF_PICTURE = np.array([120, 88])  # Pixels, as the detector trains.
_FIRST_PRODUCT = 8  # Lower numbers tie the parts of one person, shelf or tote together.


@dataclass(frozen=True)
class Cell:
    layout: Layout
    """Its objects are the first props, in order."""
    props: list[Prop]
    world_from_camera: Array
    focal: float
    """In pixels of the working resolution."""


def plain_cell(layout: Layout, rng: Generator) -> Cell:
    """On a table or a shelf, with nothing loose that the layout does not have."""
    place = "shelf" if not layout.walls and rng.random() < PLAIN_SHELF_SHARE else "table"
    camera, focal = _camera(layout, place, rng)
    props = [_prop_of(placed) for placed in layout.objects]
    return Cell(layout, props + _furniture(layout, place, [], camera[:3, 3], rng), camera, focal)


def busy_cell(layouts: Sequence[Layout], rng: Generator) -> Cell:
    """One of the layouts, in any place, among people, machines, glass and black things."""
    layout = layouts[int(rng.integers(len(layouts)))]
    places = TOTE_PLACES if layout.walls else OPEN_PLACES
    place = str(rng.choice(list(places), p=list(places.values())))
    on_wrist = place != "shelf" and rng.random() < WRIST_SHARE
    camera, focal = _wrist_camera(layout, rng) if on_wrist else _camera(layout, place, rng)
    intruders = _intruders(layout, camera[:3, 3], rng)
    if rng.random() < AT_EDGE_SHARE:
        intruders += _hand_at_edge(camera, focal, rng)
    if on_wrist:
        intruders += machines.own_hand(camera, camera[2, 3] - 0.06, rng)
    dividers: list[Array] = []
    if layout.walls and layout.style not in ("tote", "carton", "strewn") and rng.random() < DIVIDED_SHARE:
        layout, dividers = _divided(layout, rng)
    furniture = _furniture(layout, place, dividers, camera[:3, 3], rng)
    if place == "table" and rng.random() < SEATED_SHARES[int(-camera[2, 2] > LOW_CAMERA)]:
        behind = np.arctan2(-camera[1, 3], -camera[0, 3]) + rng.normal(0, 0.35)
        intruders += seated_person(float(np.abs(_bounds(layout)[:, :2]).max()), behind, rng)
    if rng.random() < EMPTY_SHARE * (1 + 2 * bool(intruders)) + EMPTY_TOTE_SHARE * bool(layout.walls):
        layout = replace(layout, objects=[])
    elif place == "shelf":
        layout = _on_other_shelves(layout, layouts, rng)
    glass = GLASS_SHARE * (rng.random() < 0.5)
    props = [_prop_of(placed, _finish(placed, glass, rng)) for placed in layout.objects]
    return Cell(layout, props + furniture + intruders, camera, focal)


def _prop_of(placed: Placed, finish: Finish = "product") -> Prop:
    triangles = make_object(placed.seed).triangles * np.float32(placed.scale)
    if finish != "product":
        return Prop(triangles, Kind.LOOSE, finish, placed.pose)
    finish = "printed" if kind_of(placed.seed) in ("carton", "pack") and placed.seed % 4 else finish
    return Prop(triangles, Kind.LOOSE, finish, placed.pose, _FIRST_PRODUCT + placed.seed)


def _finish(placed: Placed, glass: float, rng: Generator) -> Finish:
    clear = {"glass": 4, "mug": 3, "can": 2, "bottle": 1.5, "bowl": 1.5, "dish": 0.5, "box": 0.1}.get(
        kind_of(placed.seed), 0
    )
    return "glass" if rng.random() < glass * clear else "black" if rng.random() < BLACK_SHARE else "product"


def _bounds(layout: Layout) -> Array:
    """2×3, of the objects and the walls."""
    points = [np.array([(-0.05, -0.05, 0), (0.05, 0.05, 0.02)])]
    points += [placed.move(make_object(placed.seed).triangles[::3, 0]) for placed in layout.objects]
    points += [pose[:3, 3] + np.outer((-0.5, 0.5), np.abs(pose[:3, :3]) @ size) for size, pose in layout.walls]
    every = np.concatenate(points)
    return np.array([every.min(0), every.max(0)])


def _pitch(layout: Layout) -> float:
    """Between shelves. It depends on the layout alone, so that all that builds on it agrees."""
    return float(_bounds(layout)[1, 2] + 0.07 + layout.radius * 1000 % 1 * 0.2)


def _furniture(layout: Layout, place: str, dividers: list[Array], camera: Array, rng: Generator) -> list[Prop]:
    bounds = _bounds(layout)[:, :2]
    top = -rng.uniform(0.002, 0.012) if layout.walls else 0
    floor = -rng.uniform(0.3, 0.9) if rng.random() < 0.85 else -rng.uniform(0.03, 0.3)
    if place == "shelf":
        props, edges = rooms.shelves(bounds, top, _pitch(layout), rng)
        floor -= 0.4
    elif place == "sunk":
        props, edges = rooms.bench_around(bounds, layout.walls[0][0][2] - rng.exponential(0.01), rng)
    elif place == "conveyor":
        props, edges = rooms.conveyor(bounds, top, rng)
    else:
        props, edges = rooms.table(
            bounds * (1 if place == "stand" else 1.2), top, 0.015 if place == "stand" else 0.3, rng
        )
    if layout.walls:
        props += rooms.tote(layout.walls, dividers, rng)
    return props + (rooms.room(edges, floor, camera, rng) if place == "stand" or rng.random() < 0.85 else [])


def _on_other_shelves(layout: Layout, layouts: Sequence[Layout], rng: Generator) -> Layout:
    bounds, pitch, objects = _bounds(layout), _pitch(layout), list(layout.objects)
    other = layouts[int(rng.integers(len(layouts)))]
    if other.style in ("packed", "spread", "lineup"):
        for placed in other.objects:
            corners = placed.move(make_object(placed.seed).triangles[::3, 0])
            if (corners[:, :2] > bounds[0, :2]).all() and (corners < (*bounds[1, :2], pitch - 0.04)).all():
                objects.append(replace(placed, pose=shifted(placed.pose, -UP * pitch)))
    return replace(layout, objects=objects)


def _divided(layout: Layout, rng: Generator) -> tuple[Layout, list[Array]]:
    """With dividers across it, and without the objects that they would cut."""
    half, height = rooms.inner_half_sides(layout.walls), layout.walls[0][0][2] * rng.uniform(0.5, 1)
    objects, dividers, thickness = layout.objects, [], rng.uniform(0.002, 0.007)
    for axis, count in enumerate(rng.permutation([rng.integers(1, 4), rng.integers(3)])):
        for offset in np.linspace(-1, 1, count + 2)[1:-1] * half[axis] + rng.normal(0, 0.01):
            size = np.append(np.roll((thickness, 2 * half[1 - axis]), axis), height)
            dividers.append(block(size, np.eye(3)[axis] * offset + UP * height / 2))
            spans = [placed.move(make_object(placed.seed).triangles[::3, 0])[:, axis] for placed in objects]
            objects = [each for each, span in zip(objects, spans, strict=True) if not span.min() < offset < span.max()]
    return replace(layout, objects=objects), dividers


def _intruders(layout: Layout, camera: Array, rng: Generator) -> list[Prop]:
    reach, props = layout.radius + 0.05, []
    rim = layout.walls[0][0][2] if layout.walls else 0

    def spot(spread: float, height: float) -> Array:
        return np.append(rng.normal(0, spread, 2), height)

    def aloft() -> float:
        return rng.uniform(0.04, max(0.1, 0.55 * camera[2]))

    if rng.random() < PERSON_SHARE:
        for _ in range(rng.choice([1, 2], p=(0.85, 0.15))):
            height = 0 if rng.random() < 0.5 else rng.uniform(0, 0.1) if rng.random() < 0.5 else aloft()
            props += reaching_person(spot(0.8 * reach, height), rng.uniform(0, 2 * np.pi), 0.6 * (height < rim), rng)
    if rng.random() < ROBOT_SHARE:
        props += machines.robot_arm(spot(0.8 * reach, aloft() * rng.choice([0.3, 1])), rng)
    if rng.random() < BASE_SHARE:
        props += machines.robot_base(camera, reach + 0.04 + 0.1 * bool(rim), rng)
    for _ in range(rng.integers(1, 3) * (rng.random() < POST_SHARE)):
        props += machines.post(spot(reach, 0), rng)
    for _ in range(rng.integers(1, 3) * (rng.random() < CABLE_SHARE)):
        if rim or rng.random() < 0.7:
            height = rim + aloft()
            props += machines.cable(spot(0.6 * reach, 0) + camera * height / max(camera[2], 1.3 * height), rng)
        else:
            props += machines.cable(spot(2 * reach, 0), rng)
    return props


def _hand_at_edge(world_from_camera: Array, focal: float, rng: Generator) -> list[Prop]:
    """With little or none of its arm in the picture."""
    sideways = heading(rng.uniform(0, 2 * np.pi))[:2]
    pixel = sideways / np.abs(sideways).max() * HALF_PICTURE * rng.uniform(0.6, 1)
    ray, eye = world_from_camera[:3, :3] @ np.append(pixel / focal, 1), world_from_camera[:3, 3]
    height, outward = rng.choice([0, rng.uniform(0, 0.2)]), world_from_camera[:3, :2] @ sideways
    if ray[2] > -0.1 or eye[2] < height + 0.15:
        return []
    azimuth = np.arctan2(outward[1], outward[0]) + rng.normal(0, 0.4)
    return reaching_person(eye + ray * (height - eye[2]) / ray[2], azimuth, 0, rng)


def _camera(layout: Layout, place: str, rng: Generator) -> tuple[Array, float]:
    focal = float(np.clip(rng.lognormal(np.log(280), 0.27), 170, 600))
    distance = rng.lognormal(np.log(0.52 + layout.radius), 0.27) * (focal / 280) ** 0.7
    tilt = rng.uniform(0, 40) if rng.random() < (0.88 if layout.walls else 0.25) else rng.uniform(25, 70)
    azimuth, aim = rng.uniform(0, 2 * np.pi), 0.05
    if layout.style == "lineup":
        tilt, azimuth = rng.uniform(35, 72), rng.normal(-np.pi / 2, 0.3)
    elif layout.style == "towers":
        aim = float(_bounds(layout)[1, 2]) / 2
        distance += aim
    elif layout.style == "carton":
        tilt = rng.uniform(10, 68)
    elif layout.style == "dishes":
        distance *= rng.uniform(0.45, 1)
    elif layout.style in ("tote", "cartons", "strewn"):
        tilt, distance = min(tilt, rng.uniform(20, 45)), distance * rng.uniform(0.55, 1)
        focal *= rng.uniform(1, 1.3)
    elif layout.style == "parts":  # From far off, at full resolution.
        distance, aim = rng.uniform(0.4, 1.5), 0
        focal = distance * rng.lognormal(np.log(700), 0.35)
    if place == "shelf":
        tilt, azimuth, aim = rng.uniform(58, 94), rng.normal(-np.pi / 2, 0.25), rng.uniform(0, 0.13)
        distance = max(distance, layout.radius + 0.2)
    elif not layout.walls and rng.random() < LEVEL_SHARE:
        tilt, aim = rng.uniform(70, 91), max(aim, rng.uniform(0.03, 0.14))
    distance = float(np.clip(distance, 0.25 + 0.7 * _bounds(layout)[1, 2], 1.7))
    target = np.append(rng.normal(0, 14 * distance / focal, 2), aim)
    return _aimed(target, distance, np.radians(tilt), azimuth, rng), focal


def _wrist_camera(layout: Layout, rng: Generator) -> tuple[Array, float]:
    target, above = np.append(rng.normal(0, 0.06, 2), 0), float(_bounds(layout)[1, 2])
    distance = max(rng.uniform(0.2, 0.6), above + 0.17)
    pose = _aimed(target, distance, abs(rng.normal(0, 0.4)) % 1, rng.uniform(0, 2 * np.pi), rng)
    return pose, rng.uniform(140, 290)


def _aimed(target: Array, distance: float, tilt: float, azimuth: float, rng: Generator) -> Array:
    pose = look_at(target + distance * heading(azimuth, np.pi / 2 - tilt), target)
    roll = rng.normal(0, 0.08) if tilt > 0.4 and rng.random() < 0.9 else rng.uniform(-np.pi, np.pi)
    pose[:3, :3] = pose[:3, :3] @ Rotation.from_euler("z", roll).as_matrix()
    return pose
