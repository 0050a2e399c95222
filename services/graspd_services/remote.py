"""A gateway's calls to services that run elsewhere."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import grpc
import numpy as np
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from graspd.errors import DeadlineExceeded, Unauthenticated, Unavailable
from graspd.geometry import Array
from graspd.rpc.connection import Call, Connection
from graspd.rpc.credentials import Credentials
from graspd.rpc.transport import REQUEST_ID, translated_errors
from graspd.rpc.wire import values
from graspd.v1 import detection_pb2, shape_pb2
from graspd_models.pipeline import Pipeline
from graspd_models.scene.scan import Detected, Scan
from graspd_models.scene.scene import Scene, Shapes
from graspd_models.stages import Found, NamedBox, Naming, Search
from graspd_services import stage_wire
from graspd_services.server.service import Context, Service
from graspd_services.servicers import STAGES

RELAY_SECONDS = 0.002  # Kept back from the deadline, to pass the answer on.


class _Link(Connection):
    on_fast_link = True


class Peer:
    def __init__(self, name: str, address: str | None, credentials: Credentials | None) -> None:
        (self.descriptor,) = import_module(f"graspd.v1.{name}_pb2").DESCRIPTOR.services_by_name.values()
        self._name, self._connection = name, _Link(address, credentials=credentials) if address else None

    def call(self, method: str, request: Message, context: Context) -> Any:
        if not self._connection:
            raise Unavailable(f"this gateway has no {self._name} service; start it with --{self._name} ADDRESS")
        who = f"the {self._name} {'stage' if self._name in STAGES else 'service'} at {self._connection.address}"
        decode = GetMessageClass(self.descriptor.methods_by_name[method].output_type).FromString
        data, seconds = request.SerializeToString(), context.deadline.remaining() - RELAY_SECONDS
        answer = self._connection.send(
            Call(f"{self.descriptor.full_name}/{method}", data, decode, seconds, ((REQUEST_ID, context.request_id),))
        )
        context.deadline.on_cancel = answer.cancel
        try:
            context.deadline.remaining()  # It may have been cancelled just before the line above.
            with translated_errors(who):
                return decode(answer.result())
        except grpc.FutureCancelledError:
            raise DeadlineExceeded("the caller has gone") from None
        except Unauthenticated:  # The fault is the gateway's, not its caller's.
            raise Unavailable(f"{who} refuses this gateway's token") from None
        finally:
            answer.cancel()
            context.deadline.on_cancel = None


def forwarded(peer: Peer) -> Service:
    """Offered by the gateway as if it were its own."""
    return Service(
        peer.descriptor, {method.name: partial(peer.call, method.name) for method in peer.descriptor.methods}
    )


def remote_pipeline(peers: Mapping[str, Peer], context: Context) -> Pipeline:
    calls = _Calls(peers, context)
    return Pipeline(calls, calls, calls, calls)


@dataclass(frozen=True)
class _Calls:
    """The stages, for one request."""

    peers: Mapping[str, Peer]
    context: Context

    def detect(self, scan: Scan) -> Detected:
        request = detection_pb2.DetectRequest(scene=stage_wire.encode_scene(scan, with_color=True))
        return stage_wire.decode_detected(self._call("detection", "Detect", request), scan)

    def name(self, color: Array) -> Naming:
        response = self._call("detection", "Name", detection_pb2.NameRequest(color=values.encode_image(color, "u1")))
        return Naming([NamedBox(box.name, np.array(box.corners)) for box in response.boxes], list(response.classes))

    def complete(self, scan: Scan, labels: Array) -> Shapes:
        request = shape_pb2.CompleteRequest(
            scene=stage_wire.encode_scene(scan, with_color=True), labels=values.encode_labels(labels)
        )
        clouds = self._call("shape", "Complete", request).clouds
        return Shapes(values.decode_clouds(clouds), values.decode_doubts(clouds))

    def search(self, scene: Scene, search: Search) -> Found:
        response = self._call("grasp", "Search", stage_wire.encode_search(scene, search))
        return stage_wire.decode_found(response, search)

    def _call(self, stage: str, method: str, request: Message) -> Any:
        return self.peers[stage].call(method, request, self.context)
