"""A frame from its depth, camera and colour files."""

from pathlib import Path

import numpy as np

from graspd.errors import InvalidInput
from graspd.files.calibration import Calibration, read_calibration
from graspd.files.images import read_array, read_color, read_depth
from graspd.files.optics import Lens, fit_color
from graspd.geometry import Array, as_number
from graspd.values.depth_buffers import depth_from_buffer
from graspd.values.frame import MIN_NEAREST, Frame, Intrinsics

CLOUD_SUFFIXES = (".pcd", ".ply")
# With no scale given, a frame whose nearest hundredth is past this is likelier near, and in finer units.
DOUBTFUL_DISTANCE, NEAREST_SHARE = 2.0, 0.01
_USUAL_UNITS = ((0.0001, "0.1 mm, as from a D405"), (0.000125, "0.125 mm, an SR300"), (0.00025, "0.25 mm, an L515"))


def read_frame(
    depth: Path | str,
    camera: Path | str | None = None,
    color: Path | str | None = None,
    depth_scale: float | None = None,
    rectified: bool = False,
    *,
    ray_depth: bool = False,
    depth_buffer: tuple[float, float] | None = None,
    cloud_in_world: bool = False,
) -> Frame:
    """Integer depth is millimetres and float depth is metres, unless `depth_scale` or the camera file gives the metres
    in a unit. Lens distortion is taken out, unless the images are `rectified` already. An organised cloud needs no
    `camera`.

    Args:
        ray_depth: The image holds distances along each pixel's ray.
        depth_buffer: The image is OpenGL's 0–1 depth buffer, and these are its near and far planes.
        cloud_in_world: The points are in the world's frame, and the camera file gives the camera's pose there.
    """
    depth = Path(depth)
    calibration = Calibration() if camera is None else read_calibration(camera, rectified, depth.stem)
    if depth_scale is not None and as_number(depth_scale, "depth_scale") <= 0:
        raise InvalidInput(f"depth_scale: expected positive metres for each unit, got {depth_scale}")
    values = None if depth.suffix.lower() in CLOUD_SUFFIXES else read_depth(depth)
    lens, stated = calibration.lens, depth_scale
    if values is None or values.shape[-1] == 3:
        if ray_depth or depth_buffer:
            raise InvalidInput(f"{'ray_depth' if ray_depth else 'depth_buffer'}: {depth} is a cloud, not a depth image")
        if values is not None and values.dtype.kind != "f":  # A cloud of floats is no longer in the sensor's unit.
            stated = stated or calibration.metres_per_unit
        metres, intrinsics, rgb = _from_cloud(depth, values, calibration, stated, cloud_in_world)
    else:
        if cloud_in_world:
            raise InvalidInput(f"cloud_in_world: {depth} is a depth image, not a cloud")
        if lens is None:
            raise InvalidInput(f"camera: {depth} needs a camera file that gives fx, fy, cx and cy, or a camera matrix")
        if depth_buffer:
            values, stated = depth_from_buffer(_as_fractions(values), *depth_buffer), depth_scale or 1
        stated = stated or calibration.metres_per_unit
        (metres, intrinsics), rgb = _from_image(depth, values, lens, stated, ray_depth), None
    if color is not None:
        rgb = fit_color(read_color(Path(color)), metres.shape)
        rgb = lens.rectify(rgb, blend=True) if lens else rgb
    return Frame(
        metres,
        intrinsics,
        rgb,
        calibration.world_from_camera,
        table_height=calibration.table_height,
        unit_assumed=not stated and values is not None and values.dtype.kind != "f",
        unused_pose=_unused_pose(calibration, camera),
    )


def read_labels(path: Path | str, camera: Path | str | None = None, rectified: bool = False) -> Array:
    """An image of whole numbers: 0 for background, and another for each object. `camera` rectifies it as it does the
    frame."""
    labels = np.array(read_array(Path(path), "labels"))
    lens = None if camera is None else read_calibration(camera, rectified, Path(path).stem).lens
    return lens.rectify(labels) if lens and labels.ndim == 2 else labels


def _from_image(
    path: Path, values: Array, lens: Lens, scale: float | None, along_rays: bool
) -> tuple[Array, Intrinsics]:
    intrinsics = lens.intrinsics_for(values.shape)
    if not scale and _is_stretched(values):
        raise InvalidInput(
            f"depth: {path} runs from about 0 to exactly 1, so it is normalised, not metres; save it in metres, give "
            "a renderer's clipping planes as --depth-buffer NEAR FAR, or confirm metres with --depth-scale 1"
        )
    metres = lens.rectify(values.astype(np.float64) * float(scale or usual_scale(values, path)))
    return intrinsics.depth_from_ranges(metres) if along_rays else metres, intrinsics


def _from_cloud(
    path: Path, values: Array | None, calibration: Calibration, scale: float | None, in_world: bool
) -> tuple[Array, Intrinsics, Array | None]:
    from graspd.files.clouds import cloud_of, depth_of_cloud, read_cloud

    if in_world and calibration.world_from_camera is None:
        cause = calibration.unused_pose or "give world_from_camera in the camera file"
        raise InvalidInput(f"cloud_in_world: it takes the camera's pose in that world; {cause}")
    cloud = read_cloud(path, "depth") if values is None else cloud_of(values)
    usual = 1 if values is None or values.dtype.kind == "f" else 0.001
    pose = calibration.world_from_camera if in_world else None
    return depth_of_cloud(cloud, path, calibration.lens, scale or usual, pose)


def _unused_pose(calibration: Calibration, path: Path | str | None) -> str:
    if calibration.flange_from_camera is None:
        return calibration.unused_pose
    return (
        f"{path} puts the camera on the flange, and nothing says where the flange was; give world_from_camera, "
        "which is world_from_flange @ flange_from_camera"
    )


def _as_fractions(values: Array) -> Array:
    """A buffer in an integer image fills its type's range."""
    return values if values.dtype.kind == "f" else values / np.iinfo(values.dtype).max


def _is_stretched(values: Array) -> bool:
    """To fill 0 to 1, as for display. True depth that is cut off at 1 m has no readings at the lens."""
    return bool(values.dtype.kind == "f" and values.max() == 1 and ((values > 0) & (values < MIN_NEAREST / 2)).any())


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
