"""Parsing a request, once it is known not to swell: two bytes of an empty repeated message can become a hundred."""

from collections.abc import Iterator

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import DecodeError, Message

from graspd.errors import InvalidInput

MAX_STRUCTURE, MAX_FIELDS = 1 << 19, 8192  # Bytes outside images and clouds; and fields looked at to find them.
SMALL = 4096  # A message under this counts as structure whole, unopened.
_FIXED_LENGTHS = {1: 8, 5: 4}


def parse(kind: type[Message], data: bytes) -> Message:
    try:
        if len(data) > MAX_STRUCTURE:
            structure = 0
            for count, length in enumerate(_structure(kind.DESCRIPTOR, memoryview(data))):  # type: ignore[arg-type]
                if (structure := structure + length) > MAX_STRUCTURE or count > MAX_FIELDS:
                    raise InvalidInput(
                        f"request: it has over {MAX_FIELDS} fields, "
                        f"or over {MAX_STRUCTURE >> 10} KiB outside its images and clouds"
                    )
        return kind.FromString(data)
    except DecodeError, IndexError, KeyError:
        raise InvalidInput(f"request: the bytes are not a whole {kind.__name__}; are they truncated?") from None


def _structure(descriptor: Descriptor, data: memoryview) -> Iterator[int]:
    at = 0
    while at < len(data):
        tag, at = _varint(data, at)
        if tag & 7 == 0:
            length, at = 0, _varint(data, at)[1]
        else:
            length, at = _varint(data, at) if tag & 7 == 2 else (_FIXED_LENGTHS[tag & 7], at)
        field = descriptor.fields_by_number.get(tag >> 3 & 0x1FFFFFFF)
        if field and field.message_type and length > SMALL:
            yield from _structure(field.message_type, data[at : at + length])
        else:
            yield 0 if field and field.type == FieldDescriptor.TYPE_BYTES else length
        at += length


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    value = 0
    for index in range(10):
        value |= (data[at + index] & 127) << 7 * index
        if data[at + index] < 128:
            return value, at + index + 1
    raise DecodeError
