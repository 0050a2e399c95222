"""The grasp stage."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from graspd.errors import DeadlineExceeded
from graspd.exports import twin
from graspd.geometry import Array, invert
from graspd.values.plan import Grasp
from graspd.values.reasons import Reason
from graspd_models.arm.rigging import bounds_of
from graspd_models.collision.surroundings import Surroundings
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.explanation import explain
from graspd_models.grasp.free_search import SERVING, Effort, search_freely
from graspd_models.grasp.jaws.critic import Critic, Judge
from graspd_models.grasp.jaws.tool import Jaws, reach_of
from graspd_models.grasp.ranking import Ranked, rank, recall
from graspd_models.grasp.space import Space, wanted_labels
from graspd_models.grasp.top_down import search_from_above
from graspd_models.scene.scene import Floor, Scene
from graspd_models.scene.specks import ONLY_SPECKS
from graspd_models.stages import Found, Search

MAX_FLOORS = 4  # The fullest supports are searched, and the rest wait until those are cleared.
GOOD_WAY_ROUND = 0.9


class _Result(NamedTuple):
    """Of the search on one support."""

    table_from_floor: Array
    space: Space
    ranked: Ranked
    scores: Array
    """Of all that were scored."""


class Planner:
    def __init__(self, models: Path | None = None, effort: Effort = SERVING) -> None:
        critic, self._effort = Critic(models), effort
        self.model = critic.model
        self.critic: Judge = critic

    def search(self, scene: Scene, search: Search) -> Found:
        if not scene.shapes:
            return Found([], "no objects were found", Reason.NO_OBJECTS)
        if search.targets and scene.shapes.keys().isdisjoint(search.targets):
            return Found([], "the target has too few depth readings", Reason.NO_TARGET)
        results = self._on_each_floor(scene, search)
        # The gripper that carries the camera moves out of its own way. It may be mistaken, so a way round is better.
        best = max((each.ranked.best.scores.max(initial=0) for each in results), default=0)
        if best <= GOOD_WAY_ROUND and not (best and search.deadline.is_near()):
            results += self._on_each_floor(unhindered, search) if (unhindered := scene.without_own_hand()) else []
        if not results:
            return Found([], ONLY_SPECKS, Reason.NO_OBJECTS)
        if grasps := _merged(results)[: search.options.max_grasps]:
            return Found(grasps, partial=search.deadline.cut_short)
        if search.deadline.cut_short:  # An empty plan would say that there is nothing to pick.
            raise DeadlineExceeded("the deadline came before any grasp was found")
        tally, scores = sum(each.space.sieve.tally for each in results), [each.scores for each in results]
        return explain(np.asarray(tally), np.concatenate(scores), search.options.min_score)

    def _on_each_floor(self, scene: Scene, search: Search) -> list[_Result]:
        results: list[_Result] = []
        for table_from_floor, space in islice(spaces_of(scene, search, self.critic), MAX_FLOORS):
            if results and search.deadline.is_near():
                break
            search.deadline.remaining()
            kept = recall(space)
            seen = self.explore(space, np.random.default_rng(search.options.seed), kept)
            results.append(_Result(table_from_floor, space, rank(space, seen, kept), seen.scores))
        return results

    def explore(self, space: Space, rng: Generator, kept: Candidates | None = None) -> Candidates:
        """Propose, fit, check, score and refine. It returns every candidate that was scored."""
        if space.search.options.mode == "top_down":
            return search_from_above(space, rng)
        return search_freely(space, rng, kept, self._effort)


def space_of(scene: Scene, search: Search, critic: Judge) -> Space:
    arm = search.options.arm
    near_arm = bounds_of(arm, invert(scene.result_from_table)) if arm else None
    around = Surroundings.of(scene, reach_of(search.options.gripper), near_arm)
    return Space(Jaws(search.options, critic, around), around, search)


def spaces_of(scene: Scene, search: Search, critic: Judge) -> Iterator[tuple[Array, Space]]:
    """One for each support that bears a target, in that support's own table frame, with that frame's pose."""
    if not scene.floors:
        space = space_of(scene, search, critic)
        yield from [(np.eye(4), space)] * bool(len(space.targets))
        return
    wanted = wanted_labels(scene, search)
    elsewhere = {label for floor in scene.floors for label in floor.labels}
    for pose, labels in (Floor(np.eye(4), [label for label in scene.shapes if label not in elsewhere]), *scene.floors):
        if targets := [label for label in labels if label in wanted]:
            floor_from_table = invert(pose)
            avoid = [floor_from_table @ each for each in search.avoid]
            favourite = None if search.favourite is None else floor_from_table @ search.favourite
            own = replace(search, targets=targets, avoid=avoid, favourite=favourite)
            yield pose, space_of(scene.in_frame(pose), own, critic)


def _merged(results: list[_Result]) -> list[Grasp]:
    """The best of every support's, in the main table frame."""
    ranked = [pair for each in results for pair in zip(each.ranked.priorities, _grasps_of(each), strict=True)]
    return [grasp for _, grasp in sorted(ranked, key=lambda pair: -pair[0])]


def _grasps_of(result: _Result) -> list[Grasp]:
    grasps = result.space.tool.grasps(result.ranked.best, result.table_from_floor)
    for index, (joints, closes_at, is_turned) in enumerate(result.ranked.paths):
        grasp = twin(grasps[index]) if is_turned else grasps[index]
        grasps[index] = replace(grasp, joints=joints, closes_at=closes_at)
    return grasps
