"""The one pipeline. The gateway gives it local or remote stages; the command line calls it directly."""

from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array, exactly_rigid, invert, transform
from graspd.values.constraints import check_box_units
from graspd.values.effectors import names_of
from graspd.values.frame import Frame, Frames, as_views
from graspd.values.memory import Memory
from graspd.values.options import PlanArguments, PlanOptions
from graspd.values.plan import Detection, FrameName, Plan
from graspd.values.reasons import Reason
from graspd.values.unused_pose import check_unused_pose
from graspd_models.naming.matching import known_name, name_masks
from graspd_models.perception import Perception
from graspd_models.runtime.clock import Clock
from graspd_models.runtime.deadline import Deadline
from graspd_models.scene.bowing import check_not_bowed
from graspd_models.scene.boxes import box_around, resting_shapes
from graspd_models.scene.fusion import fuse
from graspd_models.scene.percept import Bearing, Percept
from graspd_models.scene.reduction import reduce_frame
from graspd_models.scene.scene import Scene, Shapes
from graspd_models.scene.status import containers_of, has_support, status_of, why_no_objects
from graspd_models.scene.table_checks import check_supports
from graspd_models.scene.targets import Targets, at_pixel, under_mask, with_label, within_container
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
        if options.arm and frames[0].world_from_camera is None:
            raise InvalidInput("arm: it stands in the world, so the frame needs world_from_camera")
        check_box_units(options.workspace, options.obstacles, frames[0].result_from_camera[:3, 3], options.container)
        percepts = self._perceive(frames, options, clock)
        scene = self._scene_of(percepts, options, clock)
        tracks = track(scene, options.memory, labels_are_ids=options.labels is not None)
        targets = within_container(self._select(percepts, tracks, options, clock), scene, options.container)
        found = self._search(scene, targets, options, clock)
        return _plan_of(found, percepts, scene, tracks, options, clock)

    def detect(self, frame: Frame, *, names: bool = False) -> Detection:
        percept = Perception(self.detection, frame, PlanOptions(), Clock(Deadline())).perceive(reduce_frame(frame))
        return Detection(percept.labels, self._names(percept)[1] if names else {})

    def complete(self, frame: Frame, labels: Array) -> dict[int, Array]:
        options, clock = PlanOptions(labels=labels), Clock(Deadline())
        percept = Perception(self.detection, frame, options, clock).perceive(reduce_frame(frame))
        scene = self._scene_of([percept], options, clock)
        return {label: transform(scene.result_from_table, scene.shapes[label]) for label in sorted(scene.shapes)}

    def _perceive(self, frames: list[Frame], options: PlanOptions, clock: Clock) -> list[Percept]:
        """A caller's labels and target are drawn on the first frame alone, and only that one is looked at closely."""
        percepts: list[Percept] = []
        for frame in frames:
            with clock.stage("reduce"):
                reduced = reduce_frame(frame)
                check_not_bowed(reduced)
            perception = Perception(self.detection, frame, options, clock, may_focus=not percepts)
            percepts.append(perception.perceive(reduced))
            check_supports(percepts[-1], options)
            options = replace(options, labels=None, target=None) if len(frames) > 1 else options
        return percepts

    def _scene_of(self, percepts: list[Percept], options: PlanOptions, clock: Clock) -> Scene:
        drawn_by_caller = options.labels is not None or isinstance(options.target, np.ndarray)
        with clock.stage("shape"):
            scenes = [each.scene([self._shapes_of(each, bearing) for bearing in each.bearings]) for each in percepts]
            return fuse(scenes, drawn_by_caller, [look.survey.labels for look in percepts[0].looks])

    def _shapes_of(self, percept: Percept, bearing: Bearing) -> Shapes:
        scan, labels = bearing.view
        if len(percept.bearings) > 1 or percept.close:
            labels = np.where(np.isin(labels, bearing.labels), labels, np.int32(0))
        return self.shape.complete(scan, labels)

    def _select(self, percepts: list[Percept], tracks: Tracks, options: PlanOptions, clock: Clock) -> Targets:
        first = percepts[0]
        if not has_support(percepts):
            return Targets(
                (),
                "no support is in view, and with no world_from_camera nothing says which way is up",
                Reason.NO_SUPPORT,
            )
        match options.target:
            case None if options.labels is not None and len(percepts) > 1:
                # What only the other views show is not among the caller's objects.
                own = [label for bearing in first.bearings for label in bearing.labels]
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
        naming, names = self._names(percept)
        wanted = known_name(name, naming)
        if labels := sorted(label for label, each in names.items() if each == wanted):
            return Targets(labels)
        recognised = ", ".join(sorted(set(names.values()))) or "nothing"
        return Targets(missing=f"no {wanted} was found; recognised: {recognised}")

    def _names(self, percept: Percept) -> tuple[Naming, dict[int, str]]:
        if percept.frame.color is None:
            raise InvalidInput("color: objects can be named only in a frame that has it")
        naming = self.naming.name(percept.frame.color)
        return naming, name_masks(percept.whole.survey.labels, naming, percept.whole.window.stride)

    def _search(self, scene: Scene, targets: Targets, options: PlanOptions, clock: Clock) -> Found:
        if targets.missing:
            return Found([], targets.missing, targets.reason_code)
        table_from_result = invert(scene.result_from_table)
        avoid = [replace(grasp, pose=table_from_result @ exactly_rigid(grasp.pose)) for grasp in options.avoid]
        memory = options.memory or Memory()
        favourite = None if memory.favourite is None else table_from_result @ exactly_rigid(memory.favourite)
        search = Search(options, targets.labels, avoid, favourite, memory.favourite_gripper, clock.deadline)
        with clock.stage("grasp"):
            return self.grasp.search(scene, search)


