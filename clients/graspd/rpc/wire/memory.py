"""The `Memory` message."""

from graspd.errors import InvalidInput
from graspd.rpc.wire.values import decode_pose, encode_pose
from graspd.v1 import gateway_pb2 as pb
from graspd.values.constraints import MAX_COORDINATE
from graspd.values.memory import MAX_TRACKED, Memory, Tracked

MAX_ID = 2**31 - 1 - MAX_TRACKED  # Ids are sent as int32 labels.


def encode_memory(memory: Memory) -> pb.Memory:
    return pb.Memory(
        objects=[pb.TrackedObject(**each._asdict()) for each in memory.objects],
        next_id=memory.next_id,
        favourite=None if memory.favourite is None else encode_pose(memory.favourite),
        favourite_gripper=memory.favourite_gripper,
    )


def decode_memory(message: pb.Memory) -> Memory:
    if len(message.objects) > MAX_TRACKED or message.next_id > MAX_ID:
        raise InvalidInput(f"memory: expected at most {MAX_TRACKED} objects and ids up to {MAX_ID}; begin a new one")
    objects = tuple(_decode_tracked(each, message.next_id) for each in message.objects)
    if len({each.id for each in objects}) < len(objects):
        raise InvalidInput("memory.objects: an id is given twice")
    favourite = decode_pose(message.favourite, "memory.favourite") if message.HasField("favourite") else None
    return Memory(objects, max(message.next_id, 1), favourite, message.favourite_gripper)


def _decode_tracked(message: pb.TrackedObject, next_id: int) -> Tracked:
    centre = message.centre[:4]
    if len(centre) != 3 or not all(abs(value) < MAX_COORDINATE for value in (*centre, message.radius)):
        raise InvalidInput("memory.objects: expected a finite x, y, z and radius for each")
    if not 0 < message.id < next_id or message.radius < 0:
        raise InvalidInput("memory.objects: expected positive radii, and positive ids below next_id")
    spread, color = tuple(message.spread[:4]), tuple(message.mean_color[:4])
    if not {len(spread), len(color)} <= {0, 3} or not all(0 <= value < MAX_COORDINATE for value in spread + color):
        raise InvalidInput("memory.objects: expected none or three values of 0 or more, in spread and in mean_color")
    return Tracked(message.id, (centre[0], centre[1], centre[2]), message.radius, message.unseen, spread, color)
