"""What is bolted down or hangs in a cell: robots, posts and cables."""

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from graspd.geometry import Array, make_pose, transform, unit
from graspd.values.kinds import Kind
from graspd_sim.scenes.props import BALL, CUBE, DRUM, ROD, UP, Finish, Prop, balls, block, heading, limbs


def robot_arm(tip: Array, rng: Generator) -> list[Prop]:
    """Its fingertips are at `tip`."""
    azimuth = rng.uniform(0, 2 * np.pi)
    tilt = abs(rng.normal(0, 0.7)) * (rng.random() < 0.7)
    turn = Rotation.from_euler("zyz", (rng.uniform(0, np.pi), min(tilt, 1.6), azimuth)).as_matrix()
    fingers, palm, length = _gripper(rng)
    wrist, elbow = (tip + turn[:, 2] * each for each in (length, length + rng.uniform(0.1, 0.3)))
    shoulder = elbow + heading(azimuth + rng.normal(0, 0.6), rng.uniform(-0.3, 0.6)) * rng.uniform(0.35, 0.7)
    girth = rng.uniform(0.06, 0.12)
    foot = shoulder * (1, 1, 0)
    arm = [
        limbs([wrist, elbow, shoulder], [elbow, shoulder, foot], girth * np.array([0.85, 1.1, 1.3])),
        balls([elbow, shoulder], girth * rng.uniform(0.9, 1.4, 2)),
    ]
    pose = make_pose(turn, tip)
    return [
        Prop(fingers, Kind.FIXED, _paint(rng), pose),
        Prop(palm, Kind.FIXED, _paint(rng), pose),
        Prop(np.concatenate(arm), Kind.FIXED),
    ]


def own_hand(world_from_camera: Array, furthest: float, rng: Generator) -> list[Prop]:
    """The gripper that carries the camera, with its fingertips in view and no further off than `furthest`."""
    fingers, palm, _ = _gripper(rng)
    distance = rng.uniform(0.08, max(min(furthest, 0.24), 0.09))
    tip = distance * np.array([rng.normal(0, 0.05), rng.uniform(-0.1, 0.35), 1])
    turn = Rotation.from_euler("x", np.pi + rng.uniform(0, 0.8)).as_matrix()
    side = rng.choice(4, p=(0.7, 0.1, 0.1, 0.1)) * np.pi / 2
    roll = make_pose(Rotation.from_euler("z", side).as_matrix(), (0, 0, 0))
    camera_from_hand = make_pose(turn, tip)
    # The palm must pass under the lens.
    corners = transform(camera_from_hand, palm.reshape(-1, 3))
    camera_from_hand[1, 3] += max(0, (0.15 * corners[:, 2] + 0.005 - corners[:, 1]).max())
    pose = world_from_camera @ roll @ camera_from_hand
    halves = np.split(fingers, 2) if rng.random() < 0.3 else [fingers]
    return [Prop(part, Kind.OWN_HAND, _paint(rng), pose) for part in (*halves, palm)]


def robot_base(camera: Array, reach: float, rng: Generator) -> list[Prop]:
    """One or two thick shoulders beside the objects, with arms that lead out of the picture."""
    bearing, girth, props = rng.uniform(0, 2 * np.pi), rng.uniform(0.11, 0.24), []
    for turn in bearing + np.arange(rng.integers(1, 3)) * rng.uniform(0.6, 1.2):
        side = heading(turn)
        shoulder = side * (reach + girth * rng.uniform(0.3, 0.8))
        shoulder[2] = rng.uniform(0.03, max(0.05, min(0.3, 0.35 * camera[2])))
        foot = shoulder * (1, 1, 0) + side * rng.choice([0, 0.25]) - UP * 0.01
        elbow = shoulder + side * rng.uniform(0.2, 0.6) + rng.normal(0, 0.15, 3)
        parts = [
            limbs(foot, shoulder, girth, DRUM if rng.random() < 0.75 else CUBE),
            block(girth * rng.uniform(0.9, 1.3, 3), shoulder, shape=BALL),
            limbs(shoulder, elbow, girth * rng.uniform(0.6, 1)),
        ]
        props.append(Prop(np.concatenate(parts), Kind.FIXED))
        if rng.random() < 0.5:  # A mounting plate, and the bed that it is bolted to.
            bed = block((0.6, rng.uniform(0.4, 1.5), rng.uniform(0.02, 0.16)), side * (reach + 0.3), turn)
            plate = block((girth * 1.5, girth * rng.uniform(1.5, 4), 0.03), foot + side * girth / 3, turn)
            props.append(Prop(np.concatenate([bed, plate]), Kind.FIXED, "surface"))
    return props


