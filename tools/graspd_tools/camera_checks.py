"""What is wrong with a camera's frames, beyond what `Frame` itself refuses."""

import time
from collections.abc import Sequence
from dataclasses import astuple
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import ArrayLike

from graspd.errors import InvalidInput
from graspd.geometry import Array, transform
from graspd.live.freshness import SAME_CLOCK
from graspd.values.frame import Frame
from graspd_models.scene.bowing import check_not_bowed
from graspd_models.scene.plane_fitting import LEVEL
from graspd_models.scene.reduction import reduce_frame
from graspd_models.scene.scan import Scan
from graspd_tools.findings import Finding
from graspd_tools.pose_checks import check_known_point, describe_camera

NEAREST, MIN_READINGS = 0.1, 0.15  # Metres, under which no depth camera but a close-range one reads; a share.
MAX_TILT, MAX_SCALE_ERROR, MAX_DELAY = np.radians(2), 0.02, 0.5
MAX_ASPECT = 0.05
MIN_RAISED = 0.015  # Metres above the table: clear of its noise.
EDGE_WIDTH, EDGE_STEP, MIN_EDGE_PIXELS = 320, 0.02, 150
REACH, MAX_SHIFT, CLEARLY_BETTER = 24, 3.5, 1.2  # The first two in pixels of an image EDGE_WIDTH wide.
ZOOMS = (1, 0.65, 0.72, 0.8, 0.9, 1.1, 1.25, 1.4, 1.55)  # Colour and depth lenses differ by as much.


def check_frame(frame: Frame, table_height: float | None = None, known_point: ArrayLike | None = None) -> list[Finding]:
    """`known_point` is the top of a small object on the table, in the world."""
    reduced = reduce_frame(frame)
    findings = [_units(frame, reduced), _intrinsics(frame), _color(frame)]
    if frame.world_from_camera is None:
        reason = "there is no world_from_camera, so grasps will be in the camera's frame"
        findings.append(Finding.unchecked("table", reason))
        if frame.unused_pose:
            findings.append(Finding("pose", f"it was not used: {frame.unused_pose}", True))
        if known_point is not None:
            findings.append(Finding("point", "it is in the world, and this frame has no world_from_camera", True))
        return findings
    scan, table_height = _scan_on_table(reduced), frame.table_height if table_height is None else table_height
    findings += [_table(scan, frame.world_from_camera, table_height), describe_camera(frame)]
    if known_point is None:
        reason = "an inverted pose or a flipped image can pass all of the above; give --known-point"
        return [*findings, Finding.unchecked("point", reason)]
    return [*findings, check_known_point(frame, _raised(scan), known_point)]


def check_timestamps(frames: Sequence[Frame], arrivals: Sequence[float] | None) -> Finding:
    """`arrivals` are by `time.time`, for a live camera."""
    stamps = np.array([frame.timestamp for frame in frames if frame.timestamp is not None])
    repeats = sum(np.array_equal(a.depth, b.depth) for a, b in pairwise(frames))
    if arrivals and repeats > len(frames) // 2:
        return Finding("timestamps", f"{repeats} of {len(frames)} frames repeat the one before: stale", True)
    if len(stamps) < max(len(frames), 2):
        return Finding.unchecked("timestamps", "it takes several frames that have them")
    if stuck := np.count_nonzero(np.diff(stamps) <= 0):
        return Finding("timestamps", f"{stuck} of {len(stamps)} are no later than the one before: stale", True)
    text = f"{(len(stamps) - 1) / (stamps[-1] - stamps[0]):.1f} frames a second"
    if arrivals and abs(time.time() - stamps[-1]) < SAME_CLOCK:
        delay = float(np.median(np.subtract(arrivals, stamps)))
        if abs(delay) > MAX_DELAY:
            return Finding("timestamps", f"frames arrive {delay:.1f} s after them: stale, or the clocks differ", True)
        text += f", arriving after {1000 * delay:.0f} ms"
    return Finding("timestamps", text)


def _units(frame: Frame, scan: Scan) -> Finding:
    readings = frame.depth[frame.depth > 0]
    near, middle = np.quantile(readings, (0.01, 0.5))
    text = f"the nearest surfaces are {near:.2f} m away and the median {middle:.2f} m"
    if middle < NEAREST:
        return Finding("units", f"{text}, nearer than cameras read; the depth scale is too small", True)
    if (share := len(readings) / frame.depth.size) < MIN_READINGS:
        return Finding("units", f"only {share:.0%} of pixels have a reading; is the scene too near or too far?", True)
    try:
        check_not_bowed(scan)
    except InvalidInput as error:
        return Finding("units", str(error), True)
    return Finding("units", text)


def _intrinsics(frame: Frame) -> Finding:
    (height, width), (fx, fy, cx, cy) = frame.depth.shape, astuple(frame.intrinsics)[:4]
    if abs(fx / fy - 1) > MAX_ASPECT:
        return Finding("intrinsics", f"fx {fx:g} and fy {fy:g} differ; were they scaled to a cropped resolution?", True)
    if not frame.intrinsics.is_centred(height, width):
        text = f"they are right if this is a crop, and otherwise suit about {2 * cx:.0f}×{2 * cy:.0f}"
        return Finding.unchecked("intrinsics", text)
    return Finding("intrinsics", f"{width}×{height}, {np.degrees(2 * np.arctan(width / 2 / fx)):.0f}° across")


