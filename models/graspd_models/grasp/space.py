"""One tool's search space in one scene: where poses are drawn, sifted, scored and put in order."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array, unit
from graspd.values.constraints import Cone
from graspd.values.reasons import Reason
from graspd_models.collision.surroundings import Surroundings
from graspd_models.grasp.arm_guide import ArmGuide
from graspd_models.grasp.candidates import Candidates, alike
from graspd_models.grasp.checks.constraints import may_hold, pose_checks
from graspd_models.grasp.checks.paths import path_checks
from graspd_models.grasp.cone import aim, cone_of
from graspd_models.grasp.sieve import Sieve
from graspd_models.grasp.tool import Tool
from graspd_models.scene.scene import Scene
from graspd_models.scene.specks import substantial_labels
from graspd_models.stages import Search

PROPOSALS_AT_ONCE, MAX_BATCHES = 600, 5
FROM_THE_CAMERA = 0.6  # Radians about the line of sight, within which most proposals then come.
ODDS_AFTER_FAILURE = 0.3  # In simulated totes, half of such retries held where the critic gave 84%.
OBJECT_REACH = 0.005  # An earlier grasp's object has a surface within the tool's reach, or this far beyond it.


class Space:
    def __init__(self, tool: Tool, around: Surroundings, search: Search) -> None:
        self.tool, self.around, self.search = tool, around, search
        options, scene = search.options, around.scene
        self.cone = cone_of(options, scene.result_from_table)
        self.targets = np.flatnonzero(np.isin(around.labels, wanted_labels(scene, search)))
        bounds = pose_checks(options, scene.result_from_table, tool.steep)
        self.sieve = Sieve(tool, bounds, path_checks(options, tool, around))
        arm = options.arm if len(self.targets) else None
        self.arm = ArmGuide(arm, options, tool, around, self.sieve, self.targets, self.cone) if arm else None
        self.failures = [each.pose for each in search.avoid if each.gripper.name == tool.effector.name]
        self.failed_objects = [self.object_at(pose) for pose in self.failures]

    def draw(self, wanted: int, rng: Generator) -> Candidates:
        """Up to `wanted` new candidates that pass every check, unscored."""
        found: list[Candidates] = []
        while wanted and len(found) < MAX_BATCHES:
            found.append(self.sieve.first(wanted, self.propose(PROPOSALS_AT_ONCE, rng)))
            wanted -= len(found[-1])
        return Candidates.joined(found)

    def propose(self, count: int, rng: Generator) -> Candidates:
        """First guesses within the cone, neither fitted nor checked."""
        proposals = self.tool.propose(self.targets, self._likely_ways(rng), count, rng)
        aim(proposals.poses, self.cone)
        return proposals

    def _likely_ways(self, rng: Generator) -> Cone:
        """From above, unless that has mostly met what was not seen, as under a shelf. Then from the camera's side."""
        tally = self.sieve.tally
        if self.search.options.approach or tally[[Reason.LEAVES_VIEW, Reason.ENTERS_BLIND]].sum() <= tally[Reason.NONE]:
            return self.cone
        eyes = self.around.occupancy.sight.eyes
        return Cone(
            unit(self.around.clouds[self.targets].mean((0, 2)) - eyes[rng.integers(len(eyes))]), FROM_THE_CAMERA
        )

    def score(self, candidates: Candidates) -> Candidates:
        """Less any that would be the best, but that the arm has no path to."""
        if not len(candidates):
            return candidates
        scored = replace(candidates, scores=self._after_failures(self.tool.score(candidates), candidates.objects))
        return self.arm.led_by_one_with_a_path(scored, self.priority) if self.arm else scored

    def _after_failures(self, scores: Array, objects: Array) -> Array:
        """An object that has got away is heavier or more awkward than it looks, wherever it is held."""
        if not self.failed_objects:
            return scores
        odds = ODDS_AFTER_FAILURE ** np.isin(objects, self.failed_objects)
        lowered: Array = odds * scores / (1 - scores + odds * scores)
        return lowered

    def evaluate(self, poses: Array, objects: Array, offsets: Array) -> tuple[Candidates, Array]:
        """The scored candidates among S poses for each of M objects, and M×S values for the cross-entropy method."""
        scored = self.score(self.sieve.all(Candidates.at(poses, objects.repeat(offsets.shape[1]), offsets.ravel())))
        values = np.full(len(poses), -np.inf)
        values[scored.rows] = self.priority(scored)
        return scored, values.reshape(offsets.shape)

    def priority(self, candidates: Candidates) -> Array:
        """Acceptable before unacceptable; then by how few failures each repeats, in object or place; then by score."""
        repeats = np.zeros(len(candidates))
        for pose, index in zip(self.failures, self.failed_objects, strict=True):
            repeats += candidates.objects == index
            repeats += alike(candidates.poses, pose.astype(np.float32))
        most_repeats = 2 * len(self.search.avoid)
        acceptable = candidates.scores >= self.search.options.min_score
        tiers = np.where(acceptable, 1 + most_repeats - repeats, 0)
        # One number, since the search compares across batches. Scores are under 1, so the tier decides first.
        priority: Array = tiers + candidates.scores
        return priority

    def object_at(self, pose: Array) -> int:
        """The index of the object that an earlier grasp was for; −1 if it is gone."""
        depth, spread = self.tool.effector.solid.mouth
        middle = (pose[:3, 3] + depth * pose[:3, 2]).astype(np.float32)
        distances = np.linalg.norm(self.around.clouds - middle[:, None], axis=1).min(1)
        return int(distances.argmin()) if distances.min() < spread + OBJECT_REACH else -1


def wanted_labels(scene: Scene, search: Search) -> list[int]:
    """The objects that are asked for, and that come near enough to where the TCP may be."""
    asked = set(search.targets or substantial_labels(scene.views))
    wanted = [label for label in scene.shapes if label in asked]
    bounds = pose_checks(search.options, scene.result_from_table)
    slack = max(each.solid.envelope[0, 1, 2] + each.solid.mouth[1] for each in search.options.gripper)
    allowed = [label for label in wanted if may_hold(bounds, scene.shapes[label], slack)]
    # With none allowed the poses are still tried, so that the answer can say what stopped them.
    return allowed or wanted
