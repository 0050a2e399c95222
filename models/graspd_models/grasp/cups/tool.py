"""A suction cup, at work in one scene."""

from dataclasses import replace
from functools import cache, lru_cache, partial

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array, unit
from graspd.values.constraints import Cone
from graspd.values.cups import Cup
from graspd.values.options import PlanOptions
from graspd.values.plan import Grasp
from graspd.values.reasons import Reason
from graspd.values.solid import corners_of
from graspd_models.collision.points import f32
from graspd_models.collision.surroundings import Surroundings
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.checks.check import CLEARANCE, MAX_UPWARD, TABLE_CLEARANCE
from graspd_models.grasp.cone import across, aim, cone_of
from graspd_models.grasp.critic import Judge
from graspd_models.grasp.cups.encoding import INPUT_SHAPES, Loads, Pictures, encode, ring_radii
from graspd_models.grasp.cups.fitting import Stem, clearances, seat_lips
from graspd_models.grasp.cups.proposals import face, propose, sites_on
from graspd_models.grasp.tool import Probes, grasps_at, swept_lattice

THINNEST = 0.002  # Metres above the table. A lip that is any lower may seal on the table itself.


class Suction:
    """A `Tool`, which describes each method."""

    steep = -0.99999  # In effect, always straight up: any other way would wedge a carton among its neighbours.

    def __init__(self, cup: Cup, options: PlanOptions, critic: Judge, around: Surroundings) -> None:
        self.effector, self._critic, self._around = cup, critic, around
        self.extras, self.envelope = cup.solid.extras.astype(f32), cup.solid.envelope
        self.probes, self.hull = _outline_of(cup)
        self._stem, self._radii = Stem.of(cup), ring_radii(cup)
        self._loads, self._pictures = Loads.of(around, cup, options), Pictures.of(around)
        self._cone = cone_of(options, around.scene.result_from_table)
        self._sites_on = cache(partial(sites_on, around.clouds))
        # Boxes stand for the round parts in some checks, and are exact against a wall that they are square to.
        self._square = next((each.table_from_box[:3, 0] for each in around.scene.enclosures), np.array([1.0, 0, 0]))

    def propose(self, targets: Array, cone: Cone, count: int, rng: Generator) -> Candidates:
        sites, eyes = self._sites_on(tuple(targets.tolist())), self._around.occupancy.sight.eyes
        return propose(sites, eyes, self.effector.max_tilt, cone, count, rng)

    def fit_to_object(self, candidates: Candidates) -> tuple[Candidates, Array]:
        poses, occupancy, labels = candidates.poses, self._around.occupancy, self._around.labels[candidates.objects]
        reasons, normals = seat_lips(poses, labels, self._stem, occupancy.occupied, occupancy.scratch)
        if (is_new := candidates.standoffs >= 0).any():
            leaning = _leaning(normals, poses[:, :3, 2], candidates.standoffs)
            self._face(poses, np.where(is_new[:, None], leaning, poses[:, :3, 2]))
            aim(poses, self._cone)
        self._face(poses, poses[:, :3, 2])
        faults = {
            Reason.HITS_TABLE: self._hits_table(poses),
            Reason.FROM_BELOW: poses[:, 2, 2] > MAX_UPWARD,
            Reason.CANNOT_SEAL: np.vecdot(normals, poses[:, :3, 2]) < np.cos(self.effector.max_tilt),
        }
        for reason, is_faulty in faults.items():
            reasons[is_faulty & (reasons == Reason.NONE.value)] = reason
        return replace(candidates, standoffs=np.full(len(poses), -1, f32)), reasons

    def fit_to_gap(self, candidates: Candidates) -> tuple[Candidates, Array]:
        return candidates, np.where(self._clearances(candidates) < CLEARANCE, Reason.COLLIDES.value, Reason.NONE.value)

    def shortfalls(self, candidates: Candidates) -> tuple[Candidates, Array]:
        return candidates, np.maximum(CLEARANCE - self._clearances(candidates), 0)

    def arriving(self, candidates: Candidates) -> Array:
        return np.tile(self.envelope.astype(f32), (len(candidates), 1, 1, 1))

    def leaving(self, candidates: Candidates) -> Array:
        """Less the very lip, since what is flush with the object stays behind."""
        boxes = self.arriving(candidates)
        boxes[:, 0, 1, 2] = -min(float(self._stem.skin), self.effector.travel)
        return boxes

    def features(self, candidates: Candidates) -> dict[str, Array]:
        rooms, sight = self._clearances(candidates), self._around.occupancy.sight
        arrays = encode(candidates.poses, candidates.objects, rooms, self._radii, self._loads, sight, self._pictures)
        return dict(zip(INPUT_SHAPES, arrays, strict=True))

    def score(self, candidates: Candidates) -> Array:
        return self._critic(self.features(candidates))

    def grasps(self, candidates: Candidates, out_from_table: Array) -> list[Grasp]:
        return grasps_at(candidates, self, self._around.labels, out_from_table)

    def _face(self, poses: Array, approaches: Array) -> None:
        """A bare cup is the same at any roll, so it takes one: two at a spot are then known to be alike."""
        sideways = poses[:, :3, 0] if len(self.extras) else np.tile(self._square, (len(poses), 1))
        face(poses, approaches.astype(float), sideways.astype(float))

    def _hits_table(self, poses: Array) -> Array:
        heights, rise, stem = poses[:, 2, 3], poses[:, 2, 2], self._stem
        slope = np.sqrt(np.maximum(1 - rise**2, 0))
        of_stem = heights - stem.skin * rise - stem.radius * slope
        of_body = heights - np.maximum(stem.length * rise, stem.back * rise) - stem.body_radius * slope
        hits: Array = (heights - stem.lip * slope < THINNEST) | (np.minimum(of_stem, of_body) < TABLE_CLEARANCE)
        return hits

    def _clearances(self, candidates: Candidates) -> Array:
        labels, occupancy = self._around.labels[candidates.objects], self._around.occupancy
        return clearances(candidates.poses, labels, self._stem, occupancy.occupied, occupancy.scratch)


def _leaning(normals: Array, towards: Array, radians: Array) -> Array:
    """Each normal, turned towards a direction by up to so many radians."""
    sideways = across(towards, normals)
    sines = np.linalg.norm(sideways, axis=1)
    shares = np.minimum(np.sin(radians.clip(0)) / np.maximum(sines, 1e-6), 1)
    return unit(normals * np.sqrt(1 - (shares * sines).clip(0, 1) ** 2)[:, None] + shares[:, None] * sideways)


@lru_cache(maxsize=16)
def _outline_of(cup: Cup) -> tuple[Probes, Array]:
    """Its probes and its hull."""
    rings, extras = cup.solid.rings(), cup.solid.extras
    coarse = np.concatenate([rings[1:, :, ::4].reshape(-1, 3), rings[1].mean(0)[::4], *corners_of(extras)])
    swept = swept_lattice(cup.solid.envelope[1:3])  # The boxes around the stem and the body, which are then rounded.
    swept[:, :2] *= (np.abs(swept[:, :2]).max(1) / np.maximum(np.hypot(swept[:, 0], swept[:, 1]), 1e-6))[:, None]
    points = np.pad(np.concatenate([coarse, swept, swept_lattice(extras).reshape(-1, 3)]), ((0, 0), (0, 1)))
    hull = np.concatenate([rings[0, 1, ::4], rings[2, :, ::2].reshape(-1, 3), *corners_of(extras)])
    return Probes(np.ascontiguousarray(points.T, f32), len(coarse)), hull.astype(f32)
