"""Point clouds, as they are or turned back into the depth images that they came from."""

from pathlib import Path

import numpy as np

from graspd.errors import InvalidInput
from graspd.files.images import read_array
from graspd.files.optics import Lens, Size, depth_of, scaled, vouched_for
from graspd.files.pcd import read_pcd
from graspd.files.ply import read_ply
from graspd.files.points import Cloud
from graspd.geometry import Array, invert, transform
from graspd.values.frame import MAX_NEAREST, MIN_SIDE, Intrinsics, check_size

MIN_POINTS, MAX_PIXEL_ERROR = 100, 4.0
IN_VIEW, SOLID = 0.9, 0.75  # Shares: of points inside the image, and of filled pixels whose neighbours are filled.
BATCH = 1 << 20  # Points that are worked on at once. Of a larger cloud, an even sample of as many is judged.
_READERS = {".pcd": read_pcd, ".ply": read_ply}
_PROJECT = "an unorganised cloud is projected into the camera that measured it"
_OPTICAL = (
    "the camera's optical frame (x right, y down, z forward); for a cloud in the world's frame, give the camera's "
    "pose in its file, and --cloud-in-world (cloud_in_world=True)"
)


def read_points(path: Path) -> Array:
    """N×3 from a PCD, PLY, npy or npz file, as they are stored."""
    if path.suffix.lower() in _READERS:
        return read_cloud(path, "points").points.astype(np.float64)
    points = np.array(read_array(path, "points"))
    return points.reshape(-1, 3) if points.ndim == 3 and points.shape[2] == 3 else points


def read_cloud(path: Path, what: str) -> Cloud:
    return _READERS[path.suffix.lower()](path, what)


def cloud_of(values: Array) -> Cloud:
    """From an N×3 or H×W×3 array."""
    return Cloud(values.reshape(-1, 3), (values.shape[0], values.shape[1]) if values.ndim == 3 else None)


def depth_of_cloud(
    cloud: Cloud, path: Path, lens: Lens | None, metres_per_unit: float, world_from_camera: Array | None
) -> tuple[Array, Intrinsics, Array | None]:
    """Depth in metres, its intrinsics, and colour where the cloud has it. A pose says that it is in the world."""
    seen = _Seen(cloud, metres_per_unit, world_from_camera)
    if len(seen.sample) < MIN_POINTS:
        raise InvalidInput(f"depth: {path} has fewer than {MIN_POINTS} points")
    if np.median(seen.sample[:, 2]) <= 0:
        kind = "an organised" if cloud.size else "an unorganised"
        raise InvalidInput(f"depth: {path} is {kind} cloud that lies behind the camera, so {seen.doubt}")
    if (nearest := seen.sample[seen.sample[:, 2] > 0, 2].min()) > MAX_NEAREST:
        raise InvalidInput(
            f"depth: the nearest point of {path} is {nearest:.4g} m away, past the {MAX_NEAREST} m limit; give the "
            "metres in its unit with --depth-scale: 0.001 for millimetres"
        )
    if cloud.size is None:
        # Tools disagree on whether such points are the sensor's or the world's, and there is no grid to tell by.
        if not cloud.seen_from_origin and world_from_camera is None:
            raise InvalidInput(
                f"depth: {_PROJECT}, but the VIEWPOINT of {path} puts that away from the origin; with VIEWPOINT "
                f"0 0 0 1 0 0 0, the points must be in {_OPTICAL}"
            )
        return *_project(seen, lens, path), None
    check_size(cloud.size, "depth")
    intrinsics, error = _fit_pinhole(seen, cloud.size, path)
    # Where points had a lens's distortion taken out, they have moved off their colours' pixels.
    return seen.depth(intrinsics, cloud.size), intrinsics, cloud.color if error < 0.5 else None


class _Seen:
    """A cloud's readings, in metres in the optical frame. Only a batch is converted at a time, to bound memory."""

    def __init__(self, cloud: Cloud, metres_per_unit: float, world_from_camera: Array | None) -> None:
        self._points, self._unit, self._pose = cloud.points, metres_per_unit, world_from_camera
        self._read = np.flatnonzero(np.isfinite(cloud.points).all(1) & cloud.points.any(1))
        self.sampled = self._read[:: len(self._read) // BATCH + 1]
        self.sample = self._converted(self.sampled)
        in_world = "it is not in the world that the camera's pose is in, or not in metres"
        self.doubt = f"it is not in {_OPTICAL}" if world_from_camera is None else in_world

    def depth(self, intrinsics: Intrinsics, size: Size) -> Array:
        nearest = np.zeros(size)
        for start in range(0, len(self._read), BATCH):
            depth = depth_of(self._converted(self._read[start : start + BATCH]), intrinsics, size)
            np.copyto(nearest, depth, where=(depth > 0) & ((depth < nearest) | (nearest == 0)))
        return nearest

    def _converted(self, indices: Array) -> Array:
        points: Array = self._points[indices].astype(np.float64) * self._unit
        return points if self._pose is None else transform(invert(self._pose), points)


def _fit_pinhole(seen: _Seen, size: Size, path: Path) -> tuple[Intrinsics, float]:
    in_front = seen.sample[:, 2] > 0
    points, (rows, columns) = seen.sample[in_front], np.divmod(seen.sampled[in_front], size[1])
    slopes = points[:, :2] / points[:, 2:]
    (fx, cx), (fy, cy) = (
        np.linalg.lstsq(np.vander(slope, 2), place, rcond=None)[0].round(3)
        for slope, place in zip(slopes.T, (columns, rows), strict=True)
    )
    error = float(np.median(np.hypot(slopes[:, 0] * fx + cx - columns, slopes[:, 1] * fy + cy - rows)))
    if min(fx, fy) <= 0 or error > MAX_PIXEL_ERROR:
        raise InvalidInput(f"depth: the points of {path} fit no pinhole camera, so {seen.doubt}")
    return vouched_for(Intrinsics(fx, fy, cx, cy), size), error


def _project(seen: _Seen, lens: Lens | None, path: Path) -> tuple[Array, Intrinsics]:
    """At the finest resolution at which its surfaces have no gaps."""
    if lens is None:
        raise InvalidInput(f"camera: {_PROJECT}; give that camera's file")
    full = lens.intrinsics
    height, width = lens.size or (round(2 * full.cy), round(2 * full.cx))
    check_size((height, width), "camera")
    pixels = full.project(seen.sample)
    if (inside := ((pixels > -1) & (pixels < (width, height))).all(1).mean()) < IN_VIEW:
        raise InvalidInput(
            f"depth: {_PROJECT}, but only {inside:.0%} of {path} is in its view, so it is another camera's or "
            f"{seen.doubt}"
        )
    for stride in range(1, min(8, min(height, width) // MIN_SIDE) + 1):
        intrinsics = scaled(full, 1 / stride, 1 / stride)
        depth = seen.depth(intrinsics, (height // stride, width // stride))
        filled = depth > 0
        if np.count_nonzero(filled[1:, 1:] & filled[:-1, 1:] & filled[1:, :-1]) > SOLID * np.count_nonzero(filled):
            return depth, vouched_for(intrinsics, depth.shape)
    raise InvalidInput(f"depth: {_PROJECT}, but {path} is too sparse to make a depth image")
