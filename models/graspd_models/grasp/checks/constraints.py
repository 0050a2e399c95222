"""A caller's bounds on the TCP and the approach. They need only a pose, so they come before the costlier checks."""

from dataclasses import dataclass

import numpy as np

from graspd.geometry import Array, transform
from graspd.values.constraints import Cone, Sphere
from graspd.values.options import PlanOptions
from graspd.values.plan import APPROACH_DISTANCE
from graspd.values.reasons import Reason
from graspd_models.collision.sweeps import lifts_of
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.checks.check import Check
from graspd_models.grasp.cone import ROUNDING, cone_of


@dataclass(frozen=True, eq=False)
class InWorkspace:
    box: Array
    result_from_table: Array
    reason = Reason.OUTSIDE_WORKSPACE

    def passes(self, candidates: Candidates) -> Array:
        return self.holds(candidates.poses[:, :3, 3].astype(float))

    def holds(self, points: Array, slack: float = 0) -> Array:
        points = transform(self.result_from_table, points)
        inside: Array = ((points >= self.box[0] - slack) & (points <= self.box[1] + slack)).all(-1)
        return inside


@dataclass(frozen=True, eq=False)
class InCone:
    cone: Cone
    """In the table frame."""
    reason = Reason.OUTSIDE_CONE

    def passes(self, candidates: Candidates) -> Array:
        # Chords, unlike cosines, keep their precision in a narrow cone.
        chords = np.linalg.norm(candidates.poses[:, :3, 2] - self.cone.direction, axis=1)
        inside: Array = chords <= 2 * np.sin(self.cone.angle / 2) + ROUNDING
        return inside


@dataclass(frozen=True, eq=False)
class InReach:
    """At the pre-grasp, the grasp and the retreat."""

    sphere: Sphere
    result_from_table: Array
    steep: float
    reason = Reason.OUT_OF_REACH

    def passes(self, candidates: Candidates) -> Array:
        poses = candidates.poses.astype(float)
        grasp = poses[:, :3, 3]
        pregrasp = grasp - APPROACH_DISTANCE * poses[:, :3, 2]
        retreat = grasp + np.einsum("nij,nj->ni", poses[:, :3, :3], lifts_of(candidates.poses, self.steep))
        inside: Array = self.holds(pregrasp) & self.holds(grasp) & self.holds(retreat)
        return inside

    def holds(self, points: Array, slack: float = 0) -> Array:
        offsets = transform(self.result_from_table, points) - self.sphere.centre
        inside: Array = np.linalg.norm(offsets, axis=-1) <= self.sphere.radius + slack
        return inside


def pose_checks(options: PlanOptions, result_from_table: Array, steep: float = 0) -> list[Check]:
    """`steep` is the tool's. Only `may_hold` can do without it."""
    checks: list[Check] = []
    if options.workspace is not None:
        checks.append(InWorkspace(options.workspace, result_from_table))
    if options.approach:
        checks.append(InCone(cone_of(options, result_from_table)))
    if options.reach:
        checks.append(InReach(options.reach, result_from_table, steep))
    return checks


def may_hold(checks: list[Check], cloud: Array, slack: float) -> bool:
    """Whether a K×3 cloud comes within `slack` of where the TCP may be."""
    inside = [check.holds(cloud[::7], slack) for check in checks if isinstance(check, InWorkspace | InReach)]
    return bool(np.all(inside, axis=0).any())
