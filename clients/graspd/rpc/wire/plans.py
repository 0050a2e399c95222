"""The gateway's plan request and response."""

from collections.abc import Sequence
from typing import Any

from graspd.errors import InvalidInput
from graspd.rpc.wire import values
from graspd.rpc.wire.containers import decode_container, decode_status, encode_container, encode_status
from graspd.rpc.wire.grasps import decode_failure, decode_grasp, encode_failure, encode_grasp, read_box, write_box
from graspd.rpc.wire.grippers import decode_effectors, decode_gripper, encode_effector, encode_gripper
from graspd.rpc.wire.memory import decode_memory, encode_memory
from graspd.rpc.wire.options import decode_options, encode_options
from graspd.rpc.wire.reasons import decode_reasons, encode_reasons
from graspd.v1 import gateway_pb2 as pb
from graspd.values.containers import MAX_CONTAINERS
from graspd.values.effectors import Effector, find_effector
from graspd.values.frame import Frame
from graspd.values.grippers import FRANKA_HAND, Gripper
from graspd.values.labels import checked_labels
from graspd.values.options import MAX_AVOIDED, PlanOptions, Target
from graspd.values.plan import FrameName, Plan, status_for
from graspd.values.unused_pose import check_unused_pose

_FRAMES: dict[FrameName, pb.ResultFrame.ValueType] = {"world": pb.RESULT_FRAME_WORLD, "camera": pb.RESULT_FRAME_CAMERA}
_FRAME_NAMES = {number: name for name, number in _FRAMES.items()}


def write_request(request: pb.PlanRequest, views: list[Frame], options: PlanOptions) -> None:
    check_unused_pose(views[0], options)
    for view in views:
        values.write_view(request.views.add(), view)
    frame = views[0]
    settings = pb.PlanRequest(
        avoid=map(encode_failure, options.avoid),
        **_encode_effectors(options.gripper),
        **encode_options(options, pb.PlanRequest),
    )
    match options.target:
        case None:
            pass
        case str(name):
            settings.target_name = name
        case int(label):
            settings.target_object_id = label
        case tuple((column, row)):
            settings.target_pixel.CopyFrom(pb.Pixel(column=column, row=row))
        case mask:
            frame.check_aligned(mask, "target")
            settings.target_mask.CopyFrom(values.encode_image(mask, "u1"))
    if options.labels is not None:
        settings.labels.CopyFrom(values.encode_labels(checked_labels(options.labels, frame.depth.shape)))
    request.MergeFrom(settings)


def decode_request(request: pb.PlanRequest) -> tuple[list[Frame], PlanOptions]:
    if len(request.avoid) > MAX_AVOIDED:
        raise InvalidInput(f"avoid: expected at most {MAX_AVOIDED} grasps, got {len(request.avoid)}")
    effectors = _decode_effectors(request)
    options = PlanOptions(
        gripper=effectors,
        target=_decode_target(request),
        labels=values.decode_labels(request.labels) if request.HasField("labels") else None,
        avoid=[decode_failure(grasp, effectors) for grasp in request.avoid],
        **decode_options(request),
    )
    return values.decode_views(request.views), options


def _encode_effectors(effectors: Sequence[Effector]) -> dict[str, Any]:
    match effectors:
        case [Gripper() as only]:
            return {"gripper_description": encode_gripper(only)}
    return {"tools": map(encode_effector, effectors)}


def _decode_effectors(request: pb.PlanRequest) -> tuple[Effector, ...]:
    if request.tools and request.WhichOneof("gripper"):
        raise InvalidInput("tools: give these or a gripper, not both")
    if request.HasField("gripper_description"):
        return (decode_gripper(request.gripper_description),)
    return decode_effectors(request.tools) or (find_effector(request.gripper_name or FRANKA_HAND),)


def _decode_target(request: pb.PlanRequest) -> Target | None:
    if request.HasField("target_mask"):
        return values.decode_image(request.target_mask, "target_mask", "u1").astype(bool)
    if request.HasField("target_pixel"):
        return request.target_pixel.column, request.target_pixel.row
    if request.HasField("target_name"):
        return request.target_name
    return request.target_object_id if request.HasField("target_object_id") else None


def encode_plan(plan: Plan) -> pb.PlanResponse:
    response = pb.PlanResponse(
        grasps=map(encode_grasp, plan.grasps),
        partial=plan.partial,
        frame=_FRAMES[plan.frame],
        gripper=plan.gripper,
        timestamp=plan.timestamp,
        depth_scale=plan.depth_scale,
        timings=plan.timings,
        memory=encode_memory(plan.memory) if plan.memory else None,
        labels=None if plan.labels is None else values.encode_labels(plan.labels),
        clouds=values.encode_clouds(plan.shapes, plan.doubts),
        status=encode_status(plan.status),
        containers=map(encode_container, plan.containers),
        **encode_reasons(plan),
    )
    for identity, box in plan.objects.items():
        write_box(response.objects[identity], box)
    return response


def decode_plan(response: pb.PlanResponse, effectors: Sequence[Effector]) -> Plan:
    frame, reasons = _FRAME_NAMES[response.frame], decode_reasons(response)
    return Plan(
        grasps=[decode_grasp(grasp, effectors, frame) for grasp in response.grasps],
        partial=response.partial,
        frame=frame,
        gripper=response.gripper,
        timestamp=response.timestamp if response.HasField("timestamp") else None,
        depth_scale=response.depth_scale,
        timings=dict(response.timings),
        labels=values.decode_labels(response.labels).copy() if response.HasField("labels") else None,
        shapes=values.decode_clouds(response.clouds),
        doubts=values.decode_doubts(response.clouds),
        memory=decode_memory(response.memory) if response.HasField("memory") else None,
        status=decode_status(response.status, otherwise=status_for(reasons["reason_code"])),
        containers=list(map(decode_container, response.containers[:MAX_CONTAINERS])),
        objects={identity: read_box(box) for identity, box in sorted(response.objects.items())},
        **reasons,
    )
