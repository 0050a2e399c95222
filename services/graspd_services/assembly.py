"""The services that each way of running graspd holds, loaded and warmed so that the first request is a quick one."""

from pathlib import Path

import numpy as np

from graspd.frame import Frame, Intrinsics
from graspd.grippers import FRANKA_HAND
from graspd_models.detection.detector import Detector
from graspd_models.embedding.embedder import Embedder
from graspd_models.flow.estimator import FlowEstimator
from graspd_models.goal.predictor import GoalPredictor
from graspd_models.grasp.planner import Planner
from graspd_models.naming.namer import Namer
from graspd_models.pipeline import Pipeline
from graspd_models.scene import Labelled, expand_labels, reduce_frame, reduce_labels
from graspd_models.shape.completer import Completer
from graspd_models.stages import Search
from graspd_services import embedding, goal
from graspd_services.forwarding import forwarded
from graspd_services.gateway import gateway_service
from graspd_services.remote import RemoteStages
from graspd_services.service import Service
from graspd_services.stages import detection_service, grasp_service, shape_service


def everything(models: Path | None) -> list[Service]:
    pipeline = Pipeline(_detector(models), _completer(models), _planner(models), Namer(models))
    return [
        gateway_service(lambda _: pipeline),
        detection_service(pipeline.detection, pipeline.naming),
        shape_service(pipeline.shape),
        grasp_service(pipeline.grasp),
        _embedding(models),
        _goal(models),
    ]


def one_stage(name: str, models: Path | None) -> list[Service]:
    if name in ("embedding", "goal"):
        return [_embedding(models) if name == "embedding" else _goal(models)]
    if name == "detection":
        return [detection_service(_detector(models), Namer(models))]
    return [shape_service(_completer(models)) if name == "shape" else grasp_service(_planner(models))]


def gateway_alone(addresses: dict[str, str]) -> list[Service]:
    _block_on_a_table()
    return [
        gateway_service(RemoteStages(addresses).pipeline),
        forwarded(embedding.DESCRIPTOR, "embedding", addresses.get("embedding")),
        forwarded(goal.DESCRIPTOR, "goal", addresses.get("goal")),
    ]


def _embedding(models: Path | None) -> Service:
    embedder, estimator = Embedder(models), FlowEstimator(models)
    sheet = np.random.default_rng(0).random((256, 3), np.float32) * np.array([0.3, 0.3, 0.01], np.float32)
    embedder.embed(sheet + estimator.flow(sheet, sheet), "towel")
    return embedding.embedding_service(embedder, estimator)


def _goal(models: Path | None) -> Service:
    return goal.goal_service(GoalPredictor(models))


def _detector(models: Path | None) -> Detector:
    detector = Detector(models)
    detector.detect(_block_on_a_table()[0])
    return detector


def _completer(models: Path | None) -> Completer:
    completer = Completer(models)
    completer.complete(*_block_on_a_table())
    return completer


def _planner(models: Path | None) -> Planner:
    planner, view = Planner(models), _block_on_a_table()
    shapes = {1: view.scene.points[view.labels == 1]}
    planner.search([view], shapes, Search(FRANKA_HAND, min_score=0, seed=0, targets=[1]))
    return planner


def _block_on_a_table() -> Labelled:
    """A scene and its labels, made through each of the gateway's own kernels."""
    labels = np.zeros((120, 160), np.int32)
    labels[55:65, 75:85] = 1
    frame = Frame(0.6 - 0.04 * labels, Intrinsics(150, 150, 80, 60))
    scene, labels = reduce_frame(frame), reduce_labels(labels, frame)
    expand_labels(labels, scene, frame)
    assert scene.points.any()
    return Labelled(scene, labels)
