"""Each model as a service of its own."""

from graspd.v1 import detection_pb2, grasp_pb2, shape_pb2
from graspd.wire import values
from graspd_models.stages import DetectionStage, GraspStage, NamingStage, ShapeStage
from graspd_services import stage_wire
from graspd_services.service import Deadline, Service


def detection_service(stage: DetectionStage, namer: NamingStage) -> Service:
    def detect(request: detection_pb2.DetectRequest, _: Deadline) -> detection_pb2.DetectResponse:
        labels = stage.detect(stage_wire.decode_scene(request.scene))
        return detection_pb2.DetectResponse(labels=values.encode_labels(labels))

    def name(request: detection_pb2.NameRequest, _: Deadline) -> detection_pb2.NameResponse:
        naming = namer.name(values.decode_image(request.color, "color", "u1", (3,)))
        boxes = [detection_pb2.NamedBox(name=box.name, corners=box.corners.tolist()) for box in naming.boxes]
        return detection_pb2.NameResponse(boxes=boxes, classes=naming.classes)

    return Service(detection_pb2.DESCRIPTOR.services_by_name["DetectionService"], {"Detect": detect, "Name": name})


def shape_service(stage: ShapeStage) -> Service:
    def complete(request: shape_pb2.CompleteRequest, _: Deadline) -> shape_pb2.CompleteResponse:
        shapes = stage.complete(*stage_wire.decode_labelled(request))
        return shape_pb2.CompleteResponse(clouds=values.encode_clouds(shapes))

    return Service(shape_pb2.DESCRIPTOR.services_by_name["ShapeService"], {"Complete": complete})


def grasp_service(stage: GraspStage) -> Service:
    def search(request: grasp_pb2.SearchRequest, _: Deadline) -> grasp_pb2.SearchResponse:
        found = stage.search(*stage_wire.decode_search(request))
        return grasp_pb2.SearchResponse(grasps=map(values.encode_grasp, found.grasps), reason=found.reason)

    return Service(grasp_pb2.DESCRIPTOR.services_by_name["GraspService"], {"Search": search})
