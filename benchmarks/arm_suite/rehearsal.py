"""Stepping a URDF along a joint path in PyBullet, to see where it gets and what its own meshes touch."""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

import numpy as np

from arm_suite.cells import ArmCell
from graspd import Grasp
from graspd.geometry import Array, make_pose, pose_from
from graspd_sim.physics.hand import FloatingHand
from graspd_sim.physics.solids import Solid
from graspd_sim.physics.world import World, pb, to_bullet

STEP = 0.02  # Radians between the postures that are looked at.
MARGINS = 0.001  # By which PyBullet grows a mesh.
NEAR_ENOUGH = 0.002, 0.015  # Metres and radians from the grasp.
AWAY = make_pose(np.eye(3), (0, 0, -9))


class Rehearsal:
    def __init__(self, world: World, cell: ArmCell, walls: Sequence[tuple[Array, Array]] = ()) -> None:
        self._world, self._cell = world, cell
        self.body = world.call("loadURDF", str(cell.urdf), *to_bullet(cell.world_from_base), useFixedBase=True)
        joints = [
            world.call("getJointInfo", self.body, index) for index in range(world.call("getNumJoints", self.body))
        ]
        index_of, link_index = ({each[column].decode(): each[0] for each in joints} for column in (1, 12))
        self._moving, self._flange = [index_of[name] for name in cell.model.joint_names], link_index[cell.flange]
        self._limits = np.array([joints[index][8:10] for index in self._moving])
        # Each link's place along the chain, counted in moving joints. What is beyond the flange is the gripper.
        self._ranks, beyond = {-1: 0}, {self._flange}
        for index, *_, parent in joints:
            if parent in beyond:
                beyond.add(index)
            elif joints[index][12].decode() not in cell.replaced:
                self._ranks[index] = self._ranks.get(parent, len(self._moving)) + (index in self._moving)
        self.links = [link for link in self._ranks if link >= 0]
        self._fixed = {world.add_table(side=3): "floor"} | {world.add_block(*wall): "wall" for wall in walls}
        self._hand = FloatingHand.generated(world, cell.gripper)
        self._hand.appear(AWAY, 0)
        self._loose: dict[int, int] = {}

    def show(self, number: int, solid: Solid, pose: Array | None) -> None:
        """Put a loose thing in its place; or with no pose, away."""
        if number not in self._loose:
            solid.write_obj(mesh := self._world.folder / f"loose{id(solid)}.obj")
            shape = self._world.call("createCollisionShape", pb.GEOM_MESH, fileName=str(mesh))
            self._loose[number] = self._world.call("createMultiBody", 0, shape)
        self._world.place(self._loose[number], AWAY if pose is None else pose)

    def tcp_at(self, joints: Array) -> Array:
        for index, position in zip(self._moving, joints, strict=True):
            self._world.call("resetJointState", self.body, index, position)
        state = self._world.call("getLinkState", self.body, self._flange, computeForwardKinematics=True)
        pose: Array = pose_from(state[4], state[5], "flange") @ self._cell.gripper.flange_from_tcp()
        return pose

    def fault_of(self, grasp: Grasp) -> str:
        """Empty if it reaches the grasp within the limits, the arm touches nothing, and the hand nothing fixed."""
        assert grasp.joints is not None
        if (grasp.joints < self._limits[:, 0]).any() or (grasp.joints > self._limits[:, 1]).any():
            return "past a limit"
        error = np.abs(self.tcp_at(grasp.joints[grasp.closes_at]) - grasp.pose)
        if error[:3, 3].max() > NEAR_ENOUGH[0] or error[:3, :3].max() > NEAR_ENOUGH[1]:
            return "misses the grasp"
        for joints in postures_along(grasp.joints):
            self._hand.place(self.tcp_at(joints), grasp.opening)
            if fault := next(self._touches(), ""):
                return fault
        return ""

    def _touches(self) -> Iterator[str]:
        def links_near(body: int, other: int, depth: float = 0) -> list[int]:
            return [point[3] for point in self._world.call("getClosestPoints", body, other, 0) if point[8] < -depth]

        for body, name in (self._fixed | dict.fromkeys(self._loose.values(), "object")).items():
            if any(self._ranks.get(link, 0) > 1 for link in links_near(self.body, body)):
                yield f"arm into {name}"
            if name != "object" and links_near(self._hand.body, body, MARGINS):
                yield f"hand into {name}"
        if any(self._ranks.get(link, 99) < len(self._moving) - 1 for link in links_near(self.body, self._hand.body)):
            yield "hand into arm"
        for one, other in combinations(self._ranks, 2):
            is_apart = abs(self._ranks[one] - self._ranks[other]) > 1
            if is_apart and self._world.call("getClosestPoints", self.body, self.body, 0, one, other):
                yield "arm into itself"


def postures_along(rows: Array) -> Iterator[Array]:
    for start, end in pairwise(rows):
        yield from np.linspace(start, end, 1 + int(np.abs(end - start).max() / STEP), endpoint=False)
    yield rows[-1]
