"""The grasp stage."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array
from graspd.plan import Grasp
from graspd_models.folder import Model
from graspd_models.grasp.candidates import Candidates, alike
from graspd_models.grasp.cem import refine
from graspd_models.grasp.fitting import REJECTIONS
from graspd_models.grasp.space import Space
from graspd_models.scene import Scene
from graspd_models.stages import Found, Search

FIRST_CANDIDATES, CANDIDATES_PER_OBJECT, MAX_CANDIDATES = 160, 12, 400
SEEDS = 4
MAX_GRASPS = 16
BATCH = 64  # Keeps the PointNet's activations in cache.
FAILED_OBJECT_REACH = 0.04  # A failed grasp belongs to the object with a surface this close to its TCP.


class Planner:
    def __init__(self, models: Path | None = None) -> None:
        self.model = Model("grasp", models)

    def search(self, scene: Scene, labels: Array, shapes: dict[int, Array], search: Search) -> Found:
        if not shapes:
            return Found([], "no objects were found")
        if search.targets and shapes.keys().isdisjoint(search.targets):
            return Found([], "the target has too few depth readings")
        space = Space(scene, labels, shapes, search)
        if not len(space.targets):
            return Found([], "only specks were found, too small to be sure of")
        candidates = self.explore(space, search, np.random.default_rng(search.seed))
        good = candidates[candidates.scores >= search.min_score]
        best = good.distinct(_priority(good, space, search), MAX_GRASPS)
        grasps = [
            Grasp(pose, min(float(opening), search.gripper.max_opening), float(score), int(label))
            for pose, opening, score, label in zip(
                best.poses, best.openings, best.scores, space.labels[best.objects], strict=True
            )
        ]
        return Found(grasps, "" if grasps else _explain(space, candidates, search))

    def explore(self, space: Space, search: Search, rng: Generator) -> Candidates:
        """Every collision-free candidate that the search scored."""
        wanted = min(FIRST_CANDIDATES + CANDIDATES_PER_OBJECT * len(space.targets), MAX_CANDIDATES)
        seen = self._score(space, space.draw(wanted, rng))
        seeds = seen.distinct(_priority(seen, space, search), SEEDS)

        def value_of(poses: Array, seed_indices: Array) -> Array:
            nonlocal seen
            fitted, rows = space.adjust(poses, seeds.objects[seed_indices])
            scored = self._score(space, fitted)
            seen += scored
            values = np.full(len(poses), -np.inf)
            values[rows] = _priority(scored, space, search)
            return values

        if len(seeds):
            refine(seeds.poses, _priority(seeds, space, search), value_of, rng)
        return seen

    def _score(self, space: Space, candidates: Candidates) -> Candidates:
        if not len(candidates):
            return candidates
        logits = self.model.in_batches(space.describe(candidates), BATCH)[:, 0].astype(float)
        slope, offset = self.model.manifest.calibration
        return replace(candidates, scores=(1 + np.tanh((slope * logits + offset) / 2)) / 2)


def _priority(candidates: Candidates, space: Space, search: Search) -> Array:
    """The score, but among acceptable grasps other objects come first, then other places, then what failed before."""
    tier = np.zeros(len(candidates))
    for failed in search.avoid:
        distances = np.linalg.norm(space.clouds - failed[:3, 3, None].astype(np.float32), axis=1).min(1)
        if distances.min() < FAILED_OBJECT_REACH:
            tier += candidates.objects == distances.argmin()
        tier += alike(candidates.poses, failed)
    return np.where(candidates.scores >= search.min_score, 2 * len(search.avoid) + 1 - tier, 0) + candidates.scores


def _explain(space: Space, candidates: Candidates, search: Search) -> str:
    counts = [f"{space.verdicts[code]} {text}" for code, text in REJECTIONS.items() if space.verdicts[code]]
    if len(candidates):
        counts.append(
            f"{len(candidates)} scored under min_score {search.min_score:g} (the best {candidates.scores.max():.2f})"
        )
    return f"of {space.verdicts.sum()} poses tried, {', '.join(counts)}"
