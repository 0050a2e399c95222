"""A simulated work cell: a table of objects that training never saw, a noisy camera, a Panda and a tray."""

import time

import numpy as np

from graspd.cameras.mounts import FixedCamera, WristCamera
from graspd.geometry import Array, invert, make_pose, shifted
from graspd.protocols import Camera
from graspd.values.frame import Frame
from graspd.values.grippers import FRANKA_HAND
from graspd.values.options import PlanArguments
from graspd_sim.benchmark.table import CENTRE, TABLE_HEIGHT, SceneKind, Table
from graspd_sim.physics.world import World
from graspd_sim.robots.panda import Panda
from graspd_sim.scenes.layouts import bin_walls
from graspd_sim.sensors.depth_camera import Sensor
from graspd_sim.sensors.pinhole import INTRINSICS, SIZE
from graspd_sim.sensors.views import orbit
from graspd_sim.tray_robot import TrayRobot

STRUCTURED_LIGHT = Sensor(speckle=0.0005, ripple=0.0008, jitter=0.001, step=0.002, baseline=0.05, max_slope=10)
BASE = CENTRE + np.array([-0.48, 0, 0])
# Out of every camera's picture: a corner of the tray, or what lies in it, could be taken for something to pick.
TRAY = CENTRE + np.array([-0.2, 0.5, 0])
TRAY_HALF_SIDE, TRAY_HEIGHT, TRAY_WALL = 0.15, 0.12, 0.01
TRAY_COLOR = (0.35, 0.4, 0.5)
# A place is "empty" only if all of it is seen: the workspace's whole foot, or a tote's floor from over its opening.
_AIM = CENTRE + np.array([0.03, 0, 0])  # Away from the arm, whose base then stays out of the picture too.
OVER_TABLE = orbit(_AIM, 0.72, np.radians(30), np.radians(90))
OVER_TOTE = orbit(_AIM, 0.72, np.radians(8), np.radians(90))
WORKSPACE = CENTRE - (0.22, 0.22, 0.05), CENTRE + np.array([0.22, 0.22, 0.3])
_TCP_FROM_CAMERA = make_pose([[0, -1, 0], [1, 0, 0], [0, 0, 1]], (0.06, 0, -0.05))


class Cell:
    """`camera` is fixed, or on the wrist. `read` gives its frames without their pose, as a driver does.

    Args:
        world_from_camera: Where a fixed camera is, if not over the objects.
    """

    def __init__(
        self,
        world: World,
        scene: SceneKind,
        objects: int,
        seed: int,
        wrist: bool = False,
        world_from_camera: Array | None = None,
    ) -> None:
        self.world, self._rng, self._wrist = world, np.random.default_rng(seed), wrist
        Table(world, scene).lay(self._rng, count=objects)
        for body in world.objects:
            world.call("changeVisualShape", body, -1, rgbaColor=(*self._rng.uniform(0.25, 1, 3), 1))
        self.tray = _add_tray(world)
        self.arm, mounting = Panda(world, BASE), FRANKA_HAND.flange_from_tcp()
        pointing_down = make_pose(np.diag([1, -1, -1]), (0, 0, 0)) @ invert(mounting)
        home = CENTRE + ((-0.06, 0, 0.47) if wrist else (-0.2, 0.45, 0.38))
        postures = []
        for place in (TRAY + np.array([0, 0, 0.38]), home):
            self.arm.move_straight(shifted(pointing_down, place))
            postures.append(self.arm.joints())
        self.robot = TrayRobot(self.arm, home=postures[1], over_tray=postures[0])
        self.options: PlanArguments = {"workspace": WORKSPACE, "table_height": TABLE_HEIGHT, "arm": self.arm.model}
        usual_pose = OVER_TOTE if scene == "bin" else OVER_TABLE
        self._fixed_pose = usual_pose if world_from_camera is None else world_from_camera
        self._flange_from_camera = mounting @ _TCP_FROM_CAMERA
        self.camera: Camera = (
            WristCamera(self, self._flange_from_camera, self.arm.world_from_flange, latency=0.01)
            if wrist
            else FixedCamera(self, self._fixed_pose)
        )

    def read(self) -> Frame:
        pose = self.arm.world_from_flange() @ self._flange_from_camera if self._wrist else self._fixed_pose
        color, depth, bodies = self.world.render(pose, INTRINSICS, SIZE)
        depth, _ = STRUCTURED_LIGHT.measure(depth, (bodies + 1).astype(np.uint8), INTRINSICS.fx, self._rng)
        return Frame(depth, INTRINSICS, color, timestamp=time.time())

    def in_tray(self) -> int:
        places = np.array([self.world.position(body) for body in self.world.objects]) - TRAY
        return int((np.abs(places[:, :2]).max(1) < TRAY_HALF_SIDE).sum())


def _add_tray(world: World) -> list[int]:
    """The bodies of its walls and floor."""
    side = 2 * (TRAY_HALF_SIDE + TRAY_WALL)
    walls = bin_walls(TRAY_HALF_SIDE, TRAY_HALF_SIDE, TRAY_HEIGHT, TRAY_WALL, 0)
    floor = np.array([side, side, TRAY_WALL]), np.eye(4)
    return [world.add_block(size, shifted(pose, TRAY), TRAY_COLOR) for size, pose in (*walls, floor)]
