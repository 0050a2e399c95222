"""The grippers that the critics train with."""

import numpy as np
from numpy.random import Generator

from graspd.values.cups import CUPS, Cup
from graspd.values.grippers import FRANKA_HAND, GRIPPERS, Gripper

SHIPPED_SHARE, RANDOM_SHARE = 0.2, 0.17  # The rest are the Franka Hand.
SHIPPED_CUP_SHARE = 0.6


def draw_gripper(rng: Generator) -> Gripper:
    kind = rng.random()
    if kind < SHIPPED_SHARE:
        return GRIPPERS[str(rng.choice(sorted(GRIPPERS.keys() - {FRANKA_HAND.name})))]
    if kind > SHIPPED_SHARE + RANDOM_SHARE:
        return FRANKA_HAND
    opening, length, thickness = rng.uniform(0.05, 0.16), rng.uniform(0.035, 0.13), rng.uniform(0.004, 0.018)
    return Gripper(
        name="random",
        max_opening=opening,
        finger_width=rng.uniform(0.01, 0.035),
        finger_length=length,
        tip_reach=rng.uniform(0.003, 0.35 * length),
        tip_thickness=thickness,
        base_thickness=thickness + rng.uniform(0, 0.025) * (rng.random() < 0.7),
        taper_length=length * rng.uniform(0.5, 1),
        palm_width=rng.uniform(0.03, 0.1),
        palm_span=rng.uniform(0.07, 0.22),
        palm_height=rng.uniform(0.05, 0.13),
        tip_advance=opening * rng.uniform(0.05, 0.22) * (rng.random() < 0.4),
    )


def draw_cup(rng: Generator) -> Cup:
    if rng.random() < SHIPPED_CUP_SHARE:
        return CUPS[str(rng.choice(["cup_20", "cup_30", "cup_30", "cup_50"]))]
    diameter = float(np.exp(rng.uniform(np.log(0.01), np.log(0.06))))
    return Cup(
        name="random",
        diameter=diameter,
        travel=float(np.exp(rng.uniform(np.log(0.003), np.log(0.03)))),
        max_tilt=rng.uniform(0.1, 0.6),
        vacuum=rng.uniform(20_000, 90_000),
        stem_diameter=diameter * rng.uniform(0.4, 1.2),
        stem_length=rng.uniform(0.06, 0.3),
        body_diameter=rng.uniform(0.03, 0.1),
        body_length=0.05,
    )
