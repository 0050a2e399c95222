"""Four blocks and perhaps some toys in a bin, and a floating hand. The robot's base is at the origin."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from graspd.geometry import Array, make_pose
from graspd.values.actions import COLORS
from graspd.values.grippers import FRANKA_HAND
from graspd_sim.physics.hand import FloatingHand
from graspd_sim.physics.objects import HELD_OUT_OBJECTS, TRAINING_OBJECTS, make_object
from graspd_sim.physics.world import World, pb, to_bullet
from graspd_sim.scenes.layouts import bin_walls

BLOCK, BLOCK_MASS = 0.051, 0.08
BIN_HALF, WALLS = 0.23, bin_walls(0.23, 0.23, 0.04, 0.01, 0)
WALL_GAP, BLOCK_GAP, TOY_GAP = 0.08, 0.12, 0.08  # From each block's centre, so that a hand can reach it.
TOY_LENGTH, TOY_HEIGHT = 0.09, 0.045
HOME_POSE = make_pose(np.diag([1, -1, -1]), (0.22, 0, 0.3))
STEPS_PER_FRAME, MOVES_PER_FRAME = 24, 6
OPEN, CLOSED = 0.055, 1.0  # The gripper's signal, as in the data set.


class Toy(NamedTuple):
    seed: int
    scale: float


class State(NamedTuple):
    """One frame, or with a leading axis all of them."""

    hand: Array
    opening: Array
    things: Array
    """The poses of the blocks, in the order of COLORS, and then of the toys."""


def yawed(angle: float, position: Array | tuple[float, ...] = (0, 0, 0)) -> Array:
    cos, sin = np.cos(angle), np.sin(angle)
    return make_pose(np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]), position)


def random_bin(rng: Generator) -> Array:
    return yawed(rng.uniform(-0.2, 0.2), (*rng.uniform((0.44, -0.06), (0.56, 0.06)), 0))


class StackingCell:
    def __init__(self, world: World, rng: Generator, toys: bool, held_out: bool = True) -> None:
        world.reset()
        self.world, self.bin, self.toys = world, random_bin(rng), list[Toy]()
        world.add_table((0.5, 0, 0))
        for size, pose in WALLS:
            world.add_block(size, self.bin @ pose)
        spots, cube = _spots(rng), world.call("createCollisionShape", pb.GEOM_BOX, halfExtents=[BLOCK / 2] * 3)
        for spot in spots:
            pose = self.bin @ yawed(rng.uniform(0, 2 * np.pi), (*spot, BLOCK / 2))
            world.objects.append(world.call("createMultiBody", BLOCK_MASS, cube, -1, *to_bullet(pose)))
            world.call("changeDynamics", world.objects[-1], -1, lateralFriction=1)
        wanted = rng.integers(3, 7) * toys
        for spot in rng.uniform(-1, 1, (60, 2)) * (BIN_HALF - TOY_LENGTH / 2):
            if len(self.toys) < wanted and np.linalg.norm(spots - spot, axis=1).min() > TOY_GAP:
                self._add_toy(int(rng.choice(HELD_OUT_OBJECTS if held_out else TRAINING_OBJECTS)), spot, rng)
                spots = np.vstack([spots, spot])
        world.settle(0.5 if toys else 0.25)
        self.hand, self.setpoint = FloatingHand.generated(world, FRANKA_HAND), HOME_POSE
        self.hand.appear(HOME_POSE, FRANKA_HAND.max_opening)

    def block(self, color: str) -> Array:
        return self.world.pose(self.world.objects[COLORS.index(color)])

    def state(self) -> State:
        return State(
            self.hand.pose(),
            np.array(self.hand.opening()),
            np.array([self.world.pose(each) for each in self.world.objects]),
        )

    def advance(self, setpoint: Array) -> None:
        """A tenth of a second."""
        start, self.setpoint = self.setpoint, setpoint
        turn = Rotation.from_matrix(setpoint[:3, :3] @ start[:3, :3].T).as_rotvec()
        shares = np.arange(1, MOVES_PER_FRAME + 1)[:, None] / MOVES_PER_FRAME
        for share, rotation in zip(shares, Rotation.from_rotvec(shares * turn).as_matrix(), strict=True):
            self.hand.steer_to(make_pose(rotation @ start[:3, :3], start[:3, 3] + share * (setpoint - start)[:3, 3]))
            self.world.step(STEPS_PER_FRAME // MOVES_PER_FRAME)

    def is_stacked(self, colors: tuple[str, ...]) -> bool:
        """From the bottom up."""
        steps = np.diff([self.block(color)[:3, 3] for color in colors], axis=0)
        return bool(
            (np.linalg.norm(steps[:, :2], axis=1) < BLOCK / 2).all() and np.allclose(steps[:, 2], BLOCK, atol=0.005)
        )

    def _add_toy(self, seed: int, spot: Array, rng: Generator) -> None:
        extents = make_object(seed).extents
        scale = min(TOY_LENGTH / extents.max(), TOY_HEIGHT / extents[2])
        pose = self.bin @ yawed(rng.uniform(0, 2 * np.pi), (*spot, 0.6 * scale * extents[2]))
        self.world.add_object(self.world.object_urdf(seed), pose, scale)
        self.toys.append(Toy(seed, float(scale)))


def _spots(rng: Generator) -> Array:
    while True:
        spots = rng.uniform(-1, 1, (len(COLORS), 2)) * (BIN_HALF - WALL_GAP)
        if (np.linalg.norm(spots[:, None] - spots, axis=2) + np.eye(len(spots))).min() > BLOCK_GAP:
            return spots
