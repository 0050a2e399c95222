"""What a camera cannot see, and decides a grasp: the grip, the arm's error, and each object's weight."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from graspd.geometry import Array, make_pose
from graspd_sim.physics.items import LIGHTEST, Item

DENSITIES = (150, 1500)  # Kilograms a cubic metre, drawn evenly in the logarithm.
OFF_CENTRE = 0.07  # Of each side, as a standard deviation: contents settle, and a tool's head is steel.
SLIPPERIEST = 0.3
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
        friction = rng.uniform(SLIPPERIEST, 1.1)
        return cls(
            grip_force=_evenly_in_log(10, 120, rng),
            pad_friction=friction,
            twisting_friction=friction * rng.uniform(0.003, 0.006),  # The pad's own radius, in effect.
            heaviest=_evenly_in_log(0.1, 4, rng),
            pose_error=_evenly_in_log(0.0003, 0.005, rng),
        )

    def heft(self, item: Item, rng: Generator) -> Heft:
        mass = np.clip(item.volume * _evenly_in_log(*DENSITIES, rng), LIGHTEST, self.heaviest)
        off_centre = item.solid.extents * OFF_CENTRE * rng.standard_normal(3).clip(-2.5, 2.5)
        return Heft(float(mass), off_centre, rng.uniform(SLIPPERIEST, 0.8))

    def reached(self, pose: Array, rng: Generator) -> Array:
        """Where an arm that is sent to `pose` gets to."""
        shift, turn = rng.normal(0, self.pose_error / np.sqrt(3), (2, 3))
        reached: Array = pose @ make_pose(Rotation.from_rotvec(turn / ARM_LEVER).as_matrix(), shift)
        return reached


def _evenly_in_log(low: float, high: float, rng: Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
