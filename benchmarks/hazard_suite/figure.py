"""A person who reaches over a table at z = 0: the palm is over the origin, and the fingers point along +x."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array, transform
from hazard_suite.props import any_color, chain
from hazard_suite.solids import Body, Solid, corners_of, heading, moved, placed, rod, upright

Posture = Literal["flat", "raised", "fist"]

HAND = "the person's hand"
PALEST, DARKEST = np.array([250, 218, 196]), np.array([62, 38, 26])
GLOVES = np.array([(70, 120, 215), (240, 240, 235), (25, 25, 28), (240, 130, 30), (130, 90, 190), (235, 210, 60)])
FINGER_LENGTHS = (0.078, 0.086, 0.081, 0.064)


class Figure(NamedTuple):
    solids: list[Solid]
    wrist: Array
    table_edge: float
    """How far along −x a table can reach before it meets the trunk."""


def figure(rng: Generator, posture: Posture) -> Figure:
    skin = PALEST + rng.random() * (DARKEST - PALEST)
    glove = GLOVES[rng.integers(len(GLOVES))] if rng.random() < 0.7 else any_color(rng)
    scale, side = rng.uniform(0.85, 1.15), int(rng.choice([-1, 1]))
    hand = _hand(rng, Body(HAND, glove if rng.random() < 0.45 else skin), posture, scale, side)

    if posture == "raised":
        pose = placed(pitch=rng.uniform(-0.3, 0.5), roll=rng.uniform(-1.5, 1.5))
    else:
        pose = placed(roll=rng.uniform(-0.1, 0.1) if posture == "flat" else rng.uniform(-1.2, 1.2))
    in_air = posture == "raised" or (posture == "fist" and rng.random() < 0.3)
    pose[2, 3] = (rng.uniform(0.03, 0.2) if in_air else 0) - corners_of(moved(hand, pose))[:, 2].min()

    wrist = transform(pose, np.array([-0.045 * scale, 0, 0]))
    wrist[2] = max(wrist[2], 0.025 * scale)  # The wrist is thicker than the palm, and must not sink into the table.
    body, table_edge = _arm_and_trunk(rng, wrist, skin, scale, side)
    return Figure(moved(hand, pose) + body, wrist, table_edge)


def _hand(rng: Generator, body: Body, posture: Posture, scale: float, side: int) -> list[Solid]:
    curl = {"flat": rng.uniform(0, 0.06), "raised": rng.uniform(0, 0.55), "fist": rng.uniform(1.1, 1.3)}[posture]
    spread = 0 if posture == "fist" else rng.uniform(0, 0.2)
    thickness = scale * rng.uniform(0.016, 0.021)
    solids = [upright(body, "ellipsoid", scale * np.array([0.112, 0.092, rng.uniform(0.03, 0.04)]))]
    for place, length in zip((1.5, 0.5, -0.5, -1.5), FINGER_LENGTHS, strict=True):
        knuckle = scale * np.array([0.046 - 0.005 * abs(place), 0.019 * side * place, 0])
        joints = [knuckle * 0.5, knuckle]
        for bends, share in enumerate((0.45, 0.3, 0.25), 1):
            joints.append(joints[-1] + scale * length * share * heading(side * place * spread, -bends * curl))
        solids += chain(body, joints, thickness)
    splay = side * (0.45 if posture == "fist" else rng.uniform(0.6, 1.2))
    root = scale * np.array([-0.02, 0.028 * side, 0])
    middle = root + 0.045 * scale * heading(splay, -curl / 3)
    tip = middle + 0.035 * scale * heading(splay - side * (0.2 + curl), -curl / 2)
    return solids + chain(body, [root, middle, tip], 1.15 * thickness)


def _arm_and_trunk(rng: Generator, wrist: Array, skin: Array, scale: float, side: int) -> tuple[list[Solid], float]:
    arm, sleeve = Body("the person's arm", skin), Body("the person's sleeve", any_color(rng))
    trunk, head = Body("the person's trunk", sleeve.color), Body("the person's head", skin)
    forearm = 0.26 * scale * heading(np.pi + rng.uniform(-0.35, 0.35), rng.uniform(0.1, 0.6))
    elbow = wrist + forearm
    shoulder = elbow + 0.3 * scale * heading(np.pi, rng.uniform(0.6, 1.2))
    solids = [
        *chain(arm, [wrist + 0.4 * forearm, wrist], 0.05 * scale),
        rod(arm, wrist + 0.35 * forearm, elbow, 0.064 * scale),
        *chain(sleeve, [shoulder, elbow], 0.09 * scale),
    ]
    if rng.random() < 0.6:
        cuff = wrist + rng.uniform(0.05, 0.5) * forearm
        solids.append(rod(sleeve, cuff, elbow, scale * rng.uniform(0.07, 0.095)))
    neck = shoulder + np.array([-0.03, 0.18 * side, 0.04])
    other_shoulder = shoulder + np.array([0, 0.36 * side, 0])
    solids += [
        upright(trunk, "cylinder", (0.22, 0.36, 1.4), neck - (0, 0, 0.7)),
        upright(head, "ellipsoid", (0.19, 0.15, 0.24), neck + np.array([0.01, 0, 0.11])),
        *chain(sleeve, [other_shoulder - (0, -0.05 * side, 0.55), other_shoulder], 0.09 * scale),
    ]
    return solids, -float(neck[0]) - 0.12
