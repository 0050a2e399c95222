"""A grasp as the rows of numbers that a controller asks for."""

from collections.abc import Sequence

from scipy.spatial.transform import Rotation

from graspd import Cup, Grasp, InvalidInput
from graspd.exports import place_pose, tcp_pose
from graspd.geometry import Array
from graspd.values.effectors import Effector
from graspd_tools.station.parsing import numbers_in


def numbers_of(grasp: Grasp, question: str, rest: str, grippers: Sequence[Effector]) -> list[float]:
    """`rest` is what followed the question on its line, and `grippers` are the station's."""
    match question:
        case "pregrasp" | "retreat":
            return [*_row_of(tcp_pose(grasp, question)), grasp.opening]
        case "tool":
            return [1 + [each.name for each in grippers].index(grasp.gripper.name), isinstance(grasp.gripper, Cup)]
        case "place":
            return [*_row_of(place_pose(grasp, numbers_in(rest, "surface"))), grasp.opening]
        case "load" if grasp.load:
            return [*grasp.load.size, grasp.hang]
        case "path" | "joints" if grasp.joints is not None:
            rows, columns = grasp.joints.shape
            return [rows, grasp.closes_at, columns] if question == "path" else list(grasp.joints[_index(rest, rows)])
        case "path" | "joints" | "load":
            raise InvalidInput(f"{question}: the plan has none; a path needs a station that was started with --arm")
    return [*_row_of(tcp_pose(grasp)), grasp.opening]


def _row_of(pose: Array) -> list[float]:
    return [*pose[:3, 3], *Rotation.from_matrix(pose[:3, :3]).as_rotvec()]


def _index(text: str, rows: int) -> int:
    """A controller may write a whole number as 3.0."""
    numbers = numbers_in(text, "joints")
    if len(numbers) != 1 or numbers[0] not in range(rows):
        raise InvalidInput(f"joints: expected a row from 0 to {rows - 1}, got {text!r:.40}")
    return int(numbers[0])
