"""A parallel gripper, at work in one scene."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array
from graspd.values.constraints import Cone
from graspd.values.grippers import Gripper
from graspd.values.options import PlanOptions
from graspd.values.plan import Grasp
from graspd_models.collision.points import f32
from graspd_models.collision.surroundings import Surroundings
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.critic import Judge
from graspd_models.grasp.jaws.encoding import INPUTS, encode
from graspd_models.grasp.jaws.facts import object_facts
from graspd_models.grasp.jaws.fitting import FRINGE, contact_widths, open_fingers, seat_hands
from graspd_models.grasp.jaws.hand import Hand
from graspd_models.grasp.jaws.probes import hull_of, probes_of
from graspd_models.grasp.jaws.proposals import propose, sites_on
from graspd_models.grasp.jaws.shortfalls import SNUG, shortfalls
from graspd_models.grasp.tool import grasps_at


class Jaws:
    """A `Tool`, which describes each method."""

    steep = -0.5  # 60° from downward.

    def __init__(self, gripper: Gripper, options: PlanOptions, critic: Judge, around: Surroundings) -> None:
        self.effector = gripper
        self._solid, self._critic, self._around = gripper.solid, critic, around
        self._hand = Hand.of(gripper.solid)
        self.extras, self.envelope = gripper.solid.extras.astype(f32), gripper.solid.envelope
        self.probes, self.hull = probes_of(gripper), hull_of(gripper)
        self._eye = around.occupancy.sight.eyes[0]
        self._facts = object_facts(around, gripper, options)
        self._sites_on = cache(partial(sites_on, around.clouds))

    def propose(self, targets: Array, cone: Cone, count: int, rng: Generator) -> Candidates:
        return propose(self._sites_on(tuple(targets.tolist())), self._hand, cone, count, rng)

    def fit_to_object(self, candidates: Candidates) -> tuple[Candidates, Array]:
        reasons, widths, offsets = seat_hands(
            candidates.poses,
            candidates.objects,
            candidates.standoffs,
            candidates.offsets,
            self._around.clouds,
            self._hand,
        )
        return replace(candidates, widths=widths, offsets=offsets), reasons

    def fit_to_gap(self, candidates: Candidates) -> tuple[Candidates, Array]:
        around = self._around
        labels = around.labels[candidates.objects]
        reasons, openings = open_fingers(
            candidates.poses,
            labels,
            candidates.widths,
            candidates.offsets,
            self._hand,
            around.occupancy.occupied,
            around.occupancy.scratch,
        )
        return replace(candidates, openings=openings), reasons

    def shortfalls(self, candidates: Candidates) -> tuple[Candidates, Array]:
        half_openings = np.minimum(candidates.half_held + SNUG, self._hand.half_opening)
        labels, occupancy = self._around.labels[candidates.objects], self._around.occupancy
        metres = shortfalls(candidates.poses, labels, half_openings, self._hand, occupancy.occupied, occupancy.scratch)
        return replace(candidates, openings=2 * half_openings), metres

    def arriving(self, candidates: Candidates) -> Array:
        return self._solid.bounding_boxes(np.zeros(len(candidates)), candidates.openings / 2)

    def leaving(self, candidates: Candidates) -> Array:
        half_held = candidates.half_held
        return self._solid.bounding_boxes(half_held + FRINGE, half_held)

    def features(self, candidates: Candidates) -> dict[str, Array]:
        around = self._around
        arrays = encode(
            candidates.poses,
            candidates.openings,
            candidates.widths,
            candidates.objects,
            around.clouds,
            around.doubts,
            around.labels,
            self._facts,
            around.occupancy.occupied,
            around.occupancy.sight,
            self._hand,
            self.probes.points,
            self._eye,
        )
        return dict(zip(INPUTS, arrays, strict=True))

    def score(self, candidates: Candidates) -> Array:
        return self._critic(self.features(candidates))

    def grasps(self, candidates: Candidates, out_from_table: Array) -> list[Grasp]:
        poses, around = candidates.poses, self._around
        widths = contact_widths(poses, candidates.openings, candidates.objects, around.clouds, self._hand)
        return grasps_at(replace(candidates, widths=widths), self, around.labels, out_from_table)
