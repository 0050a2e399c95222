"""The messages that describe fingers and cups."""

from collections.abc import Sequence
from typing import Any

from graspd.errors import InvalidInput
from graspd.rpc.wire.values import decode_box, encode_box
from graspd.v1 import types_pb2 as pb
from graspd.values.cups import Cup
from graspd.values.effectors import MAX_EFFECTORS, SHIPPED, Effector, find_effector
from graspd.values.grippers import Gripper
from graspd.values.mounted import MAX_BOXES


def encode_gripper(gripper: Gripper) -> pb.Gripper:
    return pb.Gripper(**_fields_of(gripper))


def decode_gripper(message: pb.Gripper) -> Gripper:
    return _decode(Gripper, message)


def encode_effector(effector: Effector) -> pb.Tool:
    if isinstance(effector, Cup):
        return pb.Tool(cup=pb.Cup(**_fields_of(effector)))
    return pb.Tool(fingers=encode_gripper(effector))


def decode_effectors(messages: Sequence[pb.Tool]) -> tuple[Effector, ...]:
    """Cut one past their limit, which is enough for the check to refuse them."""
    return tuple(map(_decode_effector, messages[: MAX_EFFECTORS + 1]))


def _decode_effector(message: pb.Tool) -> Effector:
    match message.WhichOneof("kind"):
        case "name":
            return find_effector(message.name)
        case "fingers":
            return decode_gripper(message.fingers)
        case "cup":
            return _decode(Cup, message.cup)
    raise InvalidInput("tools: expected a name, fingers or a cup in each")


def _fields_of(effector: Effector) -> dict[str, Any]:
    numbers = {name: getattr(effector, name) for name in effector.ranges}
    return {"name": effector.name, "boxes": map(encode_box, effector.boxes), **numbers}


def _decode[Kind: (Gripper, Cup)](kind: type[Kind], message: Any) -> Kind:
    shipped = SHIPPED.get(message.name)
    if isinstance(shipped, kind) and message == _MESSAGES[message.name]:  # Checked already, and its solid is made.
        return shipped
    fields = message.DESCRIPTOR.fields_by_name
    given = [name for name in kind.ranges if not fields[name].has_presence or message.HasField(name)]
    boxes = tuple(map(decode_box, message.boxes[: MAX_BOXES + 1]))
    return kind(message.name, boxes=boxes, **{name: getattr(message, name) for name in given})


_MESSAGES = {name: getattr(encode_effector(each), each.kind) for name, each in SHIPPED.items()}
