"""The benchmark's two settings: where the camera stands and how its depth errs."""

from typing import Literal

import cv2
import numpy as np
from numpy.random import Generator

from graspd.frame import Frame, Intrinsics
from graspd_sim.views import orbit
from graspd_sim.world import World

Setting = Literal["fixed", "random"]

SIZE = (480, 640)
INTRINSICS = Intrinsics(540, 540, 320, 240)
AIM = np.array([0.15, 0.15, 0.10])
MASS = {"fixed": None, "random": 0.5}
EMPTY_PLANS_TO_END = {"fixed": 1, "random": 3}
DEPTH_SCALE_TOLERANCE = {"fixed": 0.15, "random": 0.02}


def observe(world: World, setting: Setting, rng: Generator) -> Frame:
    if setting == "fixed":
        pose = orbit(AIM, 0.6, np.radians(60), np.radians(-90))
    else:
        pose = orbit(AIM, rng.uniform(0.6, 0.75), np.radians(rng.uniform(30, 60)), rng.uniform(0, 2 * np.pi))
    color, depth, _ = world.render(pose, INTRINSICS, SIZE)
    if setting == "fixed":
        noisy = depth * rng.gamma(1000, 0.001)
        if rng.random() < 0.5:
            noisy += cv2.resize(rng.normal(0, 0.005, (120, 160)), SIZE[::-1], interpolation=cv2.INTER_CUBIC)
    else:
        noisy = depth + rng.normal(0, 0.001, SIZE)
    return Frame(np.where(depth > 0, noisy, 0), INTRINSICS, color, pose)
