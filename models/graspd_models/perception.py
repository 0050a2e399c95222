"""From a frame to what it shows: a look at the whole picture, and a closer one where that helps."""

from dataclasses import dataclass, replace

import numpy as np

from graspd.geometry import Array, exactly_rigid, invert
from graspd.values.frame import Frame
from graspd.values.labels import checked_labels
from graspd.values.options import PlanOptions
from graspd_models.arm.in_picture import pixels_of_arm, without
from graspd_models.runtime.clock import Clock
from graspd_models.scene import focus
from graspd_models.scene.containers import Bin
from graspd_models.scene.depth_scale import scale_to_table
from graspd_models.scene.masks import follow_mask
from graspd_models.scene.percept import Look, Percept
from graspd_models.scene.planes import Plane, find_planes
from graspd_models.scene.reduction import Window, reduce_frame, reduce_labels, up_in
from graspd_models.scene.scan import Detected, Labelled, Scan
from graspd_models.scene.survey import Redraw, Survey, survey
from graspd_models.stages import DetectionStage

SMALL_PART = 150  # Pixels. A container that was found gets a closer look unless it holds something larger.


@dataclass(frozen=True)
class Perception:
    detection: DetectionStage
    frame: Frame
    options: PlanOptions
    clock: Clock
    may_focus: bool = True

    def perceive(self, as_measured: Scan) -> Percept:
        with self.clock.stage("detection"):
            # On the depth as measured, so that object ids are the ones that `detect` gives.
            detected = self.detection.detect(as_measured)
            planes = find_planes(detected.scan, up_in(self.frame))
            scale = scale_to_table(planes, self.frame, self.options)
            planes = [plane.scaled(scale) for plane in planes]
            whole = self._look(Window.whole(self.frame), as_measured, detected, scale, planes, up_in(self.frame))
            window = self._closer_window(whole.survey) if self.may_focus else None
            return Percept(self.frame, whole, window and self._closer_look(window, whole, scale), scale)

    def _look(
        self, window: Window, scan: Scan, detected: Detected, scale: float, planes: list[Plane] | None, up: Array | None
    ) -> Look:
        detected, is_whole = detected._replace(scan=detected.scan.scaled(scale)), planes is not None
        measured = scan.depth * np.float32(scale)
        if (own := pixels_of_arm(detected, self.options, invert(self.frame.result_from_camera))) is not None:
            measured[own], detected = 0, without(own, detected)
        found = survey(measured, detected, up, planes, self._stated(), self._redraw(window), is_whole)
        return Look(window, scan, found)

    def _closer_look(self, window: Window, whole: Look, scale: float) -> Look:
        scan, coarse = reduce_frame(self.frame, window), whole.survey
        detected = focus.with_context(self.detection.detect(scan), focus.under(window, coarse.scan.kinds, whole.window))
        look = self._look(window, scan, detected, scale, None, coarse.scan.camera_from_table[:3, 2])
        if self.options.labels is not None:
            return look
        taken, below = set(np.unique(coarse.labels).tolist()), focus.under(window, coarse.labels, whole.window)
        return look._replace(survey=look.survey.relabelled(focus.shared_labels(look.survey.labels, below, taken)))

    def _closer_window(self, whole: Survey) -> Window | None:
        if stated := self._stated():
            return focus.window_on(focus.corners_of(stated.box), self.frame)
        if self.options.workspace is not None:
            corners = focus.workspace_corners(self.options.workspace, self.frame)
            if window := focus.window_on(corners, self.frame):
                return window
        for each in whole.bins:
            labels = next((support.labels for support in whole.supports if support.camera_from_table is each.floor), [])
            if all(np.count_nonzero(whole.labels == label) < SMALL_PART for label in labels):
                return focus.window_on(focus.corners_of(each.box), self.frame)
        bumps = None if np.count_nonzero(whole.labels == 1) >= SMALL_PART else focus.corners_of_bumps(whole)
        return None if bumps is None else focus.window_on(bumps, self.frame)

    def _stated(self) -> Bin | None:
        if (box := self.options.container) is None:
            return None
        camera_from_result = invert(exactly_rigid(self.frame.result_from_camera))
        return Bin.stated(replace(box, pose=camera_from_result @ exactly_rigid(box.pose)))

    def _redraw(self, window: Window) -> Redraw | None:
        frame, given, target = self.frame, self.options.labels, self.options.target
        if given is None and not isinstance(target, np.ndarray):
            return None

        def redraw(view: Labelled, planes: list[Plane]) -> tuple[Array, Array]:
            labels, vouched, taken = view.labels, np.zeros(view.labels.shape, bool), np.zeros(0, int)
            if given is not None:
                whole = checked_labels(given, frame.depth.shape)
                labels = reduce_labels(whole, frame, window)
                vouched, taken = labels != 0, taken if target is None else np.unique(whole)
            if isinstance(target, np.ndarray):
                frame.check_aligned(target, "target")
                mask = reduce_labels(target, frame, window) > 0
                labels, mask = follow_mask(Labelled(view.scan, labels), planes, mask, taken)
                vouched |= mask
            return labels, vouched

        return redraw
