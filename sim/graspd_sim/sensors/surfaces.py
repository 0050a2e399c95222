"""What each of a camera's rays meets first."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graspd.geometry import Array, cross, invert, transform, unit
from graspd.values.frame import Intrinsics
from graspd_sim.scenes.props import Prop
from graspd_sim.sensors.raster import rasterise


class Mesh(NamedTuple):
    """All of a scene's props, as a camera has them."""

    triangles: Array
    """T×3×3 in the optical frame."""
    normals: Array
    owners: Array
    """Each triangle's prop."""
    prop_from_camera: Array
    bounds: Array
    """Each prop's, in its own frame."""

    @classmethod
    def of(cls, props: Sequence[Prop], world_from_camera: Array) -> Mesh:
        poses = invert(world_from_camera) @ np.array([prop.pose for prop in props])
        corners = [prop.triangles.reshape(-1, 3) for prop in props]
        triangles = np.concatenate(list(map(transform, poses, corners, strict=True))).reshape(-1, 3, 3)
        normals = unit(cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]) * 1e4)
        counts = [len(prop.triangles) for prop in props]
        every, starts = np.concatenate(corners), 3 * np.cumsum([0, *counts[:-1]])
        bounds = np.stack([np.minimum.reduceat(every, starts), np.maximum.reduceat(every, starts)], axis=1)
        owners = np.repeat(np.arange(len(props), dtype=np.int32), counts)
        return cls(triangles, normals, owners, np.linalg.inv(poses).astype(np.float32), bounds)


class Surfaces(NamedTuple):
    depth: Array
    """0 where a ray meets nothing."""
    faces: Array
    """The index of a triangle, or −1."""

    @classmethod
    def of(cls, mesh: Mesh, shown: Array, intrinsics: Intrinsics, size: tuple[int, int]) -> Surfaces:
        """Of the props that are `shown`."""
        triangles = np.where(shown[mesh.owners, None, None], mesh.triangles, np.float32(0))
        return cls(*rasterise(triangles, intrinsics, size))
