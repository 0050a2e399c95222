"""A plan's options, in whichever request has fields of their names: the gateway's, or the grasp stage's."""

from collections.abc import Callable
from dataclasses import fields
from functools import cache
from typing import Any, NamedTuple

from google.protobuf.descriptor import Descriptor
from google.protobuf.message import Message

from graspd.errors import InvalidInput
from graspd.rpc.wire.arms import decode_arm, encode_arm
from graspd.rpc.wire.containers import decode_container, encode_container
from graspd.rpc.wire.memory import decode_memory, encode_memory
from graspd.rpc.wire.values import decode_box, encode_box
from graspd.v1 import types_pb2 as pb
from graspd.values.arm import MAX_JOINTS
from graspd.values.constraints import MAX_OBSTACLES
from graspd.values.options import Mode, PlanOptions

_MODES: dict[Mode, int] = {"free": pb.SEARCH_MODE_UNSPECIFIED, "top_down": pb.SEARCH_MODE_TOP_DOWN}
_MODE_NAMES = {number: name for name, number in _MODES.items()}
_IN_FORMS_OF_THEIR_OWN = ("gripper", "target", "labels", "avoid")  # Each request writes these itself.


class _Codec(NamedTuple):
    """By default, a value travels as it is."""

    encode: Callable[[Any], object] = lambda value: value
    decode: Callable[[Any], object] = lambda value: value


def _decode_mode(number: int) -> Mode:
    if number not in _MODE_NAMES:
        raise InvalidInput(f"mode: no mode {number}")
    return _MODE_NAMES[number]


# Lists are cut one past their limit, which is enough for the check to refuse them.
_CODECS = {
    "workspace": _Codec(encode_box, decode_box),
    "container": _Codec(encode_container, decode_container),
    "approach": _Codec(lambda cone: pb.Cone(**cone._asdict()), lambda cone: (cone.direction[:4], cone.angle)),
    "obstacles": _Codec(
        lambda boxes: map(encode_box, boxes), lambda boxes: list(map(decode_box, boxes[: MAX_OBSTACLES + 1]))
    ),
    "reach": _Codec(lambda ball: pb.Sphere(**ball._asdict()), lambda ball: (ball.centre[:4], ball.radius)),
    "arm": _Codec(encode_arm, decode_arm),
    "joints": _Codec(lambda joints: pb.JointPositions(positions=joints), lambda at: at.positions[: MAX_JOINTS + 1]),
    "mode": _Codec(_MODES.get, _decode_mode),
    "memory": _Codec(encode_memory, decode_memory),
}


def encode_options(options: PlanOptions, request_type: type[Message]) -> dict[str, Any]:
    """As keywords of `request_type`."""
    codecs = _codecs_of(request_type.DESCRIPTOR)
    return {
        name: codec.encode(value) for name, codec in codecs.items() if (value := getattr(options, name)) is not None
    }


def decode_options(request: Message) -> dict[str, Any]:
    """As keywords of `PlanOptions`, which checks them."""
    return {
        name: codec.decode(getattr(request, name))
        for name, codec in _codecs_of(request.DESCRIPTOR).items()
        if not request.DESCRIPTOR.fields_by_name[name].has_presence or request.HasField(name)
    }


@cache
def _codecs_of(request: Descriptor) -> dict[str, _Codec]:
    names = [option.name for option in fields(PlanOptions) if option.name not in _IN_FORMS_OF_THEIR_OWN]
    return {name: _CODECS.get(name, _Codec()) for name in names if name in request.fields_by_name}
