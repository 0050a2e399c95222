"""Whether a cup's lip seals on true surfaces, and what load the seal then bears."""

from typing import Literal, NamedTuple

import numpy as np

from graspd.geometry import Array, unit
from graspd.values.cups import FRICTION, TIPPING_ARM, Cup
from graspd.values.plan import APPROACH_DISTANCE
from graspd_sim.physics.rays import FIXTURE, Bodies, first_hits

Leak = Literal["missed", "seam", "edge", "askew", "strained"]

LIP_POINTS, MAX_STRAIN = 16, 0.1
CARRIED_WEIGHT = np.array([0, 0, -1.4 * 9.81])  # Newtons a kilogram, at a carry's worst moment.


def _ring(count: int, radius: float) -> Array:
    angles = np.arange(count) * 2 * np.pi / count
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles)])


DISC = np.concatenate([_ring(LIP_POINTS, 1), _ring(12, 0.67), _ring(6, 0.33), np.zeros((1, 2))])  # In radii.
_CHORD = 2 * np.sin(np.pi / LIP_POINTS)


class Seal(NamedTuple):
    item: int
    middle: Array
    """Of the lip as it lies, in the world."""
    normal: Array
    """Into the item."""


def seal_of(bodies: Bodies, cup: Cup, pose: Array) -> Seal | Leak:
    """The lip and the disc inside it must land on one item, within the bellows' travel and tilt, without stretching."""
    places = DISC * cup.radius
    depths, owners = first_hits(bodies, np.array(pose, float), places, -APPROACH_DISTANCE)
    has_landed = np.abs(depths) <= cup.travel
    if owners[-1] == FIXTURE or not has_landed[-1]:
        return "missed"
    if not has_landed.all():
        return "edge"
    if (owners != owners[-1]).any():
        return "seam"
    lip = depths[:LIP_POINTS]
    slope = lip @ DISC[:LIP_POINTS] / (cup.radius * LIP_POINTS / 2)
    if np.hypot(*slope) > np.tan(cup.max_tilt):
        return "askew"
    steepest = np.abs(np.diff(lip, append=lip[0])).max() / (_CHORD * cup.radius)
    if np.hypot(1, steepest) > 1 + MAX_STRAIN:
        return "strained"
    return Seal(int(owners[-1]), pose[:3, 3] + lip.mean() * pose[:3, 2], pose[:3, :3] @ unit(np.append(-slope, 1)))


def bears(cup: Cup, normal: Array, forces: Array, torques: Array) -> Array:
    """For each load on the item, with its torque about the lip's middle: whether it neither pulls off, slides, tips nor
    twists. What the pull leaves of the vacuum's force is all that resists the other three."""
    pull, twist = forces @ normal, torques @ normal
    spare = cup.force - pull
    shear = np.linalg.norm(forces - np.multiply.outer(pull, normal), axis=-1)
    tipping = np.linalg.norm(torques - np.multiply.outer(twist, normal), axis=-1)
    holds: Array = (np.maximum(shear, np.abs(twist) / cup.radius) < FRICTION * spare) & (
        tipping < TIPPING_ARM * cup.radius * spare
    )
    return holds


def bears_weights(cup: Cup, seal: Seal, masses: Array, centres: Array) -> Array:
    """For each mass with its centre in the world, through a carry."""
    weights = np.multiply.outer(masses, CARRIED_WEIGHT)
    return bears(cup, seal.normal, weights, np.cross(centres - seal.middle, weights))
