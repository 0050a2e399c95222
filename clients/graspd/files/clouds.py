"""Point clouds, as they are or turned back into the depth images that they came from."""

from pathlib import Path
from typing import Any

import numpy as np
from pypcd4 import MetaData, PointCloud

from graspd.errors import InvalidInput
from graspd.files.images import read_array
from graspd.files.optics import Lens, depth_of, scaled
from graspd.files.reading import check_length, reading
from graspd.geometry import Array
from graspd.values.frame import MAX_PIXELS, MIN_SIDE, Intrinsics, check_size

MAX_MEBIBYTES = 1024
MIN_POINTS, MAX_PIXEL_ERROR = 100, 4.0
IN_VIEW, SOLID = 0.9, 0.75  # Shares: of points inside the image, and of filled pixels whose neighbours are filled.
_PROJECT = "an unorganised cloud is projected into the camera that measured it"


def read_points(path: Path) -> Array:
    """N×3 from a PCD, npy or npz file, as they are stored."""
    return _read_pcd(path, "points")[0] if path.suffix.lower() == ".pcd" else np.array(read_array(path, "points"))


def _read_pcd(path: Path, what: str) -> tuple[Array, Array, Any]:
    """The points, every field, and the header."""
    with reading(path, what, TypeError, IndexError), path.open("rb") as file:
        check_length(path, MAX_MEBIBYTES)
        head, _, rest = file.read(4096).decode("latin-1").partition("\nDATA")
        header = MetaData.parse_header(head.splitlines())
        if header.points > MAX_PIXELS or header.build_dtype().itemsize > 128:
            raise ValueError(f"it is over the limit of {MAX_PIXELS:,} points of 128 bytes")
        file.seek(0)
        if rest.split()[:1] == ["ascii"] and header.points:
            # PCL takes any white space between and after values; pypcd4 takes exactly one space.
            fields = np.loadtxt(file, header.build_dtype(), skiprows=head.count("\n") + 2, ndmin=1)
        else:
            fields = PointCloud.from_fileobj(file).pc_data.ravel()
        if not len(fields) == header.points == header.width * header.height:
            raise ValueError(f"it holds {len(fields)} points, not {header.width}×{header.height}")
        return np.column_stack([fields[axis] for axis in "xyz"]).astype(np.float64), fields, header


def read_cloud(path: Path, lens: Lens | None, metres_per_unit: float) -> tuple[Array, Intrinsics, Array | None]:
    """Depth in metres, its intrinsics, and colour where an organised cloud has it."""
    points, fields, header = _read_pcd(path, "depth")
    points *= metres_per_unit
    read = np.isfinite(points).all(1) & points.any(1)
    if np.count_nonzero(read) < MIN_POINTS:
        raise InvalidInput(f"depth: {path} has fewer than {MIN_POINTS} points")
    if np.median(points[read, 2]) <= 0:
        raise InvalidInput(
            f"depth: {path} is {'an organised' if header.height > 1 else 'an unorganised'} cloud that lies behind the "
            "camera, so it is not in the camera's optical frame (x right, y down, z forward)"
        )
    if header.height == 1:
        # Tools disagree on whether such points are the sensor's or the world's, and there is no grid to tell by.
        if any(header.viewpoint[:3]):
            raise InvalidInput(
                f"depth: {_PROJECT}, but the VIEWPOINT of {path} puts that away from the origin; "
                "save the points in its optical frame, with VIEWPOINT 0 0 0 1 0 0 0"
            )
        return *_project(points[read], lens, path), None
    size = header.height, header.width
    check_size(size, "depth")
    read &= points[:, 2] > 0
    intrinsics, error = _fit_pinhole(points[read], np.divmod(np.flatnonzero(read), header.width), path)
    packed = next((fields[name] for name in ("rgb", "rgba") if name in (fields.dtype.names or ())), None)
    # Where points had a lens's distortion taken out, they have moved off their colours' pixels.
    usable = packed is not None and packed.itemsize == 4 and packed.any() and error < 0.5
    color = np.ascontiguousarray(packed).view(np.uint8).reshape(*size, 4)[..., 2::-1] if usable else None
    return depth_of(points[read], intrinsics, size), intrinsics, color


def _fit_pinhole(points: Array, pixels: tuple[Array, Array], path: Path) -> tuple[Intrinsics, float]:
    slopes, (rows, columns) = points[:, :2] / points[:, 2:], pixels
    (fx, cx), (fy, cy) = (
        np.linalg.lstsq(np.vander(slope, 2), place, rcond=None)[0].round(3)
        for slope, place in zip(slopes.T, (columns, rows), strict=True)
    )
    error = float(np.median(np.hypot(slopes[:, 0] * fx + cx - columns, slopes[:, 1] * fy + cy - rows)))
    if min(fx, fy) <= 0 or error > MAX_PIXEL_ERROR:
        raise InvalidInput(
            f"depth: the points of {path} fit no pinhole camera, so they are not in its optical frame "
            "(x right, y down, z forward)"
        )
    return Intrinsics(fx, fy, cx, cy), error


def _project(points: Array, lens: Lens | None, path: Path) -> tuple[Array, Intrinsics]:
    """At the finest resolution at which its surfaces have no gaps."""
    if lens is None:
        raise InvalidInput(f"camera: {_PROJECT}; give that camera's file")
    full = lens.intrinsics
    height, width = lens.size or (round(2 * full.cy), round(2 * full.cx))
    check_size((height, width), "camera")
    pixels = full.project(points)
    if (inside := ((pixels > -1) & (pixels < (width, height))).all(1).mean()) < IN_VIEW:
        raise InvalidInput(
            f"depth: {_PROJECT}, but only {inside:.0%} of {path} is in its view; is it in another frame?"
        )
    for stride in range(1, min(8, min(height, width) // MIN_SIDE) + 1):
        intrinsics = scaled(full, 1 / stride, 1 / stride)
        depth = depth_of(points, intrinsics, (height // stride, width // stride))
        filled = depth > 0
        if np.count_nonzero(filled[1:, 1:] & filled[:-1, 1:] & filled[1:, :-1]) > SOLID * np.count_nonzero(filled):
            return depth, intrinsics
    raise InvalidInput(f"depth: {_PROJECT}, but {path} is too sparse to make a depth image")
