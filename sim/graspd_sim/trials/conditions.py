"""What a camera cannot see, and decides a grasp: the grip, the arm's error, and each object's weight."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from graspd.geometry import Array, make_pose
from graspd_sim.physics.items import LIGHTEST, Item

DENSITIES = (150, 1500)  # Kilograms a cubic metre, drawn evenly in the logarithm.
METALS, METAL_SHARE = (1500, 8000), 0.07
OFF_CENTRE = 0.06  # Of each side, as a standard deviation: contents settle, and a tool's head is steel.
SLIPPERIEST = 0.3
FRICTION_ERROR = (0.65, 1.15)
PAD_RADII = (0.003, 0.0055)  # Metres, in effect, for twisting.
RANGES = {"grip_force": (5, 150), "pad_friction": (0.2, 1.2), "heaviest": (0.05, 10), "pose_error": (0.0002, 0.01)}
USUAL_SHARE, STATED_SHARE = 0.62, 0.55
ARM_LEVER = 0.3  # Metres. A pose's error in angle moves a point this far off by as much as its error in place.


class Heft(NamedTuple):
    mass: float
    off_centre: Array
    """From the middle of its volume to its centre of mass, in its own frame."""
    friction: float
    """Against other objects and the table."""


@dataclass(frozen=True)
class Conditions:
    """The defaults are a Franka Hand's, on a well calibrated arm."""

    grip_force: float = 40.0
    """Newtons, for each finger."""
    pad_friction: float = 0.7
    twisting_friction: float = 0.003
    """Metres: the torque that a pad resists about its normal, over the force on it."""
    heaviest: float = 1.0
    """Kilograms."""
    pose_error: float = 0.0015
    """Metres, as the root mean square of its length."""

    @classmethod
    def draw(cls, rng: Generator) -> Self:
        """As a caller would state them. Most state nothing, and few state everything."""
        if rng.random() < USUAL_SHARE:
            return cls()
        stated = {name: _evenly_in_log(low, high, rng) for name, (low, high) in RANGES.items()}
        return cls(**{name: value for name, value in stated.items() if rng.random() < STATED_SHARE})

    def as_met(self, rng: Generator) -> Self:
        """No one knows a pad's friction on each thing that it holds."""
        friction = self.pad_friction * rng.uniform(*FRICTION_ERROR)
        return replace(self, pad_friction=friction, twisting_friction=friction * rng.uniform(*PAD_RADII))

    def heft(self, item: Item, rng: Generator) -> Heft:
        density = _evenly_in_log(*(METALS if rng.random() < METAL_SHARE else DENSITIES), rng)
        density *= max(self.heaviest, 1) ** 0.75  # Where one thing is heavy, the rest tend to be dense.
        mass = np.clip(item.volume * min(density, METALS[1]), LIGHTEST, self.heaviest)
        off_centre = item.solid.extents * OFF_CENTRE * rng.standard_normal(3).clip(-2.5, 2.5)
        return Heft(float(mass), off_centre, rng.uniform(SLIPPERIEST, 0.8))

    def reached(self, pose: Array, rng: Generator) -> Array:
        """Where an arm that is sent to `pose` gets to."""
        shift, turn = rng.normal(0, self.pose_error / np.sqrt(3), (2, 3))
        reached: Array = pose @ make_pose(Rotation.from_rotvec(turn / ARM_LEVER).as_matrix(), shift)
        return reached


def _evenly_in_log(low: float, high: float, rng: Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
