"""The fields that a plan request and a search request share."""

from typing import Any

from graspd.errors import InvalidInput
from graspd.rpc.wire.values import decode_box, encode_box
from graspd.v1 import gateway_pb2, grasp_pb2
from graspd.v1 import types_pb2 as pb
from graspd.values.constraints import MAX_OBSTACLES, Constraints
from graspd.values.plan import Mode

_MODES: dict[Mode, int] = {"free": pb.SEARCH_MODE_UNSPECIFIED, "top_down": pb.SEARCH_MODE_TOP_DOWN}
_MODE_NAMES = {number: name for name, number in _MODES.items()}


def encode_constraints(constraints: Constraints, mode: Mode) -> dict[str, Any]:
    workspace, cone, sphere = constraints.workspace, constraints.approach, constraints.reach
    return {
        "workspace": None if workspace is None else encode_box(workspace),
        "approach": cone and pb.Cone(**cone._asdict()),
        "obstacles": map(encode_box, constraints.obstacles),
        "reach": sphere and pb.Sphere(**sphere._asdict()),
        "mode": _MODES[mode],
    }


def decode_constraints(request: gateway_pb2.PlanRequest | grasp_pb2.SearchRequest) -> dict[str, Any]:
    """As keywords of `PlanOptions`, which checks them."""
    if request.mode not in _MODE_NAMES:
        raise InvalidInput(f"mode: no mode {request.mode}")
    return {
        "workspace": decode_box(request.workspace) if request.HasField("workspace") else None,
        "approach": (request.approach.direction[:4], request.approach.angle) if request.HasField("approach") else None,
        "obstacles": [decode_box(box) for box in request.obstacles[: MAX_OBSTACLES + 1]],
        "reach": (request.reach.centre[:4], request.reach.radius) if request.HasField("reach") else None,
        "mode": _MODE_NAMES[request.mode],
    }