def _color(frame: Frame) -> Finding:
    """Whether the depth's steps land on the colour's edges far better somewhere else than where they are."""
    if frame.color is None:
        return Finding.unchecked("color", "there is none")
    shrink = frame.depth.shape[1] / EDGE_WIDTH
    size = EDGE_WIDTH, max(round(frame.depth.shape[0] / shrink), 1)
    steps = _depth_steps(cv2.resize(frame.depth, size, interpolation=cv2.INTER_NEAREST_EXACT))
    edges = _color_edges(cv2.resize(frame.color, size, interpolation=cv2.INTER_AREA))
    if np.count_nonzero(steps.any(2)) < MIN_EDGE_PIXELS:
        return Finding.unchecked("color", "put a few objects in view")
    fits = np.array([_fits(steps, edges, zoom) for zoom in ZOOMS])
    offsets = np.arange(-REACH, REACH + 1)
    in_place = fits[0][np.hypot(*np.meshgrid(offsets, offsets)) <= MAX_SHIFT].max()
    if fits.max() <= CLEARLY_BETTER * in_place:
        return Finding("color", "its edges lie on the depth's")
    zoom, down, across = np.unravel_index(fits.argmax(), fits.shape)
    if max(abs(offsets[down]), abs(offsets[across])) >= REACH - 1:  # No peak, but a slope that goes on rising.
        return Finding.unchecked("color", "its edges match the depth's nowhere; put plain, opaque objects in view")
    text = f"misaligned: its edges are {shrink * offsets[across]:.0f} pixels right of the depth's and "
    text += f"{shrink * offsets[down]:.0f} below" + (f", and {ZOOMS[zoom]:g} times as large" if zoom else "")
    return Finding("color", f"{text}; align the two, or leave the colour out", True)


def _depth_steps(depth: Array) -> Array:
    """Each step's direction, as a doubled angle. A sensor's shadows belong to the far side."""
    filled = np.where(depth > 0, depth, cv2.dilate(depth, np.ones((9, 9), np.uint8)))
    slope = _doubled(np.log(np.maximum(filled, 1e-3))[..., None])
    strength = np.linalg.norm(slope, axis=2, keepdims=True)
    known = cv2.erode(filled, np.ones((5, 5), np.uint8))[..., None] > 0
    steps: Array = slope / np.maximum(strength, 1e-9) * (known & (strength > (4 * EDGE_STEP) ** 2))
    return steps


def _color_edges(color: Array) -> Array:
    slope = _doubled(color.astype(np.float32))
    edges: Array = cv2.GaussianBlur(slope / (np.linalg.norm(slope, axis=2, keepdims=True) + 100**2), (0, 0), 1)
    return edges


def _doubled(image: Array) -> Array:
    across, down = (cv2.Sobel(image, cv2.CV_32F, *order).reshape(image.shape) for order in ((1, 0), (0, 1)))
    return np.stack([(across * across - down * down).sum(2), (2 * across * down).sum(2)], 2)


def _fits(steps: Array, edges: Array, zoom: float) -> Array:
    """For each shift, how well the steps agree with the edges once those are shrunk by `zoom`."""
    height, width = steps.shape[:2]
    shrinking = cv2.getRotationMatrix2D((width / 2, height / 2), 0, 1 / zoom) + np.array([[0, 0, REACH]] * 2)
    return cv2.matchTemplate(
        cv2.warpAffine(edges, shrinking, (width + 2 * REACH, height + 2 * REACH)), steps, cv2.TM_CCORR
    )


def _scan_on_table(level: Scan) -> Scan:
    # Told which way is up, the search finds some level plane even where the table is not.
    scan = Scan.on_support(level.depth, None, level.intrinsics, None)
    return level if _on_support(level).sum() > 0.3 * _on_support(scan).sum() else scan


def _raised(scan: Scan) -> Array:
    """What stands on the table, as N×3 points in the optical frame."""
    above = (scan.points[..., 2] > MIN_RAISED) & (scan.depth > 0)
    return transform(scan.camera_from_table, scan.points[above])


def _table(scan: Scan, world_from_camera: Array, height: float | None) -> Finding:
    world_from_table = world_from_camera @ scan.camera_from_table
    tilt = float(np.arccos(world_from_table[2, 2].clip(-1, 1)))
    if world_from_table[2, 2] < -LEVEL:
        return Finding("table", "it faces down in the world frame, whose z must be up; is the pose inverted?", True)
    if tilt > MAX_TILT:
        return Finding(
            "table", f"not level: it is tilted {np.degrees(tilt):.1f}° in the world frame; recalibrate", True
        )
    seen = float(transform(world_from_table, scan.points[_on_support(scan)].mean(0))[2])
    text, eye = f"level within {np.degrees(tilt):.1f}°, at z = {seen:.3f}", world_from_camera[2, 3]
    if height is not None and abs((scale := (eye - height) / (eye - seen)) - 1) > MAX_SCALE_ERROR:
        return Finding("table", f"{text}, not {height:g}; the pose is wrong, or the units, by {scale:.3g} times", True)
    return Finding("table", text)


def _on_support(scan: Scan) -> Array:
    near: Array = (np.abs(scan.points[..., 2]) < 0.01) & (scan.depth > 0)
    return near
