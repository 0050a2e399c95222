"""Planning on real frames, and replaying each grasp on the true meshes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.ndimage import distance_transform_edt

from graspd.errors import InvalidInput
from graspd.protocols import GraspPlanner
from graspd.values.plan import Grasp
from graspd_sim.benchmark.carries import Attempt, Round
from graspd_sim.benchmark.playing import MakePlanner, best_grasp, play_in_batches
from graspd_sim.benchmark.sights import Sight, failed_carry
from graspd_sim.benchmark.twin_files import Twin, TwinObject, read_twin
from graspd_sim.physics.carry import Carried, carry, overlaps_coming_in
from graspd_sim.physics.jaws import Jaws
from graspd_sim.physics.rigid_world import RigidWorld

MIN_PIXELS, MAX_FIT = 1500, 0.004
CRASH_OVERLAP = 0.004
DENSITY = 500
STAND_IN = "STAND_IN"  # In the name of an object whose mesh is only like it.
TOTES, FIRST_HEAP = "rutgers_packed", 20


@dataclass(frozen=True)
class Twins:
    keep_failures: bool = False

    def run(self, make_planner: MakePlanner, folders: Sequence[Path], jobs: int = 1) -> Iterator[Round]:
        return play_in_batches(self._play_all, make_planner, folders, 1, jobs)

    def play(self, planner: GraspPlanner, twin: Twin) -> Round:
        items = [each.item for each in twin.objects]
        world = RigidWorld(items, [item.mass(DENSITY) for item in items], Jaws())
        bodies = [(item.triangles, np.eye(4)) for item in items]
        result = Round(twin.name, len(twin.pickable))
        offered = set[int]()
        for index, clicked in enumerate(twin.objects):
            if not _is_scored(clicked):
                continue
            name, click = f"{twin.name.replace('/', '-')}-{clicked.label:02d}", _click(twin, clicked.label)
            grasp = best_grasp(planner, twin.frame, target=click)
            if grasp is None:
                result.empty_plans += 1
                if self.keep_failures and clicked.label in twin.pickable:
                    result.failures.append(Sight(f"{name}-left", "no grasp, though pickable", twin.frame, click=click))
                continue
            offered.add(clicked.label)
            carried = replay(world, twin, grasp)
            result.attempts.append(Attempt.of(grasp, carried, world))
            if carried.outcome == "steady":
                result.taken += carried.arrived == (index,) and clicked.label in twin.pickable
            elif self.keep_failures:
                result.failures.append(failed_carry(name, twin.frame, grasp, carried, bodies)._replace(click=click))
        return replace(result, offered=len(offered & twin.pickable))

    def _play_all(self, planner: GraspPlanner, folders: Sequence[Path]) -> list[Round]:
        return [self.play(planner, read_twin(folder)) for folder in folders]


def replay(world: RigidWorld, twin: Twin, grasp: Grasp) -> Carried:
    """Try an optical-frame grasp. Annotated poses are too rough to rest, so objects float until they are gripped."""
    world.reset()
    for index in range(len(twin.objects)):
        world.place(index, twin.table_from_camera, floating=True)
    on_table = replace(grasp, pose=twin.table_from_camera @ grasp.pose, frame="world")
    if overlaps_coming_in(world, on_table, CRASH_OVERLAP):
        return Carried("crashed", crash=world.deepest_contact())
    return carry(world, on_table)


def group_of(name: str) -> str:
    """The row that a twin is reported in: tables, heaps, or packed totes."""
    source, _, number = name.partition("/")
    if source != TOTES or not number.isdecimal():
        return "tables"
    return "heaps" if int(number) >= FIRST_HEAP else "packed"


def _is_scored(each: TwinObject) -> bool:
    return each.pixels > MIN_PIXELS and each.fit <= MAX_FIT and STAND_IN not in each.item.name


def _click(twin: Twin, label: int) -> tuple[int, int]:
    """The (column, row) furthest inside the part of the object that has depth."""
    shown = (twin.labels == label) & (twin.frame.depth > 0)
    if not shown.any():
        raise InvalidInput(f"twins: no pixel of {twin.name} has both the label {label} and a depth")
    inside = distance_transform_edt(np.pad(shown, 1))[1:-1, 1:-1]
    row, column = np.unravel_index(inside.argmax(), inside.shape)
    return int(column), int(row)
