"""The stereo camera of the table and tote benchmarks, looking at a MuJoCo world."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array, invert, transform
from graspd.values.frame import Frame
from graspd_sim.physics.rigid_world import RigidWorld
from graspd_sim.physics.solids import Solid, box
from graspd_sim.scenes.props import BARE_TABLE, Body
from graspd_sim.sensors.depth_camera import Sensor
from graspd_sim.sensors.paint import paint
from graspd_sim.sensors.pinhole import INTRINSICS, SIZE
from graspd_sim.sensors.raster import rasterise

BASELINE = 0.095
NOISE, NOISE_GRAIN, RAGGEDNESS = 0.04, 8, 1  # Pixels: of disparity, across one ripple, and that edges wander.
CUBIC_LOSS = 0.86  # The deviation that is left in unit noise once it is smoothly enlarged.
STEREO = Sensor(
    ripple=NOISE / CUBIC_LOSS / (INTRINSICS.fx * BASELINE),
    ripple_size=NOISE_GRAIN / INTRINSICS.fx,
    jitter=RAGGEDNESS / CUBIC_LOSS / INTRINSICS.fx,
    baseline=BASELINE,
)


class StereoCamera:
    """It stays at one pose, and each body keeps its colours. Its depth errs afresh at each look."""

    def __init__(self, world: RigidWorld, world_from_camera: Array, rng: Generator) -> None:
        self.world, self.world_from_camera, self._rng = world, world_from_camera, rng
        self._fixtures = [BARE_TABLE, *((Solid([box(size)]).triangles, pose) for size, pose in world.walls)]
        self._paint_seed = int(rng.integers(2**32))

    def read(self) -> Frame:
        bodies = self._fixtures + [self._body(index) for index in range(len(self.world.items))]
        depth, index, owners = render(bodies, self.world_from_camera)
        color = self._paint(bodies, depth, index, owners)
        measured, _ = STEREO.measure(depth, np.zeros(SIZE, np.uint8), INTRINSICS.fx, self._rng)
        return Frame(measured, INTRINSICS, color, self.world_from_camera)

    def _body(self, index: int) -> Body:
        """An absent item keeps its place in the list, with no triangles, so that the others keep their colours."""
        triangles = self.world.items[index].triangles
        return triangles if index in self.world.present else triangles[:0], self.world.pose(index)

    def _paint(self, bodies: Sequence[Body], depth: Array, index: Array, owners: Array) -> Array:
        triangles = np.concatenate([triangles for triangles, _ in bodies])
        body_from_camera = np.array([invert(pose) @ self.world_from_camera for _, pose in bodies])
        _, kinds = np.unique([item.name for item in self.world.items], return_inverse=True)
        products = np.concatenate([[-1], np.full(len(self.world.walls), -2), kinds])
        rng = np.random.default_rng(self._paint_seed)
        return paint(INTRINSICS.back_project(depth), index, triangles, owners, body_from_camera, products, rng)


def render(bodies: Sequence[Body], world_from_camera: Array) -> tuple[Array, Array, Array]:
    """True depth, the triangle at each pixel (−1 for none), and the body of each triangle."""
    camera_from_world = invert(world_from_camera)
    corners = [transform(camera_from_world @ pose, triangles.reshape(-1, 3)) for triangles, pose in bodies]
    depth, index = rasterise(np.concatenate(corners).reshape(-1, 3, 3), INTRINSICS, SIZE)
    return depth, index, np.repeat(np.arange(len(bodies)), [len(triangles) for triangles, _ in bodies])
