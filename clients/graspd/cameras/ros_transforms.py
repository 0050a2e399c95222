"""A tf tree, recorded or live."""

import math
from bisect import bisect_left, insort
from operator import itemgetter
from typing import Any

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array, invert, pose_from

MAX_GAP = 0.5  # Seconds between two poses of a moving frame, past which its path is unknown.
MAX_OVERHANG = 0.02  # Seconds before its first pose or after its last.
MAX_LINKS = 100


class NoPose(InvalidInput):
    """tf joins the two frames, but not at this time."""


def values_of(transform: Any) -> Array:
    """x, y, z, and then the x, y, z, w quaternion of a geometry_msgs/Transform."""
    place, turn = transform.translation, transform.rotation
    return np.array([place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w])


def seconds_of(header: Any) -> float:
    return float(header.stamp.sec + header.stamp.nanosec / 1e9)


class Transforms:
    """`kept` is how many seconds of each moving frame's path to keep. By default it is all of it."""

    def __init__(self, kept: float = math.inf) -> None:
        self._kept = kept
        self._parents: dict[str, str] = {}
        self._reparented: set[str] = set()
        self._changing: set[str] = set()
        self._fixed: dict[str, Array] = {}
        self._moving: dict[str, list[tuple[float, Array]]] = {}

    def add(self, message: Any, static: bool) -> None:
        for each in message.transforms:
            child, parent = each.child_frame_id.lstrip("/"), each.header.frame_id.lstrip("/")
            if self._parents.get(child, parent) != parent and not (static and child not in self._moving):
                self._reparented.add(child)  # Its history now mixes poses in two frames.
            self._parents[child] = parent
            if static:
                self._fixed[child] = values_of(each.transform)
            else:
                values, history = values_of(each.transform), self._moving.setdefault(child, [])
                if history and child not in self._changing and not np.array_equal(values, history[0][1]):
                    self._changing.add(child)
                seconds = seconds_of(each.header)
                if history and history[-1][0] > seconds + self._kept:  # Time went back, as a simulator's does.
                    history.clear()
                insort(history, (seconds, values), key=itemgetter(0))
                del history[: bisect_left(history, seconds - self._kept, key=itemgetter(0))]

    @property
    def names(self) -> list[str]:
        return sorted({*self._parents, *self._parents.values()})

    def connects(self, first: str, second: str) -> bool:
        return self._path(first)[-1] == self._path(second)[-1]

    def between(self, target: str, source: str, seconds: float, rigid: bool = False) -> Array:
        """`target_from_source` at that time. Within a `rigid` body, a link that never changes holds at any time."""
        up, down = self._path(source), self._path(target)
        shared, poses = set(up) & set(down), []
        for path in (down, up):
            pose = np.eye(4)
            for child in (name for name in path if name not in shared):
                if child in self._reparented:
                    raise InvalidInput(f"tf: {child} has more than one parent; keep one")
                values = self._fixed[child] if child in self._fixed else self._at(child, seconds, rigid)
                pose = pose_from(values[:3], values[3:], f"tf: {child}") @ pose
            poses.append(pose)
        joined: Array = invert(poses[0]) @ poses[1]
        return joined

    def _path(self, name: str) -> list[str]:
        path = [name.lstrip("/")]
        while path[-1] in self._parents and len(path) < MAX_LINKS:
            path.append(self._parents[path[-1]])
        return path

    def _at(self, child: str, seconds: float, rigid: bool) -> Array:
        history = self._moving[child]
        if rigid and child not in self._changing:
            return history[0][1]
        index = bisect_left(history, seconds, key=itemgetter(0))
        (early, before), (late, after) = history[max(index - 1, 0)], history[min(index, len(history) - 1)]
        if late == seconds:  # However long the gap before it.
            return after
        if not early - MAX_OVERHANG <= seconds <= late + MAX_OVERHANG or (
            late - early > MAX_GAP and not np.allclose(before, after)
        ):
            raise NoPose(f"tf: {child} has no pose at {seconds:.3f} s")
        after = after * np.repeat([1, np.copysign(1, before[3:] @ after[3:])], [3, 4])  # The shorter way round.
        values: Array = before + (after - before) * np.clip((seconds - early) / max(late - early, 1e-9), 0, 1)
        return np.append(values[:3], values[3:] / np.linalg.norm(values[3:]))
