"""What one to three noisy depth cameras see of a garment."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array, invert, transform
from graspd.values.frame import Intrinsics
from graspd_kernels import kernel
from graspd_sim.cloth.garments import Garment
from graspd_sim.sensors.depth_camera import Sensor
from graspd_sim.sensors.raster import rasterise
from graspd_sim.sensors.views import orbit

MAX_SIDE = 256


class Cloud(NamedTuple):
    points: Array
    corners: Array
    """N×3: the vertices of the triangle that each point is of."""
    weights: Array

    def of(self, values: Array) -> Array:
        """Values at the vertices, such as their places in another frame, at each point."""
        blended: Array = np.einsum("nk,nkd->nd", self.weights, values[self.corners].astype(np.float32))
        return blended

    def sample(self, count: int, rng: Generator) -> Cloud:
        rows = rng.permutation(len(self.points))[:count]
        return Cloud(*(values[rows] for values in self))


@dataclass(frozen=True)
class Rig:
    """Cameras that follow the garment, so that no pixel is spent on the table."""

    cameras: tuple[tuple[float, float, float], ...]
    """The distance, tilt and azimuth of each."""
    sensor: Sensor

    @classmethod
    def random(cls, rng: Generator, cameras: int | None = None) -> Rig:
        count, u = cameras or rng.choice([1, 2, 3], p=(0.6, 0.15, 0.25)), rng.uniform
        tilts = np.radians([u(0, 8) if rng.random() < 0.8 else u(8, 45)] if count == 1 else u(20, 55, count))
        azimuths = u(0, 2 * np.pi) + np.arange(count) * 2 * np.pi / count + rng.normal(0, 0.3, count)
        sensor = Sensor(
            speckle=u(0, 0.0016), ripple=u(0, 0.0015), ripple_size=u(0.01, 0.05), warp=u(0, 0.002),
            smear=u(0, 0.006), max_slope=u(4, 30), holes=u(0, 0.1),
        )  # fmt: skip
        return cls(tuple(zip(u(0.6, 1.1, count), tilts, azimuths, strict=True)), sensor)

    def see(self, garment: Garment, vertices: Array, rng: Generator, pixels: int = 72) -> Cloud:
        """About `pixels` span the garment in each camera."""
        low, high = vertices.min(0), vertices.max(0)
        parts = [
            self._one(garment, vertices, orbit((low + high) / 2, distance + high[2] / 2, tilt, azimuth), pixels, rng)
            for distance, tilt, azimuth in self.cameras
        ]
        return Cloud(*map(np.concatenate, zip(*parts, strict=True)))

    def _one(self, garment: Garment, vertices: Array, pose: Array, pixels: int, rng: Generator) -> Cloud:
        camera_from_world = invert(pose)
        seen = transform(camera_from_world, vertices)
        slopes = seen[:, :2] / seen[:, 2:]
        spans = np.ptp(slopes, axis=0)
        focal = min(pixels / np.sqrt(spans.prod()), MAX_SIDE / spans.max())
        intrinsics = Intrinsics(focal, focal, *(3 + rng.random(2) - focal * slopes.min(0)))
        (width, height), both_sides = (
            (focal * spans).astype(int) + 8,
            np.r_[garment.triangles, garment.triangles[:, ::-1]],
        )
        depth, hits = rasterise(seen[both_sides], intrinsics, (height, width))
        on_cloth, rays = hits >= 0, intrinsics.back_project(np.ones_like(depth))
        table = pose[2, 3] / np.maximum(-rays @ pose[2, :3].astype(np.float32), 0.1)
        scene = np.where(on_cloth, depth - np.float32(garment.thickness / 2), table).astype(np.float32)
        measured, _ = replace(self.sensor, max_range=10).measure(scene, on_cloth.astype(np.uint8), focal, rng)
        read = on_cloth & (measured > 0)
        corners = both_sides[hits[read]]
        weights = _barycentric(seen, corners, rays[read])
        return Cloud(transform(pose, rays[read] * measured[read, None]), corners, weights)


def whole_surface(garment: Garment, vertices: Array, count: int, rng: Generator) -> Cloud:
    """Hidden layers too, as from a scan or a simulator."""
    corners = garment.triangles[rng.integers(len(garment.triangles), size=count)]
    cloud = Cloud(np.zeros(0), corners, rng.dirichlet((1, 1, 1), count).astype(np.float32))
    return cloud._replace(
        points=cloud.of(vertices) + rng.uniform(0, 0.001) * rng.standard_normal((count, 3), np.float32)
    )


@kernel
def _barycentric(vertices: Array, corners: Array, rays: Array) -> Array:
    weights = np.empty((len(rays), 3), np.float32)
    for n in range(len(rays)):
        x, y, z = rays[n]
        for k in range(3):
            a, b = vertices[corners[n, (k + 1) % 3]], vertices[corners[n, (k + 2) % 3]]
            volume = x * (a[1] * b[2] - a[2] * b[1]) + y * (a[2] * b[0] - a[0] * b[2]) + z * (a[0] * b[1] - a[1] * b[0])
            weights[n, k] = abs(volume) + 1e-12
        weights[n] /= weights[n, 0] + weights[n, 1] + weights[n, 2]
    return weights
