"""Rounds of clearing a table or a tote, with a carry for each grasp."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from graspd.errors import InvalidInput
from graspd.protocols import GraspPlanner
from graspd.values.cups import Cup
from graspd.values.effectors import Effector
from graspd.values.grippers import FRANKA_HAND
from graspd.values.plan import Grasp
from graspd_sim.benchmark.carries import Attempt, Round
from graspd_sim.benchmark.places import Place
from graspd_sim.benchmark.playing import MakePlanner, best_grasp, play_in_batches
from graspd_sim.benchmark.sights import Sight, bodies_in, failed_carry
from graspd_sim.physics.carry import Carried, carry
from graspd_sim.physics.items import Item, procedural_item, read_urdf
from graspd_sim.physics.jaws import Jaws
from graspd_sim.physics.objects import HELD_OUT_OBJECTS
from graspd_sim.physics.rigid_world import RigidWorld, Tool
from graspd_sim.physics.suction import Suction
from graspd_sim.sensors.stereo import StereoCamera

FRUITLESS_LOOKS_TO_END = 3
ROUNDS_PER_TASK = 2
PROCEDURAL_WIDTH = 0.07  # The scanned objects are scaled to about this.


@dataclass(frozen=True)
class Clearing:
    place: Place
    urdfs: Sequence[Path] = ()
    """The objects to draw from. Without any, procedural ones that training never saw."""
    seed: int = 0
    keep_failures: bool = False
    grippers: Sequence[Effector] = (FRANKA_HAND,)
    """With several, the wrist takes whichever each grasp is for."""

    @property
    def first_tool(self) -> Tool:
        return tool_of(self.grippers[0])

    def run(self, make_planner: MakePlanner, rounds: int, jobs: int = 1) -> Iterator[Round]:
        """Rounds in order. Each depends on the seed and its own number alone, however many jobs there are."""
        return play_in_batches(self._play_all, make_planner, range(rounds), ROUNDS_PER_TASK, jobs)

    def play(self, planner: GraspPlanner, number: int) -> Round:
        rng = np.random.default_rng([self.seed, number])
        world = self.lay(rng)
        camera = StereoCamera(world, self.place.view(rng), rng)
        result = Round(f"{number:03d}", len(world.present))
        failed: list[Grasp] = []
        fruitless = 0
        while world.present and fruitless < FRUITLESS_LOOKS_TO_END:
            frame = camera.read()
            grasp = best_grasp(planner, frame, avoid=failed, gripper=self.grippers)
            fruitless += 1
            if grasp is None:
                result.empty_plans += 1
                if self.keep_failures and fruitless == FRUITLESS_LOOKS_TO_END:
                    result.failures.append(Sight(f"{result.name}-left", f"no grasp, {len(world.present)} left", frame))
                continue
            before = bodies_in(world)
            carried = self.pick(world, grasp)
            result.attempts.append(Attempt.of(grasp, carried, world))
            result.taken += len(carried.arrived)
            failed, fruitless = ([], 0) if carried.arrived else ([*failed, grasp], fruitless)
            if self.keep_failures and carried.outcome != "steady":
                name = f"{result.name}-{len(result.attempts):02d}"
                result.failures.append(failed_carry(name, frame, grasp, carried, before))
        return result

    def lay(self, rng: Generator) -> RigidWorld:
        return self.place.lay([self.draw(rng) for _ in range(self.place.objects)], self.first_tool, rng)

    def pick(self, world: RigidWorld, grasp: Grasp) -> Carried:
        if len(self.grippers) > 1 and grasp.gripper.name != world.tool.gripper.name:
            world.change_tool(tool_of(grasp.gripper))
        carried = carry(world, grasp)
        self.tidy(world, carried)
        return carried

    def tidy(self, world: RigidWorld, carried: Carried) -> None:
        for index in carried.arrived:
            world.remove(index)
        world.withdraw()
        self.place.settle(world)

    def draw(self, rng: Generator) -> Item:
        if self.urdfs:
            return read_urdf(self.urdfs[int(rng.integers(len(self.urdfs)))])
        return procedural_item(int(rng.choice(HELD_OUT_OBJECTS)), PROCEDURAL_WIDTH)

    def _play_all(self, planner: GraspPlanner, numbers: Sequence[int]) -> list[Round]:
        return [self.play(planner, number) for number in numbers]


def tool_of(gripper: Effector) -> Tool:
    return Suction(gripper) if isinstance(gripper, Cup) else Jaws.of(gripper)


def scanned_objects(assets: Path, split: str) -> list[Path]:
    folder = assets / "pile" / split
    if not (urdfs := sorted(folder.glob("*.urdf"))):
        raise InvalidInput(f"objects: no URDF files in {folder}")
    return urdfs
