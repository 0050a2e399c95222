"""The one pipeline. The gateway gives it local or remote stages; the command line calls it directly."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array, exactly_rigid, invert, transform
from graspd.values.frame import Frame, Frames, as_views
from graspd.values.plan import Detection, FrameName, Plan, PlanArguments, PlanOptions, Target, checked_labels
from graspd_models.naming.matching import known_name, name_masks
from graspd_models.runtime.deadline import Deadline
from graspd_models.scene.depth_scale import rescale_to_table
from graspd_models.scene.fusion import Perceived, fuse
from graspd_models.scene.lids import any_lies_flat, lower_support
from graspd_models.scene.scan import Labelled, Scan, expand_labels, reduce_frame, reduce_labels, stride_for
from graspd_models.scene.targets import choose_targets
from graspd_models.scene.tracking import relabelled, track
from graspd_models.stages import DetectionStage, Found, GraspStage, Naming, NamingStage, Search, ShapeStage

STEEPEST_SUPPORT = np.cos(np.radians(50))  # Past any sloping bin. A pose in other axes is further off.


@dataclass(frozen=True)
class Pipeline:
    detection: DetectionStage
    shape: ShapeStage
    grasp: GraspStage
    naming: NamingStage

    def plan(self, frame: Frames, **options: Unpack[PlanArguments]) -> Plan:
        return self.run(as_views(frame), PlanOptions(**options))

    def run(self, frames: list[Frame], options: PlanOptions, deadline: Deadline | None = None) -> Plan:
        clock = _Clock(deadline or Deadline())
        frame, memory = frames[0], options.memory
        options.constraints.check_units(frame.result_from_camera[:3, 3])
        view, as_measured, depth_scale = self._look(frame, options.labels, options, clock)
        result_from_table, target = _result_from_table(view.scan, frame), options.target
        tracked = memory if options.labels is None else None  # A caller's own labels are their own ids.
        if tracked and isinstance(target, int):
            ids, _ = track([view], result_from_table, tracked)
            target = next((label for label, identity in ids.items() if identity == target), 0)
        labels, targets, missing = self._targets(view.labels, as_measured, frame, target, clock)
        views, shapes, found = [Labelled(view.scan, labels)], dict[int, Array](), Found([], missing)
        if not missing:
            views += [self._look(each, None, options, clock)[0] for each in frames[1:]]
            with clock.stage("shape"):
                perceived = [
                    Perceived(view, self.shape.complete(*view), _result_from_table(view.scan, each))
                    for view, each in zip(views, frames, strict=True)
                ]
                views, shapes = fuse(perceived, options.labels is not None or isinstance(target, np.ndarray))
            if options.labels is not None and len(views) > 1 and not targets:
                # What only the other views show is not among the caller's objects.
                targets = list(perceived[0].shapes)
                shapes = shapes if targets else {}
            with clock.stage("grasp"):
                found = self.grasp.search(views, shapes, _search(options, targets, result_from_table, clock.deadline))
        ids, memory = track(views, result_from_table, tracked) if tracked else ({}, memory)
        plan = _plan_of(found, frame, options, result_from_table, ids)
        if memory and plan.grasps:
            memory = replace(memory, favourite=plan.grasps[0].pose)
        if options.details:
            plan = replace(
                plan,
                labels=expand_labels(relabelled(labels, ids) if ids else labels, as_measured, frame),
                shapes={ids.get(label, label): transform(result_from_table, cloud) for label, cloud in shapes.items()},
            )
        return replace(plan, depth_scale=depth_scale, timings=clock.timings, memory=memory)

    def detect(self, frame: Frame, *, names: bool = False) -> Detection:
        scan = reduce_frame(frame)
        labels = self.detection.detect(scan)
        return Detection(expand_labels(labels, scan, frame), self._names(frame, labels)[1] if names else {})

    def complete(self, frame: Frame, labels: Array) -> dict[int, Array]:
        labels, scan = self._objects(reduce_frame(frame), frame, labels)
        shapes, result_from_table = self.shape.complete(scan, labels), _result_from_table(scan, frame)
        return {label: transform(result_from_table, cloud) for label, cloud in shapes.items()}

    def _look(
        self, frame: Frame, given: Array | None, options: PlanOptions, clock: "_Clock"
    ) -> tuple[Labelled, Scan, float]:
        """The frame's objects in the rescaled scene; the scene before that; and the scale."""
        with clock.stage("reduce"):
            measured = reduce_frame(frame)
        with clock.stage("detection"):
            # On the depth as measured, so that object ids are the ones that `detect` gives.
            labels, supported = self._objects(measured, frame, given)
        scan, depth_scale = rescale_to_table(supported, frame, options, table_hidden=supported is not measured)
        if frame.world_from_camera is not None and (up := _result_from_table(scan, frame)[2, 2]) < STEEPEST_SUPPORT:
            raise InvalidInput(
                f"world_from_camera: it tilts the table by {np.degrees(np.arccos(max(up, -1))):.0f}°; expected the "
                "optical frame's pose (x right, y down, z forward) in a world whose z is up, with the table in view"
            )
        return Labelled(scan, labels), supported, depth_scale

    def _targets(
        self, labels: Array, scan: Scan, frame: Frame, target: Target | None, clock: "_Clock"
    ) -> tuple[Array, list[int], str]:
        """The labels, those among them that are the target, and why there are none if one was asked for."""
        if not isinstance(target, str):
            return choose_targets(labels, scan, frame, target)
        with clock.stage("naming"):
            naming, names = self._names(frame, labels)
        wanted = known_name(target, naming)
        targets = sorted(label for label, name in names.items() if name == wanted)
        recognised = ", ".join(sorted(set(names.values()))) or "nothing"
        return labels, targets, "" if targets else f"no {wanted} was found; recognised: {recognised}"

    def _objects(self, scan: Scan, frame: Frame, given: Array | None) -> tuple[Array, Scan]:
        """The labels, and the scene with its support under them."""
        if given is None:
            labels = self.detection.detect(scan)
            return labels, lower_support(scan, labels)
        labels = reduce_labels(checked_labels(given, frame.depth.shape), frame)
        # A flat mask may be a lid or the table itself, and only the detector can tell which.
        return labels, lower_support(scan, self.detection.detect(scan)) if any_lies_flat(scan, labels) else scan

    def _names(self, frame: Frame, labels: Array) -> tuple[Naming, dict[int, str]]:
        if frame.color is None:
            raise InvalidInput("color: objects can be named only in a frame that has it")
        naming = self.naming.name(frame.color)
        return naming, name_masks(labels, naming, stride_for(frame.depth.shape))


