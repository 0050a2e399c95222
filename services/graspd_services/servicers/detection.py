"""The detection service, which also names objects."""

import numpy as np

from graspd.rpc.wire import values
from graspd.v1 import detection_pb2 as pb
from graspd.values.frame import check_size
from graspd_models.detection.detector import Detector
from graspd_models.naming.namer import Namer
from graspd_services import stage_wire
from graspd_services.server.service import Context, Service, Shelf
from graspd_services.servicers.trial import block_on_a_table


def service(shelf: Shelf) -> Service:
    detector, namer = shelf[Detector], shelf[Namer]

    def detect(request: pb.DetectRequest, _: Context) -> pb.DetectResponse:
        return stage_wire.encode_detected(detector.detect(stage_wire.decode_scene(request.scene)))

    def name(request: pb.NameRequest, _: Context) -> pb.NameResponse:
        check_size((request.color.height, request.color.width), "color")
        naming = namer.name(values.decode_image(request.color, "color", "u1", (3,)))
        boxes = [pb.NamedBox(name=box.name, corners=box.corners.tolist()) for box in naming.boxes]
        return pb.NameResponse(boxes=boxes, classes=naming.classes)

    def finds_a_block() -> object:
        if namer.model:
            namer.name(np.zeros((48, 64, 3), np.uint8))
        scan, labels = block_on_a_table()
        return ((detector.detect(scan).labels > 0) != (labels > 0)).sum() < labels.sum() / 2

    models = [detector.model, *filter(None, [namer.model])]
    return Service(
        pb.DESCRIPTOR.services_by_name["DetectionService"], {"Detect": detect, "Name": name}, finds_a_block, models
    )
