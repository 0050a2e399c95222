"""The shape service."""

import numpy as np

from graspd.rpc.wire import values
from graspd.v1 import shape_pb2 as pb
from graspd_models.shape.completer import Completer
from graspd_services import stage_wire
from graspd_services.server.service import Context, Service, Shelf
from graspd_services.servicers.trial import block_on_a_table


def service(shelf: Shelf) -> Service:
    completer = shelf[Completer]

    def complete(request: pb.CompleteRequest, _: Context) -> pb.CompleteResponse:
        return pb.CompleteResponse(
            clouds=values.encode_clouds(*completer.complete(*stage_wire.decode_labelled(request)))
        )

    def fills_in_a_block() -> object:
        sides = np.ptp(completer.complete(*block_on_a_table()).clouds[1], axis=0)
        return sides.min() > 0.02 and sides.max() < 0.12

    return Service(
        pb.DESCRIPTOR.services_by_name["ShapeService"], {"Complete": complete}, fills_in_a_block, [completer.model]
    )
