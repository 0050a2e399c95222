"""One round of clearing with a whole arm, and what is noted of it."""

import time
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Unpack

import numpy as np
from numpy.random import Generator

from arm_suite.cells import CELLS, ArmCell
from arm_suite.rehearsal import Rehearsal
from graspd import Client, Frame, Grasp, GraspPlanner, Plan
from graspd.exports import place_pose
from graspd.geometry import Array, invert, transform
from graspd.values.options import PlanArguments
from graspd_sim.benchmark import carries
from graspd_sim.benchmark.clearing import Clearing
from graspd_sim.physics.carry import Carried, carry
from graspd_sim.physics.items import Item
from graspd_sim.physics.rigid_world import RigidWorld
from graspd_sim.physics.world import World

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
        options["max_mass"] = 1 if self.cell.scale == 1 else HEAVIEST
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
        clearing = ArmClearing(cell.place, urdfs, seed, grippers=[cell.gripper], cell=cell, bullet=bullet, notes=notes)
        return clearing.play(WithArm(client, cell, notes, timed), number), notes
