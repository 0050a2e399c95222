"""Failed grasps, for as long as they still say something about the scene."""

import time
from collections import deque
from threading import Lock
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from graspd.geometry import Array, evenly, invert, transform
from graspd.values.frame import Frame
from graspd.values.plan import Grasp, Plan

FAILURES_KEPT, PLANS_KEPT = 16, 4
LIFETIME = 120.0  # Seconds: a dozen picks. A refilled bin can look just like the last one.
SAMPLED_PIXELS, WITNESS_POINTS = 20_000, 150
AROUND = 0.02  # Metres past the measured surface that is nearest to the TCP.
SAME_DEPTH, IN_FRONT = 0.008, 0.15  # Metres. Something further in front, such as the arm, only hides the place.
CHANGED_SHARE = 0.3


class _Report(NamedTuple):
    when: float
    surface: Array
    """Points that were measured at the grasp, in the frame that results are in."""


class Failures:
    """Threads may share it."""

    def __init__(self) -> None:
        self.grasps = deque[Grasp](maxlen=FAILURES_KEPT)
        self._reports = WeakKeyDictionary[Grasp, _Report]()
        self._planned = deque[tuple[Frame, Plan]](maxlen=PLANS_KEPT)
        self._lock = Lock()

    def note_plan(self, frame: Frame, plan: Plan) -> None:
        self._planned.appendleft((frame, plan))

    def add(self, grasp: Grasp) -> None:
        tcp = grasp.pose[:3, 3]
        planned = self._planned.copy()
        # By place, since the caller may have executed its twin. A late report goes by the scene as it is now.
        sources = [frame for frame, plan in planned if any(np.allclose(each.pose[:3, 3], tcp) for each in plan.grasps)]
        sources += [frame for frame, plan in planned if plan.frame == grasp.frame]
        surface = _surface_at(sources[0], tcp) if sources else np.empty((0, 3))
        with self._lock:
            self._reports[grasp] = _Report(time.monotonic(), surface)
            self.grasps.append(grasp)

    def to_avoid(self, frame: Frame) -> list[Grasp]:
        """Those that are recent, and whose place still looks in `frame` as it did when they were planned."""
        name, now = "camera" if frame.world_from_camera is None else "world", time.monotonic()
        recent = []
        with self._lock:
            for grasp in self.grasps.copy():
                report = self._reports.setdefault(grasp, _Report(now, np.empty((0, 3))))  # A caller may append its own.
                if now - report.when > LIFETIME:
                    self.grasps.remove(grasp)
                else:
                    recent.append((grasp, report.surface))
        return [grasp for grasp, surface in recent if grasp.frame == name and not _has_changed(surface, frame)]


def _surface_at(frame: Frame, tcp: Array) -> Array:
    stride = max(int(np.sqrt(frame.depth.size / SAMPLED_PIXELS)), 1)
    points = frame.intrinsics.back_project(frame.depth)[::stride, ::stride].reshape(-1, 3)
    points = transform(frame.result_from_camera, points[points[:, 2] > 0])
    distances = np.linalg.norm(points - tcp, axis=1)
    near = points[distances < distances.min(initial=np.inf) + AROUND]
    return evenly(near, WITNESS_POINTS) if len(near) else near


def _has_changed(surface: Array, frame: Frame) -> bool:
    points = transform(invert(frame.result_from_camera), surface)
    points = points[points[:, 2] > 0]
    pixels = np.rint(frame.intrinsics.project(points))
    in_view = ((pixels >= 0) & (pixels < frame.depth.shape[::-1])).all(1)
    columns, rows = pixels[in_view].astype(int).T
    measured = frame.depth[rows, columns]
    behind = (measured - points[in_view, 2])[measured > 0]
    differing = (behind > SAME_DEPTH) | ((behind < -SAME_DEPTH) & (behind > -IN_FRONT))
    return bool(np.count_nonzero(differing) > CHANGED_SHARE * len(surface))
