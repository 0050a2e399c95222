"""Why there is no grasp, in the fields that a plan's response and a search's share."""

from collections.abc import Mapping
from typing import Any, Protocol

from graspd.v1 import gateway_pb2, grasp_pb2
from graspd.v1 import types_pb2 as pb
from graspd.values.reasons import Reason

_KNOWN = {reason.value: reason for reason in Reason}


class Explained(Protocol):
    @property
    def reason(self) -> str: ...
    @property
    def reason_code(self) -> Reason: ...
    @property
    def rejections(self) -> Mapping[Reason, int]: ...


def encode_reasons(answer: Explained) -> dict[str, Any]:
    rejections = [
        pb.Rejection(reason=pb.Reason.ValueType(code.value), poses=count) for code, count in answer.rejections.items()
    ]
    return {"reason": answer.reason, "reason_code": answer.reason_code.value, "rejections": rejections}


def decode_reasons(response: gateway_pb2.PlanResponse | grasp_pb2.SearchResponse) -> dict[str, Any]:
    """A newer server may know more codes. Its `reason` still says what they mean."""
    return {
        "reason": response.reason,
        "reason_code": _KNOWN.get(response.reason_code, Reason.NONE),
        "rejections": {_KNOWN[each.reason]: each.poses for each in response.rejections if each.reason in _KNOWN},
    }
