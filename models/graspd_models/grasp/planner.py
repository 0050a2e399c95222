"""The grasp stage."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from graspd.errors import DeadlineExceeded, InvalidInput
from graspd.geometry import Array
from graspd.values.plan import Grasp
from graspd_models.grasp.candidates import Candidates, alike
from graspd_models.grasp.cem import Schedule, refine, small_motions
from graspd_models.grasp.space import INPUTS, Space
from graspd_models.grasp.sweeps import lift_of
from graspd_models.grasp.verdicts import REJECTIONS
from graspd_models.runtime.folder import Model
from graspd_models.scene.scan import Labelled
from graspd_models.stages import Found, Search

FIRST_CANDIDATES, CANDIDATES_PER_OBJECT, MAX_CANDIDATES = 110, 10, 320
SEEDS = 4
# Some steps are short, or none would stay inside a tight fit.
FREE = Schedule(rounds=2, samples=24, elites=5, spread=(0.008, 0.0015, 0.005, 0.16, 0.2, 0.14), scales=(1, 1, 0.3))
GOOD_ENOUGH = (0.985, 0.96, 0.9, 0)  # The best score that ends the search, after each pass. Hard scenes get more.
TOP_DOWN = Schedule(rounds=3, samples=100, elites=10, spread=(0.02, 0.02, 0.02, 0, 0, 1.2))  # The paper's counts.
TOP_DOWN_THRESHOLD, TOP_DOWN_OBJECTS = 0.9, 4
MAX_GRASPS, CLOSE_RIVALS = 16, 12
NUDGES = np.array([(1, 0, 1, 1, 0, 1), (1, 0, -1, -1, 0, -1), (-1, 0, 1, -1, 0, -1), (-1, 0, -1, 1, 0, 1)]) * (
    0.003,
    0,
    0.0015,
    0.01,
    0,
    0.01,
)
DRAGGING = 2.0  # Taken off the logit of a wholly covered object: what lies on it tends to be thrown off the table.
CEILING = 0.99  # One attempt in a hundred fails however good it looks. Without this, low scores are fitted too high.
LOYALTY = 0.08  # A rival must beat the last frame's best by this. Noise moves a score by a few hundredths.
MAX_KEPT_OFFSET = 0.006  # Metres from the object's middle. Further off, the object has moved.
BATCH = 64  # Keeps the PointNet's activations in cache.
FAILED_OBJECT_REACH = 0.04  # A failed grasp belongs to the object with a surface this close to its TCP.


class Planner:
    refines = True

    def __init__(self, models: Path | None = None) -> None:
        self.model = Model("grasp", models)
        if self.model.input_names != list(INPUTS):
            raise InvalidInput(
                f"{self.model.folder}: this critic reads other inputs; rebuild it with graspd train grasp"
            )

    def search(self, views: Sequence[Labelled], shapes: dict[int, Array], search: Search) -> Found:
        if not shapes:
            return Found([], "no objects were found")
        if search.targets and shapes.keys().isdisjoint(search.targets):
            return Found([], "the target has too few depth readings")
        space = Space(views, shapes, search)
        if not len(space.targets):
            return Found([], "only specks were found, too small to be sure of")
        search.deadline.remaining()
        kept = self._recall(space, search)
        candidates = self.explore(space, search, np.random.default_rng(search.seed), kept)
        finalists = self.rescore(space, search, candidates)
        good = finalists[finalists.scores >= search.min_score]
        priority = _priority(good, space, search)
        if kept:
            good, priority = kept + good, np.append(_priority(kept, space, search) + LOYALTY, priority)
        best = good.distinct(priority, MAX_GRASPS)
        best = replace(best, widths=space.contact_widths(best))
        grasps = [_grasp(best, row, space, search) for row in range(len(best))]
        if search.deadline.cut_short and not grasps:  # An empty plan would say that there is nothing to pick.
            raise DeadlineExceeded("the deadline came before any grasp was found")
        return Found(
            grasps, "" if grasps else _explain(space, len(candidates), finalists, search), search.deadline.cut_short
        )

    def explore(self, space: Space, search: Search, rng: Generator, kept: Candidates | None = None) -> Candidates:
        """Every collision-free candidate that the search scored. With a sure grasp `kept`, one pass is enough."""
        if search.mode == "top_down":
            return self._from_above(space, search, rng)
        wanted = min(FIRST_CANDIDATES + CANDIDATES_PER_OBJECT * len(space.targets), MAX_CANDIDATES)
        seen = None
        for number, enough in enumerate(GOOD_ENOUGH):
            if number and search.deadline.is_near():
                break
            fresh = self.score(space, space.draw(wanted, rng))
            seen = fresh if seen is None else seen + fresh
            if kept and kept.scores[0] >= GOOD_ENOUGH[0] - LOYALTY and not search.avoid:
                break
            if not len(seen):
                if number:
                    break
                continue
            seen = self._climb(space, search, seen, rng) if self.refines else seen
            if seen.scores[_priority(seen, space, search).argmax()] >= max(enough, search.min_score):
                break
        assert seen is not None
        return seen

    def score(self, space: Space, candidates: Candidates) -> Candidates:
        if not len(candidates):
            return candidates
        logits = self.model.in_batches(space.describe(candidates), BATCH)[:, 0].astype(float)
        logits -= DRAGGING * space.covered[candidates.objects]
        slope, offset = self.model.manifest.calibration
        return replace(candidates, scores=CEILING * (1 + np.tanh((slope * logits + offset) / 2)) / 2)

    def rescore(self, space: Space, search: Search, seen: Candidates) -> Candidates:
        """The best few, each scored by the mean over poses beside it. A search finds the critic's lucky errors, such
        as a gap between predicted points, and those do not survive a nudge."""
        priority = _priority(seen, space, search)
        finalists = seen[np.argsort(-priority, kind="stable")[:CLOSE_RIVALS]] + seen.distinct(priority, MAX_GRASPS)
        return self._steadied(space, finalists)

    def _steadied(self, space: Space, candidates: Candidates) -> Candidates:
        nudged = candidates[np.arange(len(candidates)).repeat(len(NUDGES))]
        nudged = replace(nudged, poses=_stepped(candidates.poses, NUDGES[None]))
        return replace(candidates, scores=self.score(space, nudged).scores.reshape(-1, len(NUDGES)).mean(1))

    def _recall(self, space: Space, search: Search) -> Candidates | None:
        """The favourite, if it passes every check on this frame as any other grasp must."""
        if search.favourite is None or (index := _object_at(search.favourite, space)) not in space.targets:
            return None
        pose, objects = search.favourite.astype(np.float32), np.array([index])
        aimed = pose[None].copy()
        space.aim(aimed)
        if np.abs(aimed - pose).max() > 1e-4 or (search.mode == "top_down" and pose[2, 2] > -0.9999):
            return None
        space.adjust(aimed, objects, np.zeros(1))  # This centres it in place, whatever its verdict.
        offset = (pose[:3, 3] - aimed[0, :3, 3]) @ pose[:3, 1]
        if abs(offset) > MAX_KEPT_OFFSET:
            return None
        kept = self._steadied(space, space.adjust(pose[None].copy(), objects, np.array([offset]))[0])
        return kept[kept.scores >= search.min_score]

    def _climb(self, space: Space, search: Search, seen: Candidates, rng: Generator) -> Candidates:
        seeds = seen.distinct(_priority(seen, space, search), SEEDS)

        def value_of(steps: Array) -> Array:
            nonlocal seen
            poses = _stepped(seeds.poses, steps)
            space.aim(poses)
            # Fitting centres the hand, so a step along y is taken again as an offset.
            scored, values = self._try(space, search, poses, seeds.objects, seeds.offsets[:, None] + steps[..., 1])
            seen += scored
            return values

        rounds = refine(_priority(seeds, space, search), value_of, FREE, rng)
        for _ in range(FREE.rounds):
            if not search.deadline.is_near():
                next(rounds)
        return seen

    def _from_above(self, space: Space, search: Search, rng: Generator) -> Candidates:
        """The paper's search, over position and yaw: a few objects at a time, the highest first, until one will do."""
        failed = np.isin(space.targets, [_object_at(pose, space) for pose in search.avoid])
        order, found = space.targets[np.lexsort((-space.clouds[space.targets, 2].max(1), failed))], []
        for first in range(0, len(order), TOP_DOWN_OBJECTS):
            found.append(self._onto(order[first : first + TOP_DOWN_OBJECTS], space, search, rng))
            if _ends_from_above(found[-1], search):
                break
        return sum(found[1:], found[0])

    def _onto(self, objects: Array, space: Space, search: Search, rng: Generator) -> Candidates:
        seeds, rounds = np.tile(np.diag([1.0, -1, -1, 1]), (len(objects), 1, 1)), []
        seeds[:, :3, 3] = space.clouds[objects].mean(2)

        def value_of(steps: Array) -> Array:
            scored, values = self._try(space, search, _stepped(seeds, steps), objects, np.zeros(steps.shape[:2]))
            rounds.append(scored)
            return values

        for _ in refine(np.full(len(objects), -np.inf), value_of, TOP_DOWN, rng):
            if _ends_from_above(rounds[-1], search):
                break
        return sum(rounds[1:], rounds[0])

    def _try(
        self, space: Space, search: Search, poses: Array, objects: Array, offsets: Array
    ) -> tuple[Candidates, Array]:
        """The scored candidates among S poses for each of M objects, and M×S values for the cross-entropy method."""
        fitted, rows = space.adjust(poses, objects.repeat(offsets.shape[1]), offsets.ravel())
        scored, values = self.score(space, fitted), np.full(len(poses), -np.inf)
        values[rows] = _priority(scored, space, search)
        return scored, values.reshape(offsets.shape)