def post(foot: Array, rng: Generator) -> list[Prop]:
    """A camera's stand, a lamp or a frame's upright."""
    width, height, yaw = rng.uniform(0.012, 0.06), rng.uniform(0.45, 1.4), rng.uniform(0, np.pi)
    top = foot + UP * height + rng.normal(0, 0.1, 3) * (rng.random() < 0.15)
    parts = [limbs(foot, top, width, DRUM if rng.random() < 0.55 else CUBE)]
    if rng.random() < 0.65:
        side, thickness = width + rng.uniform(0.025, 0.1), rng.uniform(0.004, 0.02)
        parts.append(block((side, side, 2 * thickness), foot, yaw, CUBE if rng.random() < 0.7 else DRUM))
        bolts = foot + np.array([heading(yaw + np.pi / 4 * turn) for turn in (1, 3, 5, 7)]) * side * 0.42
        parts += [limbs(bolts, bolts + UP * (thickness + 0.006), 0.012, ROD)] * (rng.random() < 0.4)
    if rng.random() < 0.3:
        start = foot + (top - foot) * rng.uniform(0.3, 1)
        parts.append(limbs(start, start + heading(yaw) * rng.uniform(0.1, 0.5), width * 0.7, CUBE))
    return [Prop(np.concatenate(parts), Kind.FIXED, _paint(rng))]


def cable(through: Array, rng: Generator) -> list[Prop]:
    """It hangs, spans the cell, or lies on the table if `through` is on it."""
    lies = through[2] < 0.01
    slope = 0 if lies else rng.choice([0, rng.normal(0, 0.3), rng.uniform(0.8, 1.57)], p=(0.45, 0.35, 0.2))
    direction, width = heading(rng.uniform(0, 2 * np.pi), float(slope)), rng.uniform(0.004, 0.018)
    along = np.linspace(-1, 1, 19)[:, None] ** 3 * 0.8 + np.linspace(-0.5, 0.5, 19)[:, None]
    sway = rng.uniform(0, 0.08) * np.sin(along * rng.uniform(3, 12)) * unit(np.cross(direction, UP))
    sag = UP * along**2 * rng.uniform(0, 0.6) * (not lies)
    path = through + along * direction + (sway + sag) * (rng.random() < 0.65)
    path[:, 2] = path[:, 2].clip(width / 2)
    finish: Finish = "black" if rng.random() < (0.3 if lies else 0.7) else "plain"
    return [Prop(limbs(path[:-1], path[1:], width, ROD), Kind.FIXED, finish)]


def _paint(rng: Generator) -> Finish:
    return "black" if rng.random() < 0.12 else "plain"


def _gripper(rng: Generator) -> tuple[Array, Array, float]:
    """Fingers that close along x, a palm, and their whole length back from the tips along z."""
    length, spread = rng.uniform(0.04, 0.11), rng.uniform(0.008, 0.06)
    thickness, width, depth = rng.uniform(0.008, 0.022), rng.uniform(0.015, 0.03), rng.uniform(0.05, 0.09)
    fingers = []
    for side in (-1, 1):
        finger = block((thickness, width, length), (side * (spread + thickness / 2), 0, length / 2))
        fingers.append(finger)
    if rng.random() < 0.4:  # They thicken or bow towards the palm.
        flare = rng.uniform(0.1, 0.4)
        for side, finger in zip((-1, 1), fingers, strict=True):
            finger[..., 0] += side * flare * finger[..., 2] * (np.abs(finger[..., 0]) > spread + thickness / 2)
    span = max(2 * (spread + thickness), rng.uniform(0.07, 0.21))
    shape = CUBE if rng.random() < 0.7 else DRUM
    palm = block((span, rng.uniform(0.04, 0.08), depth), (0, 0, length + depth / 2), shape=shape)
    return np.concatenate(fingers), palm, length + depth
