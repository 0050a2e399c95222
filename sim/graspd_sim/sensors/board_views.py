"""Simulated views of a calibration board, with the poses that a slightly imperfect arm reports."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from graspd.arms.handeye.board import Board
from graspd.arms.handeye.solving import Mount
from graspd.files.optics import matrix_of, scaled
from graspd.geometry import Array, invert, look_at, make_pose, transform
from graspd.values.frame import Frame
from graspd_sim.sensors.pinhole import INTRINSICS, SIZE

TRUE_POSES: dict[Mount, Array] = {
    "fixed": look_at((0.9, 0.3, 0.6), (0.45, 0, 0.1)),
    "wrist": make_pose(Rotation.from_rotvec((0.1, -0.05, 0.8)).as_matrix(), (0.05, -0.04, 0.06)),
}
ARM_ERROR = (0.0002, np.radians(0.02))  # Metres and radians on each axis, as standard deviations.
PIXELS_PER_SQUARE, SUPERSAMPLING, GREY_NOISE = 96, 3, 3


def board_views(board: Board, mount: Mount, count: int, rng: Generator) -> Iterator[tuple[Frame, Array]]:
    """Each frame, with the board and a table at z = 0 in its depth, and `world_from_flange`."""
    size = np.array([board.columns, board.rows, 0]) * board.square
    holder_from_board = make_pose(np.diag([1, -1, -1]), (0.4, 0.1, 0) if mount == "wrist" else (-0.1, 0.08, 0.15))
    for _ in range(count):
        turn = Rotation.from_rotvec(rng.uniform(-1, 1, 3) * (0.5, 0.5, 0.9))
        middle = rng.uniform((-0.3, -0.2, 1.6), (0.3, 0.2, 2.4)) * size[0]
        camera_from_board = make_pose(turn.as_matrix(), middle - turn.apply(size / 2))
        link = holder_from_board @ invert(TRUE_POSES[mount] @ camera_from_board)
        error = make_pose(
            Rotation.from_rotvec(rng.normal(0, ARM_ERROR[1], 3)).as_matrix(), rng.normal(0, ARM_ERROR[0], 3)
        )
        world_from_camera = link @ TRUE_POSES[mount] if mount == "wrist" else TRUE_POSES[mount]
        depth = _depth(world_from_camera, invert(camera_from_board), size)
        frame = Frame(depth, INTRINSICS, _photograph(board, camera_from_board, rng))
        yield frame, (link if mount == "wrist" else invert(link)) @ error


def _depth(world_from_camera: Array, board_from_camera: Array, size: Array) -> Array:
    """In whole millimetres."""
    table, board = _depth_of_plane(world_from_camera), _depth_of_plane(board_from_camera)
    places = transform(board_from_camera, INTRINSICS.back_project(board))[..., :2]
    return np.where(((places > 0) & (places < size[:2])).all(2), board, table).round(3)


def _depth_of_plane(plane_from_camera: Array) -> Array:
    """Of its z = 0."""
    rises = INTRINSICS.back_project(np.ones(SIZE)) @ plane_from_camera[2, :3]
    depth: Array = (-plane_from_camera[2, 3] / np.where(rises == 0, np.inf, rises)).clip(0, 10)
    return depth


def _photograph(board: Board, camera_from_board: Array, rng: Generator) -> Array:
    step = board.square / PIXELS_PER_SQUARE
    board_from_print = np.array([[step, 0, step / 2], [0, step, step / 2], [0, 0, 1]])
    fine = matrix_of(scaled(INTRINSICS, SUPERSAMPLING, SUPERSAMPLING))
    warp, (height, width) = fine @ camera_from_board[:3, [0, 1, 3]] @ board_from_print, SIZE
    large = (width * SUPERSAMPLING, height * SUPERSAMPLING)
    image = cv2.warpPerspective(board.draw(PIXELS_PER_SQUARE), warp, large, borderValue=(255,))
    grey = cv2.GaussianBlur(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA), (0, 0), 0.6)
    noisy: Array = 30 + 0.7 * grey[..., None] + rng.normal(0, GREY_NOISE, (*SIZE, 3))
    return noisy.astype(np.uint8)
