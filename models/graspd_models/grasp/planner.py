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
from graspd.values.cups import Cup
from graspd.values.effectors import Effector
from graspd.values.grippers import Gripper
from graspd.values.options import PlanOptions
from graspd.values.plan import Grasp
from graspd.values.reasons import Reason
from graspd_models.arm.rigging import bounds_of
from graspd_models.collision.surroundings import Surroundings
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.critic import Critic, Judge
from graspd_models.grasp.cups import encoding as cup_encoding
from graspd_models.grasp.cups.tool import Suction
from graspd_models.grasp.explanation import explain
from graspd_models.grasp.free_search import FOR_CUPS, SERVING, Effort, search_freely
from graspd_models.grasp.jaws import encoding as jaws_encoding
from graspd_models.grasp.jaws.tool import Jaws
from graspd_models.grasp.ranking import Ranked, rank, recall
from graspd_models.grasp.space import Space, wanted_labels
from graspd_models.grasp.tool import reach_of
from graspd_models.grasp.top_down import search_from_above
from graspd_models.scene.scene import Floor, Scene
from graspd_models.scene.specks import ONLY_SPECKS
from graspd_models.stages import Found, Search

MAX_FLOORS = 4  # The fullest supports are searched, and the rest wait until those are cleared.
GOOD_WAY_ROUND = 0.9


class _Result(NamedTuple):
    """Of one tool's search on one support."""

    table_from_floor: Array
    space: Space
    ranked: Ranked
    scores: Array
    """Of all that were scored."""


class Planner:
    def __init__(self, models: Path | None = None, effort: Effort = SERVING) -> None:
        self._efforts = {Gripper.kind: effort, Cup.kind: FOR_CUPS}
        self.critics = {Gripper.kind: jaws_critic(models), Cup.kind: cup_critic(models)}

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
        # A cup's search is the quicker, so it goes first and may spare the fingers a long one.
        effectors = sorted(search.options.gripper, key=lambda each: each.kind != Cup.kind)
        for table_from_floor, around, own in islice(_floors_of(scene, search), MAX_FLOORS):
            rival = 0.0
            for effector in effectors:
                if results and search.deadline.is_near():
                    return results
                search.deadline.remaining()
                space = space_of(effector, around, own, self.critics[effector.kind])
                kept = recall(space)
                seen = self.explore(space, np.random.default_rng(search.options.seed), kept, rival)
                results.append(_Result(table_from_floor, space, rank(space, seen, kept), seen.scores))
                rival = rival if space.failures else results[-1].ranked.best.scores.max(initial=rival)
        return results

    def explore(self, space: Space, rng: Generator, kept: Candidates | None = None, rival: float = 0) -> Candidates:
        """Propose, fit, check, score and refine. It returns every candidate that was scored."""
        if space.search.options.mode == "top_down":
            return search_from_above(space, rng)
        return search_freely(space, rng, kept, self._efforts[space.tool.effector.kind], rival)


def jaws_critic(models: Path | None) -> Critic:
    return Critic("grasp", jaws_encoding.INPUT_SHAPES, models)


def cup_critic(models: Path | None) -> Critic:
    return Critic("cup", cup_encoding.INPUT_SHAPES, models)


def surroundings_of(scene: Scene, options: PlanOptions) -> Surroundings:
    near_arm = bounds_of(options.arm, invert(scene.result_from_table)) if options.arm else None
    return Surroundings.of(scene, max(map(reach_of, options.gripper)), near_arm)


def space_of(effector: Effector, around: Surroundings, search: Search, critic: Judge) -> Space:
    if isinstance(effector, Cup):
        return Space(Suction(effector, search.options, critic, around), around, search)
    return Space(Jaws(effector, search.options, critic, around), around, search)


def _floors_of(scene: Scene, search: Search) -> Iterator[tuple[Array, Surroundings, Search]]:
    """Each support that bears a target: the pose of its own table frame, and the scene and the search in that."""
    wanted = wanted_labels(scene, search)
    if wanted and not scene.floors:
        yield np.eye(4), surroundings_of(scene, search.options), replace(search, targets=wanted)
        return
    elsewhere = {label for floor in scene.floors for label in floor.labels}
    for pose, labels in (Floor(np.eye(4), [label for label in scene.shapes if label not in elsewhere]), *scene.floors):
        if targets := [label for label in labels if label in wanted]:
            floor_from_table = invert(pose)
            avoid = [replace(each, pose=floor_from_table @ each.pose) for each in search.avoid]
            favourite = None if search.favourite is None else floor_from_table @ search.favourite
            own = replace(search, targets=targets, avoid=avoid, favourite=favourite)
            yield pose, surroundings_of(scene.in_frame(pose), search.options), own


def _merged(results: list[_Result]) -> list[Grasp]:
    """The best of every tool's on every support, in the main table frame."""
    ranked = [pair for each in results for pair in zip(each.ranked.priorities, _grasps_of(each), strict=True)]
    return [grasp for _, grasp in sorted(ranked, key=lambda pair: -pair[0])]


def _grasps_of(result: _Result) -> list[Grasp]:
    grasps = result.space.tool.grasps(result.ranked.best, result.table_from_floor)
    for index, (joints, closes_at, is_turned) in enumerate(result.ranked.paths):
        grasp = twin(grasps[index]) if is_turned else grasps[index]
        grasps[index] = replace(grasp, joints=joints, closes_at=closes_at)
    return grasps
