"""A camera's pose against one point whose place is known.

Seen from above, a table is level under an inverted pose or a flipped image too. Only the things on it move.
"""

import numpy as np
from numpy.typing import ArrayLike

from graspd.geometry import Array, as_numbers, invert, make_pose, transform
from graspd.values.frame import Frame
from graspd_tools.findings import Finding

MAX_MISS = 0.01  # Metres: a calibration's error, a depth camera's and a touch by hand's, together.
_OPENGL_FROM_OPTICAL = np.diag([1.0, -1, -1])
_BODY_FROM_OPTICAL = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])


def describe_camera(frame: Frame) -> Finding:
    """For a person to compare with the room."""
    pose = frame.result_from_camera
    target = transform(pose, np.array([0, 0, np.median(frame.depth[frame.depth > 0])]))
    return Finding("camera", f"taken to be at {_text(pose[:3, 3])}, looking towards {_text(target)}", checked=False)


def check_known_point(frame: Frame, raised: Array, known_point: ArrayLike) -> Finding:
    """Whether something stands at `known_point`, in the world. `raised` is N×3, in the optical frame: all that is seen
    to stand on the table."""
    point, pose = as_numbers(known_point, "known_point", (3,)), frame.result_from_camera
    if not len(raised):
        return Finding("point", "nothing stands on the table; put a small object there, and give its top", True)
    nearest, miss = _nearest(transform(pose, raised), point)
    slips = _slips(frame, raised)
    causes = " or ".join(cause for cause, points in slips.items() if _nearest(points, point)[1] <= MAX_MISS)
    if miss > MAX_MISS:
        text = f"nothing stands at {_text(point)}; the nearest thing is {1000 * miss:.0f} mm away, at {_text(nearest)}"
        advice = f"It would fit if {causes}" if causes else "Give the top of an object in view, or recalibrate"
        return Finding("point", f"{text}. {advice}", True)
    if causes:
        advice = "leave one small object on the table, towards a corner of the picture"
        return Finding.unchecked("point", f"it fits, but would too if {causes}; {advice}")
    return Finding("point", f"an object is seen {1000 * miss:.0f} mm from {_text(point)}")


def _slips(frame: Frame, points: Array) -> dict[str, Array]:
    """For each common slip, where in the world the points would truly be."""
    pose = frame.result_from_camera
    rotation, place = pose[:3, :3], pose[:3, 3]
    poses = {
        "the pose were inverted (camera_from_world)": invert(pose),
        "the pose's rotation were transposed": make_pose(rotation.T, place),
        "the pose had OpenGL's axes (y up, z back)": make_pose(rotation @ _OPENGL_FROM_OPTICAL, place),
        "the pose were of camera_link (x forward, z up)": make_pose(rotation @ _BODY_FROM_OPTICAL, place),
    }
    flips = {
        "the image's rows were flipped": (False, True),
        "the image were mirrored left to right": (True, False),
        "the image or the camera were turned by 180°": (True, True),
    }
    slips = {cause: transform(other, points) for cause, other in poses.items()}
    slips |= {cause: transform(pose, _flipped(frame, points, axes)) for cause, axes in flips.items()}
    # A camera that looks straight down has a rotation that is its own transpose, and then that slip does no harm.
    harmless = [cause for cause, other in poses.items() if np.allclose(other, pose, rtol=0, atol=MAX_MISS)]
    return {cause: moved for cause, moved in slips.items() if cause not in harmless}


def _flipped(frame: Frame, points: Array, axes: tuple[bool, bool]) -> Array:
    """The points that the same depths would give with the columns, the rows or both in reverse order."""
    lens, (height, width) = frame.intrinsics, frame.depth.shape
    pixels = lens.project(points)
    pixels = np.where(axes, np.array([width - 1, height - 1]) - pixels, pixels)
    rays = (pixels - (lens.cx, lens.cy)) / (lens.fx, lens.fy)
    return np.column_stack([rays * points[:, 2:], points[:, 2]])


def _nearest(points: Array, point: Array) -> tuple[Array, float]:
    distances = np.linalg.norm(points - point, axis=1)
    return points[distances.argmin()], float(distances.min())


def _text(point: Array) -> str:
    return f"({', '.join(f'{value:z.3f}' for value in point)})"
