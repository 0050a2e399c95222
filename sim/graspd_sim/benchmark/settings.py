"""The benchmark's settings: where the camera stands and how its depth errs."""

from typing import Literal

import cv2
import numpy as np
from numpy.random import Generator

from graspd.geometry import Array
from graspd.values.frame import Frame
from graspd_sim.physics.world import World
from graspd_sim.sensors.depth_camera import UNFAMILIAR_SENSOR, Sensor
from graspd_sim.sensors.pinhole import INTRINSICS, SIZE
from graspd_sim.sensors.views import orbit

Setting = Literal["fixed", "random", "noisy", "unfamiliar"]
"""The last two are `random` through a structured-light or stereo sensor, and through one unlike any in training."""

AIM = np.array([0.15, 0.15, 0.10])
OBLIQUE, OVERHEAD = (30, 60), (0, 30)  # Degrees from vertical.


def mass(setting: Setting) -> float | None:
    return None if setting == "fixed" else 0.5


def empty_plans_to_end(setting: Setting) -> int:
    return 1 if setting == "fixed" else 3


def depth_scale_tolerance(setting: Setting) -> float:
    return 0.15 if setting == "fixed" else 0.02


def observe(world: World, setting: Setting, rng: Generator, tilts: tuple[int, int] = OBLIQUE) -> tuple[Frame, Array]:
    """A frame, and the body seen at each pixel."""
    if setting == "fixed":
        pose = orbit(AIM, 0.6, np.radians(60), np.radians(-90))
    else:
        pose = orbit(AIM, rng.uniform(0.6, 0.75), np.radians(rng.uniform(*tilts)), rng.uniform(0, 2 * np.pi))
    color, depth, bodies = world.render(pose, INTRINSICS, SIZE)
    if setting == "fixed":
        noisy = depth * rng.gamma(1000, 0.001)
        if rng.random() < 0.5:
            noisy += cv2.resize(rng.normal(0, 0.005, (120, 160)), SIZE[::-1], interpolation=cv2.INTER_CUBIC)
    elif setting == "random":
        noisy = depth + rng.normal(0, 0.001, SIZE)
    else:
        sensor = Sensor.random(rng, shares=(0, 0.5, 0.5)) if setting == "noisy" else UNFAMILIAR_SENSOR
        noisy, _ = sensor.measure(depth, (bodies + 1).astype(np.uint8), INTRINSICS.fx, rng)
    return Frame(np.where(depth > 0, noisy, 0), INTRINSICS, color, pose), bodies
