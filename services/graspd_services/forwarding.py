"""A service that runs elsewhere, offered by the gateway as if it were its own."""

from functools import partial
from typing import Any

from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from graspd.errors import Unavailable
from graspd.transport import open_channel, translated_errors
from graspd_services.service import Deadline, Service


def forwarded(descriptor: ServiceDescriptor, name: str, address: str | None) -> Service:
    channel: Any = address and open_channel(address)

    def call(method: MethodDescriptor, request: Message, deadline: Deadline) -> Message:
        if not address:
            raise Unavailable(f"this gateway has no {name} service; start it with --{name} ADDRESS")
        send = channel.unary_unary(f"/{descriptor.full_name}/{method.name}")
        with translated_errors(f"the {name} service at {address}"):
            return GetMessageClass(method.output_type).FromString(
                send(request.SerializeToString(), deadline.remaining())
            )

    return Service(descriptor, {method.name: partial(call, method) for method in descriptor.methods})
