"""People: a hand that reaches among the objects, and someone who stands by."""

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from graspd.geometry import Array, make_pose, transform, unit
from graspd.values.kinds import Kind
from graspd_sim.physics.solids import Solid, rounded_box
from graspd_sim.scenes.props import BALL, KNOB, ROD, UP, Finish, Prop, balls, block, heading, limbs

FINGER_LENGTHS = np.array([0.075, 0.085, 0.08, 0.063])
PHALANGES = np.array([0.45, 0.3, 0.25])  # Shares of a finger.
_PALM = Solid([rounded_box(np.ones(3), np.array([0.25, 0.2, 0.45]), 0)]).triangles


def reaching_person(spot: Array, azimuth: float, least_pitch: float, rng: Generator) -> list[Prop]:
    """The hand's lowest point is at `spot`. The forearm leads off along `azimuth`, and up by `least_pitch` or more."""
    size = rng.uniform(0.8, 1.2)
    pitch = min(least_pitch + rng.exponential(0.3), 1.5)
    roll = rng.normal(0, 0.15) if rng.random() < 0.6 else rng.uniform(-np.pi, np.pi)
    turn = Rotation.from_euler("xyz", (roll, pitch * rng.uniform(0, 1.2), azimuth + np.pi)).as_matrix()
    hand = _hand(rng) * size @ turn.T
    place = make_pose(turn, spot - UP * hand[..., 2].min())
    wrist = transform(place, np.array([-0.045 * size, 0, 0]))
    forearm = heading(azimuth + rng.normal(0, 0.2), pitch) * rng.uniform(0.22, 0.3)
    elbow, girth = wrist + forearm + UP * 0.02, size * rng.uniform(0.045, 0.062)
    shoulder = elbow + heading(azimuth + rng.normal(0, 0.5), rng.uniform(0.3, 1.2)) * 0.3
    joints = wrist + np.linspace(0, 1, 5)[:, None] * (elbow - wrist)
    girths = girth * np.linspace(1, rng.uniform(1.1, 1.6), 4)
    arm = np.concatenate([limbs(joints[:-1], joints[1:], girths), balls([wrist, elbow], [girth, 0.085], KNOB)])
    cuff = wrist + (elbow - wrist) * rng.choice([rng.uniform(0, 0.4), 1.0])
    sleeve = limbs([cuff - 0.01 * unit(forearm), elbow], [elbow, shoulder], girths[-1] + rng.uniform(0.004, 0.035, 2))
    torso = block((0.24, 0.42, 0.75), shoulder + heading(azimuth + 1.1) * 0.2 - UP * 0.25, azimuth, BALL)
    glove: Finish = "skin" if rng.random() < 0.5 else "plain" if rng.random() < 0.85 else "black"
    props = [Prop((hand + place[:3, 3]).astype(np.float32), Kind.PERSON, glove), Prop(arm, Kind.PERSON, "skin")]
    props.append(Prop(np.concatenate([sleeve, torso]), Kind.PERSON, "surface"))
    alike = rng.choice([0, 2, 3], p=(0.3, 0.5, 0.2))  # A glove, a bare hand, or one suit.
    return [prop._replace(product=0) if index < alike else prop for index, prop in enumerate(props)]


