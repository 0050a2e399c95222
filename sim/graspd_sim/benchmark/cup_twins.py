"""A cup on real frames: the best three of each plan, tried on the true meshes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graspd.geometry import transform
from graspd.protocols import GraspPlanner
from graspd.values.cups import Cup
from graspd.values.plan import Grasp
from graspd_sim.benchmark.playing import MakePlanner, best_grasps, play_in_batches
from graspd_sim.benchmark.scores import Rate, rate
from graspd_sim.benchmark.twin_files import Twin, read_twin
from graspd_sim.benchmark.twins import DENSITY, group_of
from graspd_sim.physics.rays import Bodies
from graspd_sim.physics.seal import Seal, bears_weights, seal_of

BEST = 3


class Tried(NamedTuple):
    name: str
    scores: list[float]
    outcomes: list[str]
    """For each that was offered: "borne", "dropped", or how it leaked."""


@dataclass(frozen=True)
class CupTwins:
    cup: Cup

    def run(self, make_planner: MakePlanner, folders: Sequence[Path], jobs: int = 1) -> Iterator[Tried]:
        return play_in_batches(self._play_all, make_planner, folders, 1, jobs)

    def play(self, planner: GraspPlanner, twin: Twin) -> Tried:
        bodies = Bodies.of({at: (each.item.triangles, twin.table_from_camera) for at, each in enumerate(twin.objects)})
        grasps = best_grasps(planner, twin.frame, BEST, gripper=self.cup)
        return Tried(twin.name, [each.score for each in grasps], [self._try(each, bodies, twin) for each in grasps])

    def _try(self, grasp: Grasp, bodies: Bodies, twin: Twin) -> str:
        seal = seal_of(bodies, self.cup, twin.table_from_camera @ grasp.pose)
        if not isinstance(seal, Seal):
            return seal
        item = twin.objects[seal.item].item
        centre = transform(twin.table_from_camera, item.centre)
        return "borne" if bears_weights(self.cup, seal, np.array(item.mass(DENSITY)), centre) else "dropped"

    def _play_all(self, planner: GraspPlanner, folders: Sequence[Path]) -> list[Tried]:
        return [self.play(planner, read_twin(folder)) for folder in folders]


def score(frames: Sequence[Tried]) -> dict[str, Rate]:
    """One that is not offered fails."""
    return {
        "borne": rate([each.outcomes.count("borne") for each in frames], [BEST] * len(frames)),
        "mean_score": rate([sum(each.scores) for each in frames], [len(each.scores) for each in frames]),
    }


def place_of(name: str) -> str:
    return "tables" if group_of(name) == "tables" else "totes"
