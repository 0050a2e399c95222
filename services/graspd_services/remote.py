"""The pipeline with every stage behind gRPC."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graspd.geometry import Array
from graspd.transport import open_channel, translated_errors
from graspd.v1 import detection_pb2, detection_pb2_grpc, grasp_pb2_grpc, shape_pb2, shape_pb2_grpc
from graspd.wire import values
from graspd_models.pipeline import Pipeline
from graspd_models.scene import Labelled, Scene
from graspd_models.stages import Found, NamedBox, Naming, Search
from graspd_services import stage_wire
from graspd_services.service import Deadline

_STUBS: dict[str, Any] = {
    "detection": detection_pb2_grpc.DetectionServiceStub,
    "shape": shape_pb2_grpc.ShapeServiceStub,
    "grasp": grasp_pb2_grpc.GraspServiceStub,
}


class RemoteStages:
    def __init__(self, addresses: dict[str, str]) -> None:
        self.addresses = addresses
        self.stubs = {stage: stub(open_channel(addresses[stage])) for stage, stub in _STUBS.items()}

    def pipeline(self, deadline: Deadline) -> Pipeline:
        calls = _Calls(self, deadline)
        return Pipeline(calls, calls, calls, calls)


@dataclass(frozen=True)
class _Calls:
    """The stages, for one request."""

    stages: RemoteStages
    deadline: Deadline

    def detect(self, scene: Scene) -> Array:
        request = detection_pb2.DetectRequest(scene=stage_wire.encode_scene(scene, with_color=True))
        return stage_wire.decode_labels(self._call("detection", "Detect", request).labels, scene.depth.shape)

    def name(self, color: Array) -> Naming:
        response = self._call("detection", "Name", detection_pb2.NameRequest(color=values.encode_image(color, "u1")))
        return Naming([NamedBox(box.name, np.array(box.corners)) for box in response.boxes], list(response.classes))

    def complete(self, scene: Scene, labels: Array) -> dict[int, Array]:
        request = shape_pb2.CompleteRequest(
            scene=stage_wire.encode_scene(scene, with_color=True), labels=values.encode_labels(labels)
        )
        return values.decode_clouds(self._call("shape", "Complete", request).clouds)

    def search(self, views: Sequence[Labelled], shapes: dict[int, Array], search: Search) -> Found:
        response = self._call("grasp", "Search", stage_wire.encode_search(views, shapes, search))
        return Found([values.decode_grasp(grasp) for grasp in response.grasps], response.reason)

    def _call(self, stage: str, method: str, request: object) -> Any:
        with translated_errors(f"the {stage} stage at {self.stages.addresses[stage]}"):
            return getattr(self.stages.stubs[stage], method)(request, timeout=self.deadline.remaining())
