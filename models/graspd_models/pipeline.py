"""The one pipeline. The gateway gives it local or remote stages; the command line calls it directly."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Unpack

from graspd.frame import Frame
from graspd.geometry import Array, invert, transform
from graspd.plan import Detection, Plan, PlanArguments, PlanOptions, checked_labels
from graspd_models.depth_scale import rescale_to_table
from graspd_models.scene import Scene, expand_labels, reduce_frame, reduce_labels
from graspd_models.stages import DetectionStage, Found, GraspStage, Search, ShapeStage
from graspd_models.targets import choose_targets


@dataclass(frozen=True)
class Pipeline:
    detection: DetectionStage
    shape: ShapeStage
    grasp: GraspStage

    def plan(self, frame: Frame, **options: Unpack[PlanArguments]) -> Plan:
        return self.run(frame, PlanOptions(**options))

    def run(self, frame: Frame, options: PlanOptions) -> Plan:
        timings: dict[str, float] = {}
        with _timed(timings, "reduce"):
            measured = reduce_frame(frame)
            scene, depth_scale = rescale_to_table(measured, frame, options)
        with _timed(timings, "detection"):
            # On the depth as measured, so that object ids are the ones that `detect` gives.
            labels, targets = choose_targets(self.detection.detect(measured), scene, frame, options.target)
        result_from_table = _result_from_table(scene, frame)
        if options.target is not None and not targets:
            found = Found([], "no object was found at the target")
        else:
            with _timed(timings, "shape"):
                shapes = self.shape.complete(scene, labels)
            with _timed(timings, "grasp"):
                found = self.grasp.search(scene, labels, shapes, _search(options, targets, result_from_table))
        return Plan(
            grasps=[replace(grasp, pose=result_from_table @ grasp.pose) for grasp in found.grasps],
            reason=found.reason,
            frame="camera" if frame.world_from_camera is None else "world",
            gripper=options.gripper.name,
            timestamp=frame.timestamp,
            depth_scale=depth_scale,
            timings=timings,
        )

    def detect(self, frame: Frame) -> Detection:
        scene = reduce_frame(frame)
        return Detection(expand_labels(self.detection.detect(scene), scene, frame))

    def complete(self, frame: Frame, labels: Array) -> dict[int, Array]:
        labels, scene = checked_labels(labels, frame.depth.shape), reduce_frame(frame)
        shapes = self.shape.complete(scene, reduce_labels(labels, frame))
        return {label: transform(_result_from_table(scene, frame), cloud) for label, cloud in shapes.items()}


def _result_from_table(scene: Scene, frame: Frame) -> Array:
    return (
        scene.camera_from_table
        if frame.world_from_camera is None
        else frame.world_from_camera @ scene.camera_from_table
    )


def _search(options: PlanOptions, targets: list[int], result_from_table: Array) -> Search:
    avoid = [invert(result_from_table) @ grasp.pose for grasp in options.avoid]
    return Search(
        options.gripper, options.min_score, options.seed, targets, options.workspace, result_from_table, avoid
    )


@contextmanager
def _timed(timings: dict[str, float], stage: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    timings[stage] = time.perf_counter() - start
