"""The benchmark's world: a table, a pile, a pack or a bin of objects, and the hand."""

from pathlib import Path
from typing import Literal

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from graspd.errors import InvalidInput
from graspd.geometry import Array, make_pose, shifted
from graspd.values.grippers import FRANKA_HAND, Gripper
from graspd.values.plan import Grasp
from graspd_sim.physics.hand import FloatingHand, Outcome
from graspd_sim.physics.objects import HELD_OUT_OBJECTS, STANDING_KINDS, graspable_scale, kind_of, make_object
from graspd_sim.physics.world import World
from graspd_sim.scenes.layouts import bin_walls

SceneKind = Literal["packed", "pile", "bin"]

SIDE, TABLE_HEIGHT = 0.3, 0.05
WORKSPACE = ((0, 0, 0), (SIDE, SIDE, SIDE))
CENTRE = np.array([SIDE / 2, SIDE / 2, TABLE_HEIGHT])
OBJECTS, PACKING_TRIES = 5, 12
BIN_OBJECTS, BIN_HALF_SIDES, BIN_HEIGHT = 15, (0.2, 0.15), 0.1
BIN_WORKSPACE = ((-0.1, -0.05, 0), (0.4, 0.35, SIDE))
PANDA_TCP = 0.1034
# The published objects are scaled to about these widths before a scene scales them again.
PROCEDURAL_WIDTH = {"pile": 0.07, "bin": 0.07, "packed": 0.08}
TIGHT_WIDTH, MAX_LENGTH = {"pile": 0.08, "bin": 0.08, "packed": 0.089}, 0.2


class Table:
    """`assets` is the folder of the published objects, hand, table and fence. Without it all four are generated,
    and the objects are ones that training never saw. If `tight`, those are also enlarged until they barely fit."""

    def __init__(
        self,
        world: World,
        kind: SceneKind,
        assets: Path | None = None,
        split: str = "test",
        gripper: Gripper = FRANKA_HAND,
        tight: bool = False,
    ) -> None:
        self.world, self.kind, self.assets, self._tight = world, kind, assets, tight
        self.workspace = BIN_WORKSPACE if kind == "bin" else WORKSPACE
        if assets is None or gripper != FRANKA_HAND:
            self.hand = FloatingHand.generated(world, gripper)
        else:
            self.hand = FloatingHand(world, assets / "panda/hand.urdf", PANDA_TCP, gripper)
        if assets is None:
            self._seeds = [seed for seed in HELD_OUT_OBJECTS if kind != "packed" or kind_of(seed) in STANDING_KINDS]
        else:
            folder = assets / ("packed" if kind == "packed" else "pile") / split
            self._urdfs = sorted(folder.glob("*.urdf"))
            if not self._urdfs:
                raise InvalidInput(f"objects: no URDF files in {folder}")

    def lay(self, rng: Generator, mass: float | None = None, count: int | None = None) -> None:
        """A new scene. `mass` replaces each object's own."""
        self.world.reset()
        if self.assets is None:
            self.world.add_table(CENTRE)
        else:
            self.world.load(self.assets / "setup/plane.urdf", make_pose(np.eye(3), CENTRE), 0.6)
        fill = {"pile": self._pile, "packed": self._pack, "bin": self._bin}[self.kind]
        fill(rng, mass, count or (BIN_OBJECTS if self.kind == "bin" else OBJECTS))

    def attempt(self, grasp: Grasp) -> Outcome:
        """Try the grasp, take away what it lifts, and let the rest settle."""
        outcome = self.hand.attempt(grasp.pose, grasp.opening)
        self.hand.vanish()
        if outcome.held is not None:
            self.world.remove(outcome.held)
        self._settle()
        return outcome

    def _add(self, pose: Array, scale: float, mass: float | None, rng: Generator) -> int:
        if self.assets is None:
            seed = int(rng.choice(self._seeds))
            urdf = self.world.object_urdf(seed)
            width, most = PROCEDURAL_WIDTH[self.kind], 1.0
            if self._tight:
                width, most = TIGHT_WIDTH[self.kind], MAX_LENGTH / float(make_object(seed).extents.max())
            scale *= graspable_scale(seed, width, self.kind == "packed", most)
        else:
            urdf = self._urdfs[rng.integers(len(self._urdfs))]
        body = self.world.add_object(urdf, pose, scale)
        if mass is not None:
            self.world.call("changeDynamics", body, -1, mass=mass)
        return body

    def _pile(self, rng: Generator, mass: float | None, count: int) -> None:
        if self.assets is None:
            fence = [
                self.world.add_block(size, shifted(pose, CENTRE))
                for size, pose in bin_walls(0.126, 0.126, 0.13, 0.02, 0)
            ]
        else:
            fence = [
                self.world.load(self.assets / "setup/box.urdf", make_pose(np.eye(3), (0.02, 0.02, TABLE_HEIGHT)), 1.3)
            ]
        for _ in range(count):
            pose = make_pose(Rotation.random(None, rng).as_matrix(), (*rng.uniform(0.1, 0.2, 2), 0.25))
            self._add(pose, rng.uniform(0.8, 1.0), mass, rng)
            self.world.settle(1.0)
        for wall in fence:
            self.world.remove(wall)
        self._settle()

    def _bin(self, rng: Generator, mass: float | None, count: int) -> None:
        for size, pose in bin_walls(*BIN_HALF_SIDES, BIN_HEIGHT, 0.01, 0):
            self.world.add_block(size, shifted(pose, CENTRE), (0.35, 0.4, 0.5))
        for _ in range(count):
            spot = CENTRE[:2] + rng.uniform(-0.5, 0.5, 2) * BIN_HALF_SIDES
            self._add(
                make_pose(Rotation.random(None, rng).as_matrix(), (*spot, 0.25)), rng.uniform(0.8, 1.0), mass, rng
            )
            self.world.settle(0.25)
        self._settle()

    def _pack(self, rng: Generator, mass: float | None, count: int) -> None:
        for _ in range(PACKING_TRIES):
            pose = make_pose(
                Rotation.from_euler("z", rng.uniform(0, 2 * np.pi)).as_matrix(), (*rng.uniform(0.08, 0.22, 2), 1)
            )
            body = self._add(pose, rng.uniform(0.7, 0.9), mass, rng)
            pose[2, 3] += TABLE_HEIGHT + 0.002 - self.world.bounds(body)[0, 2]
            self.world.place(body, pose)
            if self.world.touches_an_object(body):
                self.world.remove(body)
            else:
                self._settle()
            if len(self.world.objects) == count:
                return

    def _settle(self) -> None:
        while True:
            self.world.settle()
            low, high = np.array(self.workspace)
            places = {body: self.world.position(body) for body in self.world.objects}
            gone = [body for body, place in places.items() if (place < low).any() or (place > high).any()]
            if not gone:
                return
            for body in gone:
                self.world.remove(body)