def _plan_of(
    found: Found, percepts: list[Percept], scene: Scene, tracks: Tracks, options: PlanOptions, clock: Clock
) -> Plan:
    """In the caller's frame and with the caller's ids."""
    first, pose = percepts[0], scene.result_from_table
    name: FrameName = "camera" if first.frame.world_from_camera is None else "world"
    shapes = resting_shapes(scene)
    boxes = {label: box_around(cloud, scene.doubts_of(label)).moved(pose) for label, cloud in shapes.items()}
    up = pose[2, :3] if name == "world" else np.array([0, 0, 1])
    lowest = {label: float((up @ shapes[label]).min()) for label in {each.object_id for each in found.grasps}}
    grasps = [
        replace(
            each,
            pose=(placed := pose @ each.pose),
            object_id=tracks.id_of(each.object_id),
            frame=name,
            load=boxes[each.object_id].moved(invert(placed)),
            hang=float(each.pose[:3, 3] @ up) - lowest[each.object_id],
        )
        for each in found.grasps
    ]
    held = [each.object_id for each in found.grasps]
    containers = containers_of(percepts, scene, held)
    reason, reason_code = (found.reason, found.reason_code)
    if reason_code == Reason.NO_OBJECTS:
        reason, reason_code = why_no_objects(first, reason)
    memory = tracks.memory
    if memory and grasps:
        memory = replace(memory, favourite=grasps[0].pose, favourite_gripper=grasps[0].gripper.name)
    plan = Plan(
        grasps=grasps,
        status=status_of(bool(grasps), reason_code, containers, percepts, scene, options),
        containers=containers,
        objects={tracks.id_of(label): box for label, box in boxes.items()},
        reason=reason,
        reason_code=reason_code,
        rejections=found.rejections,
        partial=found.partial,
        frame=name,
        gripper=names_of(options.gripper),
        timestamp=first.frame.timestamp,
        depth_scale=first.depth_scale,
        timings=clock.timings,
        memory=memory,
    )
    if not options.details:
        return plan
    labels = tracks.relabel(first.labels)
    shapes = {tracks.id_of(label): transform(pose, cloud) for label, cloud in scene.shapes.items()}
    doubts = {tracks.id_of(label): scene.doubts_of(label) for label in scene.shapes}
    return replace(plan, labels=labels, shapes=shapes, doubts=doubts)
