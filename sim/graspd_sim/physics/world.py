"""A PyBullet world: a table, loose objects, and a camera."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from types import TracebackType
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from graspd.geometry import Array, invert, make_pose, quat_xyzw_of
from graspd.values.frame import Intrinsics
from graspd_sim.physics.objects import make_object

TIME_STEP = 1 / 240
NEAR, FAR = 0.05, 4.0
RESTING_SPEED = 0.01

_OBJECT_URDF = """<robot name="object"><link name="object">
<contact><lateral_friction value="1.0"/></contact>
<inertial><origin xyz="{x} {y} {z}"/><mass value="0.2"/>
<inertia ixx="1" ixy="0" ixz="0" iyy="1" iyz="0" izz="1"/></inertial>
<visual><geometry><mesh filename="{mesh}"/></geometry></visual>
<collision><geometry><mesh filename="{mesh}"/></geometry></collision>
</link></robot>"""


class _Absent:
    """Most platforms have no wheel of PyBullet. Only using it fails there, so the rest of the simulator still works."""

    def __getattr__(self, name: str) -> Any:
        raise ModuleNotFoundError("No module named 'pybullet'; pip install \".[pybullet]\"", name="pybullet")


def _import_pybullet() -> Any:
    """Import PyBullet without the build date that its C code prints."""
    stderr = os.dup(2)
    sys.stderr.flush()
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            import pybullet
        except ModuleNotFoundError:
            return _Absent()
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
    return pybullet


pb = _import_pybullet()


def to_bullet(pose: Array) -> tuple[Array, Array]:
    return pose[:3, 3], quat_xyzw_of(pose)


class World:
    """One physics client. `objects` lists the loose bodies, in the order they were added."""

    def __init__(self, solver_iterations: int = 150) -> None:
        self._client = pb.connect(pb.DIRECT)
        self._folder = TemporaryDirectory(prefix="graspd-")
        self.folder = Path(self._folder.name)
        self.solver_iterations = solver_iterations
        self.objects: list[int] = []
        self.reset()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        pb.disconnect(self._client)
        self._folder.cleanup()

    def call(self, function: str, *args: Any, **kwargs: Any) -> Any:
        """Call a PyBullet function on this world."""
        return getattr(pb, function)(*args, physicsClientId=self._client, **kwargs)

    def reset(self) -> None:
        self.call("resetSimulation")
        self.call(
            "setPhysicsEngineParameter",
            fixedTimeStep=TIME_STEP,
            numSolverIterations=self.solver_iterations,
            deterministicOverlappingPairs=1,
        )
        self.call("setGravity", 0, 0, -9.81)
        self.objects = []

    def add_block(self, size: ArrayLike, pose: Array, rgb: tuple[float, float, float] = (0.8, 0.76, 0.7)) -> int:
        """A fixed box."""
        half = np.divide(size, 2)
        collision = self.call("createCollisionShape", pb.GEOM_BOX, halfExtents=half)
        visual = self.call("createVisualShape", pb.GEOM_BOX, halfExtents=half, rgbaColor=(*rgb, 1))
        return int(self.call("createMultiBody", 0, collision, visual, *to_bullet(pose)))

    def add_table(self, centre: ArrayLike = (0, 0, 0), side: float = 1.2) -> int:
        """A square table whose top is centred on `centre`."""
        return self.add_block((side, side, 0.1), make_pose(np.eye(3), np.subtract(centre, (0, 0, 0.05))))

    def load(self, urdf: Path, pose: Array, scale: float = 1.0) -> int:
        return int(self.call("loadURDF", str(urdf), *to_bullet(pose), globalScaling=scale))

    def add_object(self, urdf: Path, pose: Array, scale: float = 1.0) -> int:
        self.objects.append(self.load(urdf, pose, scale))
        return self.objects[-1]

    def object_urdf(self, seed: int, centre_of_mass: ArrayLike = (0, 0, 0)) -> Path:
        """The URDF of a procedural object. `pose` and `place` go by its centre of mass."""
        urdf, mesh, (x, y, z) = self.folder / f"{seed}.urdf", self.folder / f"{seed}.obj", np.asarray(centre_of_mass)
        if not mesh.exists():
            make_object(seed).write_obj(mesh)
        urdf.write_text(_OBJECT_URDF.format(mesh=mesh.name, x=x, y=y, z=z))
        return urdf

    def remove(self, body: int) -> None:
        self.call("removeBody", body)
        if body in self.objects:
            self.objects.remove(body)

    def position(self, body: int) -> Array:
        return np.array(self.call("getBasePositionAndOrientation", body)[0])

    def pose(self, body: int) -> Array:
        position, quat_xyzw = self.call("getBasePositionAndOrientation", body)
        return make_pose(np.reshape(pb.getMatrixFromQuaternion(quat_xyzw), (3, 3)), position)

    def place(self, body: int, pose: Array) -> None:
        self.call("resetBasePositionAndOrientation", body, *to_bullet(pose))

    def bounds(self, body: int) -> Array:
        """The low and high corners of a box that holds the body."""
        return np.array(self.call("getAABB", body))

    def touches_an_object(self, body: int) -> bool:
        return any(self.call("getClosestPoints", body, other, 0) for other in self.objects if other != body)

    def step(self, count: int = 1) -> None:
        for _ in range(count):
            pb.stepSimulation(self._client)

    def settle(self, seconds: float = 2.0) -> None:
        """Run until every object rests, or for `seconds`."""
        for _ in range(round(seconds / TIME_STEP / 60)):
            self.step(60)
            if all(np.linalg.norm(self.call("getBaseVelocity", body)) < RESTING_SPEED for body in self.objects):
                return

    def render(
        self, world_from_camera: Array, intrinsics: Intrinsics, size: tuple[int, int]
    ) -> tuple[Array, Array, Array]:
        """Colour, depth (0 for nothing) and body ids (−1 for nothing), each of `size` rows and columns."""
        height, width = size
        # The software renderer samples at pixel corners counted from the bottom: its centre is (W/2, H/2 − 1).
        projection = np.array(
            [
                [2 * intrinsics.fx / width, 0, 1 - 2 * intrinsics.cx / width, 0],
                [0, 2 * intrinsics.fy / height, 2 * (intrinsics.cy + 1) / height - 1, 0],
                [0, 0, (NEAR + FAR) / (NEAR - FAR), 2 * NEAR * FAR / (NEAR - FAR)],
                [0, 0, -1, 0],
            ]
        )
        view = np.diag([1, -1, -1, 1]) @ invert(world_from_camera)
        _, _, rgba, buffer, bodies = self.call(
            "getCameraImage", width, height, view.ravel("F"), projection.ravel("F"), renderer=pb.ER_TINY_RENDERER
        )
        bodies = np.asarray(bodies, np.int32).reshape(size)
        depth = FAR * NEAR / (FAR - (FAR - NEAR) * np.asarray(buffer, np.float64).reshape(size))
        color = np.asarray(rgba, np.uint8).reshape(height, width, 4)[..., :3]
        return color, np.where(bodies < 0, 0, depth).astype(np.float32), bodies
