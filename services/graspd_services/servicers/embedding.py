"""The embedding service. The models take the table to be at z = 0, and callers' frames need not."""

from dataclasses import replace

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array, shifted
from graspd.rpc.wire import cloth
from graspd.rpc.wire.grippers import decode_gripper
from graspd.v1 import embedding_pb2 as pb
from graspd.values.cloth import DIMENSIONS, MAX_MARKS, Sketch, checked_rows
from graspd.values.grippers import FRANKA_HAND
from graspd_models.cloth.embedding import marks, matching
from graspd_models.cloth.embedding.embedder import Embedder
from graspd_models.cloth.flow.estimator import FlowEstimator
from graspd_services.server.service import Context, Method, Service, Shelf


def service(shelf: Shelf) -> Service:
    embedder, estimator = shelf[Embedder], shelf[FlowEstimator]

    def embed(request: pb.EmbedRequest, context: Context) -> pb.EmbedResponse:
        points = cloth.decode_cloud(request.cloud, "cloud")
        descriptors = embedder.embed(points - _table(request.cloud), request.model, context.deadline)
        return pb.EmbedResponse(
            descriptors=cloth.encode_rows(descriptors),
            dimensions=DIMENSIONS,
            points=cloth.encode_rows(points) if request.cloud.HasField("capture") else b"",
        )

    def match(request: pb.MatchRequest, context: Context) -> pb.MatchResponse:
        source, target = _on_table(request.source, "source"), cloth.decode_cloud(request.target, "target")
        clouds = source, target - _table(request.target)
        from_source, from_target = (embedder.read(cloud, request.model, context.deadline) for cloud in clouds)
        found = matching.match(from_source, from_target, context.deadline)
        return pb.MatchResponse(
            indices=found.indices.astype("<i4").tobytes(),
            points=cloth.encode_rows(target[found.indices]),
            confidence=cloth.encode_rows(found.confidence),
        )

    def flow(request: pb.EstimateFlowRequest, context: Context) -> pb.EstimateFlowResponse:
        source, target = _on_table(request.source, "source"), _on_table(request.target, "target")
        if request.source.table_height != request.target.table_height:
            raise InvalidInput("table_height: expected the same for both clouds")
        if (source.min(0) - target.max(0)).max() > 0.1 or (target.min(0) - source.max(0)).max() > 0.1:
            raise InvalidInput("target: it is far from the source, and flow is for clouds close in time; use match")
        motion = estimator.flow(source, target, deadline=context.deadline)
        return pb.EstimateFlowResponse(flow=cloth.encode_rows(motion))

    def locate(request: pb.LocateRequest, context: Context) -> pb.LocateResponse:
        reading = embedder.read(_on_table(request.cloud, "cloud"), request.model, context.deadline)
        table = _table(request.cloud)
        wanted = checked_rows(cloth.decode_rows(request.marks, DIMENSIONS, "marks"), "marks", DIMENSIONS, 1, MAX_MARKS)
        least = request.min_confidence if request.HasField("min_confidence") else 0.5
        if np.abs(wanted).max() > 10 or not 0 <= least <= 1:
            raise InvalidInput("marks, min_confidence: expected descriptors that Embed gave, and 0 to 1")
        previous = _moved(cloth.decode_sketch(request.previous), -table) if request.HasField("previous") else None
        gripper = decode_gripper(request.gripper) if request.HasField("gripper") else FRANKA_HAND
        found = marks.locate(reading, wanted, previous, gripper, least)
        pinches = [pinch and replace(pinch, pose=shifted(pinch.pose, table)) for pinch in found.pinches]
        return cloth.encode_located(
            replace(found, points=found.points + table, pinches=pinches, sketch=_moved(found.sketch, table))
        )

    def reads_a_still_sheet() -> object:
        sheet = np.random.default_rng(0).random((2048, 3), np.float32) * np.array([0.5, 0.4, 0.003], np.float32)
        spreads = [embedder.embed(sheet, garment).std(0).min() for garment in embedder.models]
        return np.abs(estimator.flow(sheet, sheet)).mean() < 0.02 and min(spreads) > 0.2

    methods: dict[str, Method] = {"Embed": embed, "Match": match, "EstimateFlow": flow, "Locate": locate}
    models = [*embedder.models.values(), estimator.model]
    return Service(pb.DESCRIPTOR.services_by_name["EmbeddingService"], methods, reads_a_still_sheet, models)


def _table(cloud: pb.Cloud) -> Array:
    return np.array([0, 0, cloud.table_height], np.float32)


def _on_table(cloud: pb.Cloud, name: str) -> Array:
    points: Array = cloth.decode_cloud(cloud, name) - _table(cloud)
    return points


def _moved(sketch: Sketch, offset: Array) -> Sketch:
    return sketch._replace(points=sketch.points + offset)
