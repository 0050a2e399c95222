"""Descriptors for two clouds by three classic methods. They need the `baselines` extra."""

from collections.abc import Callable

import numpy as np
import open3d
from pycpd import DeformableRegistration

from graspd.geometry import Array, evenly

type Describe = Callable[[Array, Array], tuple[Array, Array]]
DRIFT_POINTS = 512  # It is cubic in these. The warp that it finds then moves every point.


def nearest_position(source: Array, target: Array) -> tuple[Array, Array]:
    return source - source.mean(0), target - target.mean(0)


def fpfh(source: Array, target: Array) -> tuple[Array, Array]:
    size = max(np.ptp(cloud, axis=0).max() for cloud in (source, target))

    def describe(points: Array) -> Array:
        cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points.astype(float)))
        cloud.estimate_normals(open3d.geometry.KDTreeSearchParamHybrid(size / 15, 30))
        cloud.orient_normals_towards_camera_location(points.mean(0) + np.array([0, 0, 1.0]))
        around = open3d.geometry.KDTreeSearchParamHybrid(size / 5, 200)
        return np.array(open3d.pipelines.registration.compute_fpfh_feature(cloud, around).data).T

    return describe(source), describe(target)


def coherent_point_drift(source: Array, target: Array) -> tuple[Array, Array]:
    source, target = nearest_position(source.astype(float), target.astype(float))
    scale = np.sqrt(np.square(source).sum(1).mean())
    moving, still = (evenly(cloud, DRIFT_POINTS) / scale for cloud in (source, target))
    drift = DeformableRegistration(X=still, Y=moving, alpha=2, beta=2, max_iterations=50, tolerance=1e-4)
    drift.register()
    kernel = np.exp(-np.square(source[:, None] / scale - moving).sum(2) / (2 * drift.beta**2))
    return source + scale * kernel @ drift.W, target


BASELINES: dict[str, Describe] = {
    "nearest position": nearest_position,
    "FPFH": fpfh,
    "coherent point drift": coherent_point_drift,
}
