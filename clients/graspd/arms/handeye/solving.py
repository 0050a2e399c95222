"""The camera's pose that best explains where the board's corners were seen.

On the wrist the board stands still in the world; with a fixed camera it rides on the flange. Either way
`holder_from_board = holder_from_mount @ mount_from_camera @ camera_from_board` is the same in every view.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from graspd.arms.handeye.board import Corners
from graspd.errors import InvalidInput
from graspd.files.optics import matrix_of
from graspd.geometry import Array, exactly_rigid, invert, make_pose, transform
from graspd.values.frame import Intrinsics

Mount = Literal["fixed", "wrist"]
MIN_VIEWS = 6
MIN_TURN = np.radians(5)  # About a second axis, as a standard deviation. Turns about one leave the pose free along it.
MAX_RESIDUAL = 0.004  # Metres at the board, in any view.
MAX_SCALE_ERROR = 0.01


@dataclass(frozen=True, eq=False)
class HandEye:
    pose: Array
    """`world_from_camera` for a fixed camera, and `flange_from_camera` for one on the wrist."""
    pixels: dict[str, float]
    """Each view's root-mean-square distance between the corners seen and those predicted through the arm."""
    metres: dict[str, float]
    """The same, at the board."""
    board_scale: float
    """How much larger the arm's motion makes the board than its stated size."""


def solve(views: Mapping[str, tuple[Corners, Array]], intrinsics: Intrinsics, mount: Mount) -> HandEye:
    """From each named view's corners, in a rectified image, and `world_from_flange`. A doubtful answer is refused."""
    if len(views) < MIN_VIEWS:
        raise InvalidInput(f"views: the board was found in {len(views)}, and {MIN_VIEWS} are needed; check --board")
    turns = Rotation.from_matrix([pose[:3, :3] for _, pose in views.values()])
    if np.linalg.svd((turns.mean().inv() * turns).as_rotvec())[1][1] / np.sqrt(len(views)) < MIN_TURN:
        raise InvalidInput("views: the flange turns about one axis at most; tilt it by 15° or more about two")
    result = _fit(views, intrinsics, mount, rescaling=True)
    if (worst := _worst(result)) is None and abs(result.board_scale - 1) > MAX_SCALE_ERROR:
        raise InvalidInput(
            f"board: the arm's motion makes it {result.board_scale:.3f} times its stated size; measure a square, "
            "and check the intrinsics and that poses are in metres"
        )
    if worst is None:
        exact = _fit(views, intrinsics, mount, rescaling=False)
        if (worst := _worst(result := replace(exact, board_scale=result.board_scale))) is None:
            return result
    other: Mount = "wrist" if mount == "fixed" else "fixed"
    if _worst(_fit(views, intrinsics, other, rescaling=True)) is None:
        raise InvalidInput(f"mount: these views fit a {other} camera, not a {mount} one; or the poses are inverted")
    raise InvalidInput(
        f"views: no pose fits them all: {worst} is {1000 * result.metres[worst]:.1f} mm off, and the median view "
        f"{1000 * np.median(list(result.metres.values())):.1f} mm; was each pose taken with its image, at rest?"
    )


def _worst(result: HandEye) -> str | None:
    name = max(result.metres, key=result.metres.__getitem__)
    return None if result.metres[name] <= MAX_RESIDUAL else name


def _fit(views: Mapping[str, tuple[Corners, Array]], intrinsics: Intrinsics, mount: Mount, rescaling: bool) -> HandEye:
    seen = [corners for corners, _ in views.values()]
    links = np.array([pose if mount == "wrist" else invert(pose) for _, pose in views.values()])
    boards = np.array([camera_from_board(corners, intrinsics) for corners in seen])
    first = make_pose(*_first_guess(links, boards))
    holder_from_board = exactly_rigid((links @ first @ boards).mean(0))

    def errors_of(steps: Array) -> list[Array]:
        camera, board = first @ _motion(steps[:6]), holder_from_board @ _motion(steps[6:12])
        scale = np.exp(steps[12]) if rescaling else 1
        return [
            intrinsics.project(transform(invert(link @ camera) @ board, scale * corners.on_board)) - corners.pixels
            for link, corners in zip(links, seen, strict=True)
        ]

    # The loss is robust, so that one bad view stands out instead of spoiling the rest.
    steps = least_squares(
        lambda steps: np.concatenate(errors_of(steps)).ravel(), np.zeros(12 + rescaling), loss="soft_l1", max_nfev=150
    ).x
    pixels = np.array([np.sqrt(np.square(errors).sum(1).mean()) for errors in errors_of(steps)])
    return HandEye(
        first @ _motion(steps[:6]),
        dict(zip(views, pixels.tolist(), strict=True)),
        dict(zip(views, (pixels * boards[:, 2, 3] / intrinsics.fx).tolist(), strict=True)),
        float(np.exp(steps[12])) if rescaling else 1.0,
    )


def _first_guess(links: Array, boards: Array) -> tuple[Array, Array]:
    parts = (list(poses[:, :3, columns]) for poses in (links, boards) for columns in (slice(3), 3))
    rotation, position = cv2.calibrateHandEye(*parts, method=cv2.CALIB_HAND_EYE_PARK)  # type: ignore[call-overload]
    usable = np.isfinite(rotation).all() and np.linalg.det(rotation) > 0
    return (rotation, position.ravel()) if usable else (np.eye(3), np.zeros(3))


def camera_from_board(corners: Corners, intrinsics: Intrinsics) -> Array:
    _, turn, position = cv2.solvePnP(*corners, matrix_of(intrinsics), np.zeros(5), flags=cv2.SOLVEPNP_SQPNP)
    return _motion(np.append(position, turn))


def _motion(step: Array) -> Array:
    return make_pose(cv2.Rodrigues(step[3:])[0], step[:3])
