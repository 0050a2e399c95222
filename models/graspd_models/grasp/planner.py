"""The grasp stage."""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from graspd.errors import DeadlineExceeded
from graspd.values.reasons import Reason
from graspd_models.collision.surroundings import Surroundings
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.explanation import explain
from graspd_models.grasp.free_search import search_freely
from graspd_models.grasp.jaws.critic import Critic, Judge
from graspd_models.grasp.jaws.tool import Jaws, reach_of
from graspd_models.grasp.ranking import rank, recall, rescore
from graspd_models.grasp.space import Space
from graspd_models.grasp.top_down import search_from_above
from graspd_models.scene.scene import Scene
from graspd_models.stages import Found, Search


class Planner:
    refines = True

    def __init__(self, models: Path | None = None) -> None:
        critic = Critic(models)
        self.model = critic.model
        self.critic: Judge = critic

    def search(self, scene: Scene, search: Search) -> Found:
        if not scene.shapes:
            return Found([], "no objects were found", Reason.NO_OBJECTS)
        if search.targets and scene.shapes.keys().isdisjoint(search.targets):
            return Found([], "the target has too few depth readings", Reason.NO_TARGET)
        space = space_of(scene, search, self.critic)
        if not len(space.targets):
            return Found([], "only specks were found, too small to be sure of", Reason.NO_OBJECTS)
        search.deadline.remaining()
        kept = recall(space)
        seen = self.explore(space, np.random.default_rng(search.options.seed), kept)
        finalists = rescore(space, seen)
        best = rank(space, finalists, kept)
        if len(best):
            return Found(space.tool.grasps(best), partial=search.deadline.cut_short)
        if search.deadline.cut_short:  # An empty plan would say that there is nothing to pick.
            raise DeadlineExceeded("the deadline came before any grasp was found")
        return explain(space.sieve.tally, len(seen), finalists.scores, search.options.min_score)

    def explore(self, space: Space, rng: Generator, kept: Candidates | None = None) -> Candidates:
        """Propose, fit, check, score and refine. It returns every candidate that was scored."""
        if space.search.options.mode == "top_down":
            return search_from_above(space, rng)
        return search_freely(space, rng, kept, self.refines)


def space_of(scene: Scene, search: Search, critic: Judge) -> Space:
    gripper = search.options.gripper
    around = Surroundings.of(scene, reach_of(gripper))
    return Space(Jaws(gripper, critic, around), around, search)