def _ends_from_above(found: Candidates, search: Search) -> bool:
    return bool((found.scores >= max(TOP_DOWN_THRESHOLD, search.min_score)).any()) or search.deadline.is_near()


def _grasp(candidates: Candidates, row: int, space: Space, search: Search) -> Grasp:
    x, y, z = map(float, lift_of(candidates.poses[row]))
    return Grasp(
        pose=candidates.poses[row],
        opening=min(float(candidates.openings[row]), search.gripper.max_opening),
        score=float(candidates.scores[row]),
        object_id=int(space.labels[candidates.objects[row]]),
        width=float(candidates.widths[row]),
        lift=(x, y, z),
    )


def _stepped(seeds: Array, steps: Array) -> Array:
    poses: Array = (seeds[:, None] @ small_motions(steps)).astype(np.float32)
    return poses.reshape(-1, 4, 4)


def _priority(candidates: Candidates, space: Space, search: Search) -> Array:
    """The score, but among acceptable grasps other objects come first, then other places, then what failed before."""
    tier = np.zeros(len(candidates))
    for failed in np.array(search.avoid, np.float32):
        tier += candidates.objects == _object_at(failed, space)
        tier += alike(candidates.poses, failed)
    return np.where(candidates.scores >= search.min_score, 2 * len(search.avoid) + 1 - tier, 0) + candidates.scores


def _object_at(pose: Array, space: Space) -> int:
    """The index of the object that a failed grasp was for; −1 if it is gone."""
    distances = np.linalg.norm(space.clouds[..., ::4] - pose[:3, 3, None].astype(np.float32), axis=1).min(1)
    return int(distances.argmin()) if distances.min() < FAILED_OBJECT_REACH else -1


def _explain(space: Space, scored: int, finalists: Candidates, search: Search) -> str:
    commonest = sorted(REJECTIONS, key=lambda code: -space.verdicts[code])
    counts = [f"{space.verdicts[code]} {REJECTIONS[code]}" for code in commonest if space.verdicts[code]]
    if scored:
        counts.append(f"{scored} scored under min_score {search.min_score:g} (the best {finalists.scores.max():.2f})")
    return f"of {space.verdicts.sum()} poses tried, {', '.join(counts)}"
