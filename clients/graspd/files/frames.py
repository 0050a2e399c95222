"""A frame from its depth, camera and colour files."""

from pathlib import Path

import numpy as np

from graspd.errors import InvalidInput
from graspd.files.calibration import Calibration, read_calibration
from graspd.files.images import read_array, read_color, read_depth
from graspd.files.optics import fit_color
from graspd.geometry import Array, as_number
from graspd.values.frame import Frame

# With no scale given, a frame whose nearest hundredth is past this is likelier near, and in finer units.
DOUBTFUL_DISTANCE, NEAREST_SHARE = 2.0, 0.01
_USUAL_UNITS = ((0.0001, "0.1 mm, as from a D405"), (0.000125, "0.125 mm, an SR300"), (0.00025, "0.25 mm, an L515"))


def read_frame(
    depth: Path | str,
    camera: Path | str | None = None,
    color: Path | str | None = None,
    depth_scale: float | None = None,
    rectified: bool = False,
) -> Frame:
    """Integer depth is millimetres and float depth is metres, unless `depth_scale` or the camera file gives the metres
    in a unit. Lens distortion is taken out, unless the images are `rectified` already. An organised cloud needs no
    `camera`."""
    depth, is_cloud = Path(depth), Path(depth).suffix.lower() == ".pcd"
    calibration = Calibration() if camera is None else read_calibration(camera, rectified, depth.stem)
    if depth_scale is not None and as_number(depth_scale, "depth_scale") <= 0:
        raise InvalidInput(f"depth_scale: expected positive metres for each unit, got {depth_scale}")
    lens, rgb = calibration.lens, None
    if is_cloud:
        from graspd.files.clouds import read_cloud

        metres, intrinsics, rgb = read_cloud(depth, lens, depth_scale or 1)
    elif lens is None:
        raise InvalidInput(f"camera: {depth} needs a camera file that gives fx, fy, cx and cy, or a camera matrix")
    else:
        values = read_depth(depth)
        intrinsics, scale = lens.intrinsics_for(values.shape), depth_scale or calibration.metres_per_unit
        metres = lens.rectify(values.astype(np.float64) * float(scale or usual_scale(values, depth)))
    if color is not None:
        rgb = fit_color(read_color(Path(color)), metres.shape)
        rgb = lens.rectify(rgb, blend=True) if lens else rgb
    return Frame(metres, intrinsics, rgb, calibration.world_from_camera)


def read_labels(path: Path | str, camera: Path | str | None = None, rectified: bool = False) -> Array:
    """An image of whole numbers: 0 for background, and another for each object. `camera` rectifies it as it does the
    frame."""
    labels = np.array(read_array(Path(path), "labels"))
    lens = None if camera is None else read_calibration(camera, rectified, Path(path).stem).lens
    return lens.rectify(labels) if lens and labels.ndim == 2 else labels


def usual_scale(values: Array, path: Path | str) -> float:
    """Millimetres for integers and metres for floats, unless that puts everything far away."""
    is_float, sample = values.dtype.kind == "f", values[::2, ::2].astype(np.float64)
    scale, readings = 1 if is_float else 0.001, sample[(sample > 0) & (sample < np.inf)]
    nearest = float(np.quantile(readings, NEAREST_SHARE)) if len(readings) else 0
    if nearest * scale <= DOUBTFUL_DISTANCE:
        return scale
    units = [(0.001, "millimetres")] * is_float + list(_USUAL_UNITS)
    hints = [f"{unit:g} ({name}) puts them at {nearest * unit:.2f} m" for unit, name in units if nearest * unit < 2]
    raise InvalidInput(
        f"depth: read as {'metres' if is_float else 'millimetres'}, the nearest surfaces in {path} are "
        f"{nearest * scale:.3g} m away. If it is in device units, give the metres in one with --depth-scale: "
        + "; ".join([*hints, f"{scale:g} confirms that they are that far"])
    )