def _result_from_table(scan: Scan, frame: Frame) -> Array:
    return exactly_rigid(frame.result_from_camera) @ scan.camera_from_table


def _plan_of(found: Found, frame: Frame, options: PlanOptions, result_from_table: Array, ids: dict[int, int]) -> Plan:
    name: FrameName = "camera" if frame.world_from_camera is None else "world"
    grasps = [
        replace(
            grasp,
            pose=result_from_table @ grasp.pose,
            object_id=ids.get(grasp.object_id, grasp.object_id),
            frame=name,
            gripper=options.gripper,
        )
        for grasp in found.grasps
    ]
    return Plan(grasps, found.reason, name, options.gripper.name, frame.timestamp, partial=found.partial)


def _search(options: PlanOptions, targets: list[int], result_from_table: Array, deadline: Deadline) -> Search:
    table_from_result, favourite = invert(result_from_table), options.memory.favourite if options.memory else None
    avoid = [table_from_result @ exactly_rigid(grasp.pose) for grasp in options.avoid]
    return Search(
        options.gripper,
        options.min_score,
        options.seed,
        targets,
        options.constraints,
        result_from_table,
        avoid,
        options.mode,
        None if favourite is None else table_from_result @ exactly_rigid(favourite),
        deadline,
    )


class _Clock:
    def __init__(self, deadline: Deadline) -> None:
        self.deadline, self.timings = deadline, dict[str, float]()

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self.deadline.remaining()
        start = time.perf_counter()
        yield
        self.timings[name] = self.timings.get(name, 0) + time.perf_counter() - start
