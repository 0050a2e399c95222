"""Sends a server valid requests of every method, each spoiled at random in its fields or its bytes.

python benchmarks/malformed.py [--count 100000]
"""

import random
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import typer
from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor import FieldDescriptor
from rich.progress import track

from graspd import CUPS, GRIPPERS, Capture, Client, Frame, Grasp, Intrinsics, Memory
from graspd.rpc.calls import cloth, grasping, stacking
from graspd.rpc.wire import values
from graspd.v1 import detection_pb2, gateway_pb2, shape_pb2
from graspd.values.kinds import Kind
from graspd.values.options import PlanOptions
from graspd_models.scene.reduction import reduce_frame
from graspd_models.scene.scan import Labelled
from graspd_models.scene.scene import Enclosure, Floor, Scene
from graspd_models.stages import Search
from graspd_services import stage_wire
from graspd_services.process import running_server

FLOATS = (0, -1, 1, 2, np.nan, np.inf, -np.inf, 1e-30, 1e-6, 1e3, 1e9, 3e38, -3e38, 1e300, 5e-324)
INTEGERS = (0, 1, 2, 3, 31, 255, 8192, 65_536, 2**31 - 1, 2**32 - 1, 2**63, 2**64 - 1, -1, -(2**31))
TEXTS = ("", " ", "towel", "cup", "grab red", "{0}%s\n\0", "é" * 20_000)


def valid_requests(client: Client) -> list[tuple[str, Any]]:
    """Small, with every option set somewhere."""
    labels, pose = np.zeros((72, 96), np.int32), np.diag([1.0, -1, -1, 1])
    labels[31:41, 42:54], pose[2, 3] = 1, 0.6
    color = np.full((72, 96, 3), 90, np.uint8)
    frame = Frame(0.6 - 0.05 * labels, Intrinsics(140, 140, 48, 36), color, pose, 5.0)
    plan, scene = client.plan(frame, labels=labels, memory=Memory(), min_score=0), reduce_frame(frame)
    scene = replace(scene, kinds=(Kind.LOOSE * labels).astype(np.uint8), unsensed=labels < 0)
    floors, enclosures = (
        [Floor(np.eye(4), [1])],
        [Enclosure(np.eye(4), np.ones(3), np.array([[(1, 0, 0), (2, 1, 1.0)]]))],
    )
    box, sheet = ((-1, -1, -0.1), (1, 1, 1)), np.random.default_rng(0).random((100, 3)) * (0.4, 0.4, 0.003)
    marks, capture = client.mark(sheet, sheet[:2]), Capture([frame], box, [labels >= 0], 0.02)
    limits: Any = {
        "workspace": box,
        "approach": ((0, 0, -1), 1),
        "obstacles": [((1, 1, 1), (2, 2, 2))],
        "reach": ((0, 0, 0), 2),
    }
    calls: list[Any] = [
        grasping.plan(client, frame, table_height=0, avoid=plan.grasps[:1], target=(48, 36), **limits),
        grasping.plan(client, [frame, frame], labels=labels, target=labels > 0, details=True, mode="top_down"),
        grasping.plan(client, replace(frame, color=None), memory=client.plan(frame, memory=Memory()).memory, target=1),
        grasping.detect(client, frame),
        grasping.complete(client, frame, labels),
        grasping.report(client, plan.grasps[0], True),
        cloth.embed(client, capture),
        cloth.match(client, sheet, sheet),
        cloth.flow(client, sheet, sheet),
        cloth.locate(client, sheet, marks, client.locate(sheet, marks)),
        stacking.goal(client, color, color, pose, "grab red"),
    ]
    requests = [(call.method, _request_type(call.method).FromString(call.request)) for call in calls]
    encoded, shapes = stage_wire.encode_scene(scene, True), {1: scene.points[labels == 1]}
    options = PlanOptions(gripper=(GRIPPERS["robotiq_2f85"], CUPS["cup_20"]), min_score=0)
    search = Search(options, [1], avoid=[Grasp(pose, 0, 0, 0)], favourite=pose)
    return [
        *requests,
        ("graspd.v1.GatewayService/PlanStream", gateway_pb2.PlanStreamRequest(request=requests[0][1])),
        ("graspd.v1.DetectionService/Detect", detection_pb2.DetectRequest(scene=encoded)),
        ("graspd.v1.DetectionService/Name", detection_pb2.NameRequest(color=encoded.color)),
        (
            "graspd.v1.ShapeService/Complete",
            shape_pb2.CompleteRequest(scene=encoded, labels=values.encode_labels(labels)),
        ),
        (
            "graspd.v1.GraspService/Search",
            stage_wire.encode_search(
                Scene([Labelled(scene, labels)] * 2, shapes, np.eye(4), floors, enclosures), search
            ),
        ),
    ]


