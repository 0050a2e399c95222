"""The embedding service's calls. A cloud is N×3 points or a `Capture`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from graspd.capture import Capture
from graspd.errors import InvalidInput
from graspd.geometry import Array, as_number
from graspd.rpc.connection import Call, Connection
from graspd.rpc.wire import cloth
from graspd.rpc.wire.grippers import encode_gripper
from graspd.v1 import embedding_pb2 as pb
from graspd.values.cloth import (
    DIMENSIONS,
    MAX_MARKS,
    Located,
    Marks,
    Matches,
    checked_cloud,
    checked_rows,
    descriptors_at,
    nearest_rows,
)
from graspd.values.effectors import find_fingers
from graspd.values.grippers import FRANKA_HAND, Gripper

SERVICE = "graspd.v1.EmbeddingService"
Cloud = ArrayLike | Capture


def embed(
    connection: Connection,
    points: Cloud,
    model: str = "towel",
    *,
    table_height: float = 0,
    timeout: float | None = None,
) -> Call[Array]:
    """N×D descriptors in the points' order, compared by Euclidean distance."""
    request = pb.EmbedRequest(cloud=cloth.encode_cloud(points, table_height, "points"), model=str(model))

    def decode(data: bytes) -> Array:
        response = pb.EmbedResponse.FromString(data)
        return cloth.decode_rows(response.descriptors, response.dimensions, "descriptors")

    return connection.prepare(f"{SERVICE}/Embed", request, decode, timeout)


def match(
    connection: Connection,
    source: Cloud,
    target: Cloud,
    model: str = "towel",
    *,
    table_height: float = 0,
    timeout: float | None = None,
) -> Call[Matches]:
    """Of the garment's symmetric readings, it takes the one in which the points moved least."""
    request = pb.MatchRequest(**_pair(source, target, table_height), model=str(model))

    def decode(data: bytes) -> Matches:
        response = pb.MatchResponse.FromString(data)
        indices, confidence = np.frombuffer(response.indices, "<i4"), np.frombuffer(response.confidence, "<f4")
        return Matches(indices.copy(), cloth.decode_rows(response.points, 3, "points"), confidence.copy())

    return connection.prepare(f"{SERVICE}/Match", request, decode, timeout)


def flow(
    connection: Connection, source: Cloud, target: Cloud, *, table_height: float = 0, timeout: float | None = None
) -> Call[Array]:
    """N×3 metres that the source's points move, for clouds up to about 0.2 s apart."""
    return connection.prepare(
        f"{SERVICE}/EstimateFlow",
        pb.EstimateFlowRequest(**_pair(source, target, table_height)),
        lambda data: cloth.decode_rows(pb.EstimateFlowResponse.FromString(data).flow, 3, "flow"),
        timeout,
    )


def mark(
    connection: Connection,
    reference: Cloud,
    marks: ArrayLike,
    model: str = "towel",
    *,
    table_height: float = 0,
    timeout: float | None = None,
) -> Call[Marks]:
    """Remember M×3 points of a reference cloud, which is best flat, for `locate`."""
    points = checked_cloud(reference.points() if isinstance(reference, Capture) else reference, table_height)
    rows, call = (
        nearest_rows(points, marks),
        embed(connection, points, model, table_height=table_height, timeout=timeout),
    )
    return Call(
        call.method,
        call.request,
        lambda data: Marks(model, descriptors_at(points, call.decode(data), rows)),
        call.seconds,
    )


def locate(
    connection: Connection,
    points: Cloud,
    marks: Marks,
    previous: Located | None = None,
    *,
    gripper: str | Gripper = FRANKA_HAND.name,
    min_confidence: float = 0.5,
    table_height: float = 0,
    timeout: float | None = None,
) -> Call[Located]:
    """Each mark's point and a pinch for it. With the `previous` answer, each stays on its own corner."""
    if not isinstance(marks, Marks) or not isinstance(previous, Located | None):
        raise InvalidInput("marks, previous: expected what mark gave, and what locate gave")
    hand = find_fingers(gripper)
    request = pb.LocateRequest(
        cloud=cloth.encode_cloud(points, table_height, "points"),
        model=str(marks.model),
        marks=cloth.encode_rows(checked_rows(marks.descriptors, "marks", DIMENSIONS, 1, MAX_MARKS)),
        previous=cloth.encode_sketch(previous.sketch) if previous else None,
        gripper=encode_gripper(hand),
        min_confidence=as_number(min_confidence, "min_confidence"),
    )
    return connection.prepare(
        f"{SERVICE}/Locate",
        request,
        lambda data: cloth.decode_located(pb.LocateResponse.FromString(data), hand),
        timeout,
    )


def _pair(source: Cloud, target: Cloud, table_height: float) -> dict[str, Any]:
    return {
        name: cloth.encode_cloud(each, table_height, name) for name, each in (("source", source), ("target", target))
    }