def seated_person(clear: float, azimuth: float, rng: Generator) -> list[Prop]:
    """At the table along `azimuth`, over `clear` metres from its middle, with forearms on it or under it."""
    outward, side = heading(azimuth), heading(azimuth + np.pi / 2)
    chest = outward * (clear + rng.uniform(0.3, 0.8)) + UP * rng.uniform(0.05, 0.3)
    sides = np.array([-side, side])
    shoulders = chest + UP * 0.2 + sides * rng.uniform(0.17, 0.23)
    elbows = (shoulders + sides * 0.06 - outward * rng.uniform(0, 0.15, (2, 1))) * (1, 1, 0)
    elbows += UP * rng.choice([0.04, 0.04, -0.12, 0.12], (2, 1))
    hands = elbows - 0.27 * unit(outward + sides * rng.uniform(-0.2, 2.5, (2, 1))) + UP * rng.choice([0, 0, 0.15])
    shape = BALL if rng.random() < 0.6 else _PALM
    torso = block((rng.uniform(0.2, 0.3), rng.uniform(0.34, 0.48), 0.7), chest - UP * 0.08, azimuth, shape)
    head = [balls([chest + UP * 0.4], [0.19]), limbs(chest, chest + UP * 0.35, 0.1, ROD)]
    fists = [_hand(rng) @ Rotation.from_euler("z", azimuth + np.pi).as_matrix().T + hand for hand in hands]
    clothes: Finish = "black" if rng.random() < 0.15 else "surface"
    return [
        Prop(np.concatenate([torso, limbs(shoulders, elbows, 0.095)]), Kind.PERSON, clothes, product=3),
        Prop(limbs(elbows, hands, 0.07), Kind.PERSON, "skin", product=int(rng.choice([3, 4]))),
        Prop(np.concatenate(head + fists, dtype=np.float32), Kind.PERSON, "skin", product=4),
    ]


def bystander(foot: Array, rng: Generator) -> list[Prop]:
    """Standing or seated."""
    yaw = rng.uniform(0, 2 * np.pi)
    hip, side = foot + UP * rng.uniform(0.45, 0.95), heading(yaw + np.pi / 2)
    sides = np.array([-side, side])
    shoulders = hip + UP * 0.5 + sides * 0.2
    elbows = shoulders - UP * 0.28 + rng.normal(0, 0.06, (2, 3))
    hands = elbows + 0.3 * unit(rng.normal(0, 0.7, (2, 3)) - UP)
    torso = block((rng.uniform(0.2, 0.32), 0.44, 0.75), hip + UP * 0.27, yaw, BALL)
    skin = [balls([hip + UP * 0.75, *hands], [0.2, 0.08, 0.08]), limbs(elbows, hands, 0.065, ROD)]
    return [
        Prop(limbs(foot + sides * 0.15, hip + sides * 0.1, 0.15), Kind.PERSON),
        Prop(np.concatenate([torso, limbs(shoulders, elbows, 0.1)]), Kind.PERSON, "surface"),
        Prop(np.concatenate(skin), Kind.PERSON, "skin"),
    ]


def _hand(rng: Generator) -> Array:
    """Flat, spread, pointing, grasping or a fist. The fingers lead along x, and the back of the hand looks up z."""
    curl = rng.choice([rng.uniform(0, 0.15), rng.uniform(0.1, 0.7), rng.uniform(0.7, 1.4)], p=(0.4, 0.33, 0.27))
    curls = (curl + rng.normal(0, 0.06, 4)).clip(0)
    curls[: rng.choice([0, 1, 2], p=(0.85, 0.1, 0.05))] = 0.05
    splay, side = rng.uniform(0, 0.3), rng.choice([-1, 1])
    chains = []
    for across, length, bend in zip((1.5, 0.5, -0.5, -1.5), FINGER_LENGTHS, curls, strict=True):
        steps = [heading(side * across * splay, -bend * (joint + 1)) for joint in range(3)]
        knuckle = np.array([0.046 - 0.004 * across**2, side * across * 0.021, 0])
        chains.append(np.cumsum([knuckle, *(np.array(steps) * length * PHALANGES[:, None])], axis=0))
    swing, droop = rng.uniform(0.3, 1.4), curl * 0.6
    steps = [heading(side * swing * share, -droop) * 0.028 for share in (1.1, 0.9, 0.7)]
    chains.append(np.cumsum([np.array([-0.02, side * 0.028, -0.003]), *steps], axis=0))
    joints, width = np.array(chains), rng.uniform(0.015, 0.024)
    palm = block(rng.uniform(0.9, 1.2, 3) * (0.1, 0.085, 0.03), (0, 0, 0), shape=_PALM if rng.random() < 0.6 else BALL)
    fingers = limbs(joints[:, :-1].reshape(-1, 3), joints[:, 1:].reshape(-1, 3), width, ROD)
    return np.concatenate([palm, fingers, balls(joints, width * rng.choice([0.5, 1.05, 1.05]), KNOB)])
