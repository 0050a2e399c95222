"""Playing rounds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array, shifted
from graspd.protocols import GraspPlanner
from graspd.values.frame import Frame
from graspd.values.grippers import FRANKA_HAND, Gripper
from graspd.values.options import Mode, PlanArguments
from graspd.values.plan import Grasp
from graspd_sim.benchmark import settings
from graspd_sim.benchmark.playing import MakePlanner, best_grasp, play_in_batches
from graspd_sim.benchmark.scores import Attempt, Round
from graspd_sim.benchmark.table import TABLE_HEIGHT, SceneKind, Table
from graspd_sim.physics.world import World
from graspd_sim.sensors.pinhole import SIZE

FAILURES_TO_END = 2
ROUNDS_PER_TASK = 5
MOSTLY_VISIBLE = 0.5  # Of an object's silhouette.


@dataclass(frozen=True)
class Benchmark:
    scene: SceneKind
    setting: settings.Setting
    assets: Path | None = None
    split: str = "test"
    seed: int = 0
    gripper: Gripper = FRANKA_HAND
    mode: Mode = "free"
    avoid: bool = False
    """Whether the planner hears of its failures."""
    targeted: bool = False
    """If so, a round is one view and one attempt, at one mostly visible object whose mask the planner is given."""
    tight: bool = False

    def run(self, make_planner: MakePlanner, rounds: int, jobs: int = 1) -> Iterator[Round]:
        """Rounds in order. Each depends on the seed and its own number alone, however many jobs there are."""
        return play_in_batches(self._play_all, make_planner, range(rounds), ROUNDS_PER_TASK, jobs)

    def play(self, planner: GraspPlanner, table: Table, number: int) -> Round:
        rng = np.random.default_rng([self.seed, number])
        table.lay(rng, settings.mass(self.setting))
        return self._pick_one(planner, table, rng) if self.targeted else self._clear(planner, table, rng)

    def _clear(self, planner: GraspPlanner, table: Table, rng: Generator) -> Round:
        result, failed, in_a_row = Round(len(table.world.objects)), list[Grasp](), 0
        while (
            table.world.objects
            and in_a_row < FAILURES_TO_END
            and result.empty_plans < settings.empty_plans_to_end(self.setting)
        ):
            heard: PlanArguments = {"avoid": failed} if self.avoid else {}
            grasp = self._best(planner, table, self._observe(table, rng)[0], **heard)
            if grasp is None:
                result.empty_plans += 1
                continue
            outcome = table.attempt(grasp)
            result.attempts.append(Attempt(grasp.score, outcome.touched, outcome.fault))
            failed, in_a_row = ([*failed, grasp], in_a_row + 1) if outcome.fault else (failed, 0)
        return result

    def _pick_one(self, planner: GraspPlanner, table: Table, rng: Generator) -> Round:
        frame, bodies = self._observe(table, rng)
        shuffled = rng.permutation(table.world.objects).tolist()
        target = next((body for body in shuffled if _mostly_visible(table.world, body, frame, bodies)), None)
        if target is None:
            return Round(objects=0)
        grasp = self._best(planner, table, frame, target=bodies == target)
        if grasp is None:
            return Round(objects=1, empty_plans=1)
        outcome = table.attempt(grasp)
        fault = outcome.fault or ("" if outcome.held == target else "took another")
        return Round(1, [Attempt(grasp.score, outcome.touched, fault)])

    def _observe(self, table: Table, rng: Generator) -> tuple[Frame, Array]:
        tilts = settings.OVERHEAD if self.scene == "bin" else settings.OBLIQUE
        return settings.observe(table.world, self.setting, rng, tilts)

    def _best(
        self, planner: GraspPlanner, table: Table, frame: Frame, **options: Unpack[PlanArguments]
    ) -> Grasp | None:
        options["workspace"], options["table_height"] = table.workspace, TABLE_HEIGHT
        options["depth_scale_tolerance"] = settings.depth_scale_tolerance(self.setting)
        # Only where they differ from the defaults, which are all that another planner need know.
        if self.gripper != FRANKA_HAND:
            options["gripper"] = self.gripper
        if self.mode != "free":
            options["mode"] = self.mode
        return best_grasp(planner, frame, **options)

    def _play_all(self, planner: GraspPlanner, numbers: Sequence[int]) -> list[Round]:
        with World() as world:
            table = Table(world, self.scene, self.assets, self.split, self.gripper, self.tight)
            return [self.play(planner, table, number) for number in numbers]


def _mostly_visible(world: World, body: int, frame: Frame, bodies: Array) -> bool:
    others = {other: world.pose(other) for other in world.objects if other != body}
    for other, pose in others.items():
        world.place(other, shifted(pose, (0, 0, -10)))
    alone = world.render(frame.result_from_camera, frame.intrinsics, SIZE)[2]
    for other, pose in others.items():
        world.place(other, pose)
    return bool(np.count_nonzero(bodies == body) > MOSTLY_VISIBLE * np.count_nonzero(alone == body))
