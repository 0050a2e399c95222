"""The one pipeline. The gateway gives it local or remote stages; the command line calls it directly."""

from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array, exactly_rigid, invert, transform
from graspd.values.constraints import check_box_units
from graspd.values.frame import Frame, Frames, as_views
from graspd.values.labels import checked_labels
from graspd.values.options import PlanArguments, PlanOptions
from graspd.values.plan import Detection, FrameName, Plan
from graspd.values.reasons import Reason
from graspd.values.unused_pose import check_unused_pose
from graspd_models.naming.matching import known_name, name_masks
from graspd_models.runtime.clock import Clock
from graspd_models.runtime.deadline import Deadline
from graspd_models.scene.bowing import check_not_bowed
from graspd_models.scene.depth_scale import rescale_to_table
from graspd_models.scene.fusion import fuse
from graspd_models.scene.lids import any_lies_flat, lower_support
from graspd_models.scene.percept import Percept, check_upright, result_from_table
from graspd_models.scene.scan import Labelled, Scan, expand_labels, reduce_frame, reduce_labels, stride_for
from graspd_models.scene.scene import Scene
from graspd_models.scene.table_checks import check_table
from graspd_models.scene.targets import Targets, at_pixel, follow_mask, under_mask, with_label
from graspd_models.scene.tracking import Tracks, track
from graspd_models.stages import DetectionStage, Found, GraspStage, Naming, NamingStage, Search, ShapeStage


@dataclass(frozen=True)
class Pipeline:
    detection: DetectionStage
    shape: ShapeStage
    grasp: GraspStage
    naming: NamingStage

    def plan(self, frame: Frames, **options: Unpack[PlanArguments]) -> Plan:
        return self.run(as_views(frame), PlanOptions.of(options))

    def run(self, frames: list[Frame], options: PlanOptions, deadline: Deadline | None = None) -> Plan:
        clock = Clock(deadline or Deadline())
        check_unused_pose(frames[0], options)
        check_box_units(options.workspace, options.obstacles, camera=frames[0].result_from_camera[:3, 3])
        percepts = self._perceive(frames, options, clock)
        scene = _fuse(percepts, options, clock)
        tracks = track(scene, options.memory, labels_are_ids=options.labels is not None)
        targets = self._select(percepts, tracks, options, clock)
        found = self._search(scene, targets, options, clock)
        return _plan_of(found, percepts[0], scene, tracks, options, clock)

    def detect(self, frame: Frame, *, names: bool = False) -> Detection:
        scan = reduce_frame(frame)
        labels = self.detection.detect(scan)
        return Detection(expand_labels(labels, scan, frame), self._names(frame, labels)[1] if names else {})

    def complete(self, frame: Frame, labels: Array) -> dict[int, Array]:
        scan, labels = self._label(reduce_frame(frame), frame, labels)
        pose = result_from_table(scan, frame)
        return {label: transform(pose, cloud) for label, cloud in self.shape.complete(scan, labels).items()}

    def _perceive(self, frames: list[Frame], options: PlanOptions, clock: Clock) -> list[Percept]:
        """A caller's labels and target are drawn on the first frame alone."""
        first = self._perceive_one(frames[0], options, clock)
        return [
            first,
            *(self._perceive_one(each, replace(options, labels=None, target=None), clock) for each in frames[1:]),
        ]

    def _perceive_one(self, frame: Frame, options: PlanOptions, clock: Clock) -> Percept:
        with clock.stage("reduce"):
            reduced = reduce_frame(frame)
            check_not_bowed(reduced)
        with clock.stage("detection"):
            # On the depth as measured, so that object ids are the ones that `detect` gives.
            as_measured, labels = self._label(reduced, frame, options.labels)
        scan, depth_scale = rescale_to_table(as_measured, frame, options, table_hidden=as_measured is not reduced)
        check_upright(scan, frame)
        check_table(scan, frame, options, table_hidden=as_measured is not reduced)
        if isinstance(options.target, np.ndarray):
            labels = follow_mask(labels, as_measured, frame, options.target)
        with clock.stage("shape"):
            shapes = self.shape.complete(scan, labels)
        scene = Scene([Labelled(scan, labels)], shapes, result_from_table(scan, frame))
        return Percept(frame, as_measured, depth_scale, scene)

    def _label(self, scan: Scan, frame: Frame, given: Array | None) -> Labelled:
        """The objects, with the support put under them."""
        if given is None:
            labels = self.detection.detect(scan)
            return Labelled(lower_support(scan, labels), labels)
        labels = reduce_labels(checked_labels(given, frame.depth.shape), frame)
        if any_lies_flat(scan, labels):  # It may be a lid or the table itself, and only the detector can tell which.
            scan = lower_support(scan, self.detection.detect(scan))
        return Labelled(scan, labels)

    def _select(self, percepts: list[Percept], tracks: Tracks, options: PlanOptions, clock: Clock) -> Targets:
        first = percepts[0]
        match options.target:
            case None if options.labels is not None and len(percepts) > 1:
                # What only the other views show is not among the caller's objects.
                own = list(first.scene.shapes)
                return Targets(own) if own else Targets((), "no objects were found", Reason.NO_OBJECTS)
            case None:
                return Targets()
            case int(identity):
                return with_label(first, tracks.label_of(identity))
            case tuple((column, row)):
                return at_pixel(first, column, row)
            case str(name):
                with clock.stage("naming"):
                    return self._named(first, name)
            case mask:
                return under_mask(first, mask)

    def _named(self, percept: Percept, name: str) -> Targets:
        naming, names = self._names(percept.frame, percept.labels)
        wanted = known_name(name, naming)
        if labels := sorted(label for label, each in names.items() if each == wanted):
            return Targets(labels)
        recognised = ", ".join(sorted(set(names.values()))) or "nothing"
        return Targets(missing=f"no {wanted} was found; recognised: {recognised}")

    def _names(self, frame: Frame, labels: Array) -> tuple[Naming, dict[int, str]]:
        if frame.color is None:
            raise InvalidInput("color: objects can be named only in a frame that has it")
        naming = self.naming.name(frame.color)
        return naming, name_masks(labels, naming, stride_for(frame.depth.shape))

    def _search(self, scene: Scene, targets: Targets, options: PlanOptions, clock: Clock) -> Found:
        if targets.missing:
            return Found([], targets.missing, targets.reason_code)
        table_from_result = invert(scene.result_from_table)
        avoid = [table_from_result @ exactly_rigid(grasp.pose) for grasp in options.avoid]
        favourite = options.memory.favourite if options.memory else None
        if favourite is not None:
            favourite = table_from_result @ exactly_rigid(favourite)
        with clock.stage("grasp"):
            return self.grasp.search(scene, Search(options, targets.labels, avoid, favourite, clock.deadline))


