"""Clearing a tote or a table with a whole arm, through gRPC: its paths, the load's box, and setting it down.

python benchmarks/arms.py panda ur5 so101 [--objects DIR]
"""

import time
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Unpack

import joblib
import numpy as np
import typer
from numpy.random import Generator
from rich.progress import track

from arm_suite.cells import CELLS, ArmCell
from arm_suite.rehearsal import Rehearsal
from graspd import Client, Frame, Grasp, GraspPlanner, Plan
from graspd.exports import place_pose
from graspd.geometry import Array, invert, transform
from graspd.values.options import PlanArguments
from graspd_services.process import running_server
from graspd_sim.benchmark import carries
from graspd_sim.benchmark.clearing import Clearing, scanned_objects
from graspd_sim.physics.carry import Carried, carry
from graspd_sim.physics.items import Item
from graspd_sim.physics.jaws import Jaws
from graspd_sim.physics.rigid_world import RigidWorld
from graspd_sim.physics.world import World

HELD_WITHIN, HIGHEST_DROP = 0.005, 0.01  # Metres.
HEAVIEST = 0.3  # Kilograms, where the objects are shrunk.


@dataclass
class Notes:
    faults: list[str] = field(default_factory=list)
    """For each path."""
    outside: list[float] = field(default_factory=list)
    """Metres that each true object stands out of its box."""
    too_long: list[float] = field(default_factory=list)
    drops: list[float] = field(default_factory=list)
    seconds: list[tuple[float, float]] = field(default_factory=list)
    """For a plan with the arm, and the same without."""

    def extend(self, other: Notes) -> None:
        for name, values in vars(other).items():
            getattr(self, name).extend(values)


@dataclass(frozen=True)
class WithArm:
    planner: GraspPlanner
    cell: ArmCell
    notes: Notes
    is_timed: bool

    def plan(self, frame: Frame, **options: Unpack[PlanArguments]) -> Plan:
        options["gripper"], options["max_mass"] = self.cell.gripper, 1 if self.cell.scale == 1 else HEAVIEST
        with_arm: PlanArguments = {**options, "arm": self.cell.model, "joints": self.cell.home}
        start = time.perf_counter()
        plan = self.planner.plan(frame, **with_arm)
        if self.is_timed:
            middle = time.perf_counter()
            self.planner.plan(frame, **options)
            self.notes.seconds.append((middle - start, time.perf_counter() - middle))
        return plan


@dataclass(frozen=True, kw_only=True)
class ArmClearing(Clearing):
    """The path is rehearsed with the arm's meshes. If it is sound, the hand alone makes the carry."""

    cell: ArmCell
    bullet: World
    notes: Notes
    rehearsals: list[Rehearsal] = field(default_factory=list)

    def draw(self, rng: Generator) -> Item:
        return _scaled(super().draw(rng), self.cell.scale)

    def pick(self, world: RigidWorld, grasp: Grasp) -> Carried:
        if not self.rehearsals:
            self.rehearsals.append(Rehearsal(self.bullet, self.cell, world.walls))
            world.model.geom("wrist").contype = 0  # The arm's own stands in its place.
        resting = {index: transform(world.pose(index), world.items[index].vertices) for index in world.present}
        for index, item in enumerate(world.items):
            self.rehearsals[0].show(index, item.solid, world.pose(index) if index in resting else None)
        self.notes.faults.append(self.rehearsals[0].fault_of(grasp))
        if self.notes.faults[-1]:
            return Carried("crashed", crash=("arm", self.notes.faults[-1]))
        carried = carry(world, grasp)
        if len(carried.arrived) == 1:
            self._note_load(grasp, resting[carried.arrived[0]])
        if carried.outcome == "steady":
            self._note_drop(grasp, world, carried.arrived[0])
        self.tidy(world, carried)
        return carried

    def _note_load(self, grasp: Grasp, vertices: Array) -> None:
        assert grasp.load
        in_box = transform(invert(grasp.pose @ grasp.load.pose), vertices)
        self.notes.outside.append(float((np.abs(in_box) - grasp.load.size / 2).max()))
        self.notes.too_long += (grasp.load.size - np.ptp(in_box, axis=0)).tolist()

    def _note_drop(self, grasp: Grasp, world: RigidWorld, index: int) -> None:
        """As it hangs after the carry, over a surface at z = 0."""
        lowest = transform(world.pose(index), world.items[index].vertices)[:, 2].min()
        self.notes.drops.append(float(place_pose(grasp, (0, 0, 0))[2, 3] - (world.data.body("wrist").xpos[2] - lowest)))


@cache
def _scaled(item: Item, scale: float) -> Item:
    return item if scale == 1 else Item.of(item.name, [part.vertices * scale for part in item.solid.parts])


def play(
    address: str, name: str, urdfs: list[Path], seed: int, number: int, timed: bool
) -> tuple[carries.Round, Notes]:
    cell, notes = CELLS[name], Notes()
    with World() as bullet, Client(address) as client:
        jaws = Jaws.of(cell.gripper)
        clearing = ArmClearing(cell.place, urdfs, seed, jaws=jaws, cell=cell, bullet=bullet, notes=notes)
        return clearing.play(WithArm(client, cell, notes, timed), number), notes


def main(
    arms: list[str],
    objects: Path | None = None,
    split: str = "test",
    rounds: int = 60,
    seed: int = 0,
    jobs: int = 2,
    timed: bool = False,
) -> None:
    """With --timed, each plan is made again without the arm; give it --jobs 1."""
    urdfs = scanned_objects(objects, split) if objects else []
    with running_server() as server:
        for name in arms:
            calls = (joblib.delayed(play)(server.address, name, urdfs, seed, number, timed) for number in range(rounds))
            results = list(track(joblib.Parallel(jobs, return_as="generator")(calls), name, rounds))
            notes = Notes()
            for _, own in results:
                notes.extend(own)
            _report(name, [played for played, _ in results], notes)


def _report(name: str, rounds: list[carries.Round], notes: Notes) -> None:
    faults = Counter(filter(None, notes.faults))
    print(f"{name}: {len(notes.faults) - faults.total()} of {len(notes.faults)} paths are sound; {dict(faults)}")
    for measure, rate in carries.score(rounds, "cleared").items():
        print("  {} {percent:.1f} ({low:.1f} to {high:.1f})".format(measure, **rate))
    held, too_long = np.mean(np.array(notes.outside) < HELD_WITHIN), 1000 * np.median(notes.too_long)
    print(f"  the load's box holds {held:.1%} of {len(notes.outside)}, and is a median {too_long:.1f} mm too long")
    drops = np.array(notes.drops)
    pressed, dropped = np.mean(drops < 0), np.mean(drops > HIGHEST_DROP)
    print(f"  of {len(drops)} set down, {pressed:.1%} are pressed in and {dropped:.1%} fall over 1 cm")
    if notes.seconds:
        with_arm, without = np.array(notes.seconds).T
        median, total = np.median(with_arm / without), with_arm.sum() / without.sum()
        print(f"  a plan takes a median {median:.2f} times as long as with no arm, and all of them {total:.2f}")


if __name__ == "__main__":
    typer.run(main)
