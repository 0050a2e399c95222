"""What the critic is told about each object as a whole."""

import numpy as np

from graspd.geometry import Array
from graspd.values.grippers import Gripper
from graspd.values.options import PlanOptions
from graspd_kernels import kernel
from graspd_models.collision.points import f32
from graspd_models.collision.surroundings import Surroundings
from graspd_models.collision.visibility import BLIND, HIDDEN, Sight, count_of, look
from graspd_models.grasp.bulk import USUAL_DENSITY, covariances, covered_shares, volumes_of
from graspd_models.scene.scene import USUAL_DOUBT

SEEN_FACTS, FACTS = 7, 12
USUAL_FRICTION = 0.7
STRONGEST, ROUGHEST, HEAVIEST = 150, 1.2, 10  # The critic has met no more, and takes any more for these.


def object_facts(around: Surroundings, gripper: Gripper, options: PlanOptions) -> Array:
    """One row an object: what is seen of it, and then what the caller has stated."""
    clouds, sight = around.clouds, around.occupancy.sight
    coarse = sight.labels[:, ::2, ::2]
    coarse = coarse[coarse != 0]
    pixels = np.array([np.count_nonzero(coarse == label) for label in around.labels])
    table = np.abs(around.scene.views[0].scan.points[::5, ::5, 2])
    table = table[table < 0.008]
    volumes = volumes_of(covariances(clouds))
    force, friction = min(gripper.grip_force, STRONGEST), min(gripper.pad_friction, ROUGHEST)
    heaviest = min(options.max_mass, HEAVIEST)
    columns = (
        np.log1p(pixels) / 2 - 2,
        3 * covered_shares(clouds),
        4 * _guessed(clouds, sight) - 2,
        clouds[:, 2].max(1).clip(0, 0.4) / 0.1,
        table.mean() / 0.002 if table.size else 1,
        np.log(volumes / 1.5e-4),
        2 * np.log(around.doubts.mean(1).clip(3e-4, 0.02) / USUAL_DOUBT),
        np.log(np.clip(volumes * USUAL_DENSITY, min(0.02, heaviest), heaviest) / (force * friction)) + 5.5,
        np.log(force / 40),
        2 * np.log(friction / USUAL_FRICTION),
        np.log(heaviest),
        np.log(options.pose_error / 0.002 + 0.25),
    )
    facts = np.empty((len(clouds), FACTS), f32)
    for index, column in enumerate(columns):
        facts[:, index] = column
    return facts


@kernel
def _guessed(clouds: Array, sight: Sight) -> Array:
    """The share of each cloud that no camera could see."""
    count = len(clouds[0, 0, ::7])
    probes, states, shares = np.zeros((4, count), f32), np.empty(count, np.uint8), np.empty(len(clouds))
    for m in range(len(clouds)):
        for axis in range(3):
            for i in range(count):
                probes[axis, i] = clouds[m, axis, 7 * i]
        look(sight, np.eye(4, dtype=f32), probes, f32(0), states)
        shares[m] = count_of(states, BLIND, HIDDEN) / count
    return shares