def _fuse(percepts: list[Percept], options: PlanOptions, clock: Clock) -> Scene:
    drawn_by_caller = options.labels is not None or isinstance(options.target, np.ndarray)
    with clock.stage("shape"):
        return fuse([each.scene for each in percepts], drawn_by_caller)


def _plan_of(found: Found, first: Percept, scene: Scene, tracks: Tracks, options: PlanOptions, clock: Clock) -> Plan:
    """In the caller's frame and with the caller's ids."""
    pose = scene.result_from_table
    name: FrameName = "camera" if first.frame.world_from_camera is None else "world"
    grasps = [
        replace(
            each, pose=pose @ each.pose, object_id=tracks.id_of(each.object_id), frame=name, gripper=options.gripper
        )
        for each in found.grasps
    ]
    plan = Plan(
        grasps=grasps,
        reason=found.reason,
        reason_code=found.reason_code,
        rejections=found.rejections,
        partial=found.partial,
        frame=name,
        gripper=options.gripper.name,
        timestamp=first.frame.timestamp,
        depth_scale=first.depth_scale,
        timings=clock.timings,
        memory=replace(tracks.memory, favourite=grasps[0].pose) if tracks.memory and grasps else tracks.memory,
    )
    if not options.details:
        return plan
    labels = expand_labels(tracks.relabel(first.labels), first.as_measured, first.frame)
    shapes = {tracks.id_of(label): transform(pose, cloud) for label, cloud in scene.shapes.items()}
    return replace(plan, labels=labels, shapes=shapes)