def spoiled(request: Any, rng: random.Random) -> bytes:
    if rng.random() < 0.3:
        return _garbled(request.SerializeToString(), rng)
    copy = type(request)()
    copy.CopyFrom(request)
    for _ in range(rng.choice((1, 1, 2, 4))):
        _spoil_field(*rng.choice(list(_fields(copy))), rng)
    return bytes(copy.SerializeToString())


def statuses(client: Client, requests: list[tuple[str, Any]], seeds: range) -> Iterator[tuple[int, str, str]]:
    """For each seed: it, the method, and the status's name."""
    for seed in seeds:
        rng = random.Random(seed)
        method, request = rng.choice(requests)
        yield seed, method, client.channel.unary_unary(f"/{method}").future(spoiled(request, rng), 10).code().name


def main(count: int = 100_000, first: int = 0, callers: int = 2) -> None:
    with running_server() as server, Client(server.address) as client, ThreadPoolExecutor(callers) as pool:
        requests, counts, starts = valid_requests(client), Counter[str](), range(first, first + count, 100)
        batches = pool.map(lambda start: list(statuses(client, requests, range(start, start + 100))), starts)
        for seed, method, status in (each for batch in track(batches, "Sending", len(starts)) for each in batch):
            counts[status] += 1
            if status not in ("OK", "INVALID_ARGUMENT"):
                print(f"seed {seed}: {method}: {status}", flush=True)
        print(dict(counts), "and the server is", "running" if server.process.poll() is None else "dead")


def _request_type(method: str) -> Any:
    pool: Any = descriptor_pool.Default()
    return message_factory.GetMessageClass(pool.FindMethodByName(method.replace("/", ".")).input_type)


def _fields(message: Any) -> Iterator[tuple[Any, Any]]:
    yield from ((message, field) for field in message.DESCRIPTOR.fields)
    for field, value in message.ListFields():
        for child in () if not field.message_type else value[:2] if field.is_repeated else [value]:
            yield from _fields(child)


def _spoil_field(message: Any, field: Any, rng: random.Random) -> None:
    value = getattr(message, field.name)
    if rng.random() < 0.15:
        message.ClearField(field.name)
    elif field.is_repeated and (field.message_type or not value or rng.random() < 0.2):
        empty = message_factory.GetMessageClass(field.message_type)() if field.message_type else 1
        value.extend([value[0] if value and rng.random() < 0.5 else empty] * rng.choice((1, 2, 9, 300)))
    elif field.message_type:
        value.Clear()
        value.SetInParent()
    else:
        with suppress(ValueError, TypeError):  # The field's type cannot hold it.
            if field.is_repeated:
                index = rng.randrange(len(value))
                value[index] = _odd(field, value[index], rng)
            else:
                setattr(message, field.name, _odd(field, value, rng))


def _odd(field: Any, value: Any, rng: random.Random) -> Any:
    match field.type:
        case FieldDescriptor.TYPE_BYTES:
            return _garbled(value, rng)
        case FieldDescriptor.TYPE_STRING:
            return rng.choice(TEXTS)
        case FieldDescriptor.TYPE_BOOL:
            return not value
        case FieldDescriptor.TYPE_DOUBLE | FieldDescriptor.TYPE_FLOAT:
            return rng.choice((*FLOATS, -value, 1000 * value, value / 1000))
    return rng.choice(INTEGERS)


def _garbled(data: bytes, rng: random.Random) -> bytes:
    at, length = rng.randint(0, len(data)), rng.choice((1, 4, 64, 4096))
    with np.errstate(over="ignore"):
        number = np.float32(rng.choice(FLOATS)).tobytes()
    return rng.choice(
        (
            data[:at],
            data[at:],
            data + data,
            rng.randbytes(rng.choice((length, len(data)))),
            data[:at] + rng.randbytes(min(length, len(data) - at)) + data[at + length :],
            data[: at & ~3]
            + (number * (length // 4 + 1) + data[(at & ~3) + 4 * (length // 4 + 1) :])[: len(data) - (at & ~3)],
            (number * len(data))[: len(data)],
            (data[:12] * len(data))[: len(data)],
        )
    )


if __name__ == "__main__":
    typer.run(main)
