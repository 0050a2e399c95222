"""In a packed tote the largest plane is the boxes' lids. Once they are known to be objects, the support is lower."""

from dataclasses import replace

import numpy as np

from graspd.geometry import Array, make_pose
from graspd_models.scene.scan import Scan

ON_PLANE = 0.006
LID_SHARE = 0.4  # Of the plane's points, that are on objects.
AROUND, MIN_DROP, MAX_DROP = 0.03, 0.015, 0.3


def lower_support(scan: Scan, labels: Array) -> Scan:
    """Drop the plane to the lowest surface seen among the objects. The real floor is there or lower still."""
    coarse = np.s_[::4, ::4]
    valid = scan.depth[coarse] > 0
    points, on_object = scan.points[coarse][valid], labels[coarse][valid] != 0
    on_plane = np.abs(points[:, 2]) < ON_PLANE
    if np.count_nonzero(on_plane & on_object) <= LID_SHARE * np.count_nonzero(on_plane):
        return scan
    low, high = points[on_object, :2].min(0) - AROUND, points[on_object, :2].max(0) + AROUND
    heights = points[((points[:, :2] > low) & (points[:, :2] < high)).all(1) & (points[:, 2] > -MAX_DROP), 2]
    floor = float(np.percentile(heights, 0.5))
    if floor > -MIN_DROP:
        return scan
    return replace(scan, camera_from_table=scan.camera_from_table @ make_pose(np.eye(3), (0, 0, floor)))


def any_lies_flat(scan: Scan, labels: Array) -> bool:
    """Whether some object is largely in the support plane or under it."""
    owners, heights = labels[::2, ::2], scan.points[::2, ::2, 2]
    _, index, sizes = np.unique(owners[owners != 0], return_inverse=True, return_counts=True)
    return bool((np.bincount(index, heights[owners != 0] < ON_PLANE) > LID_SHARE * sizes).any())
