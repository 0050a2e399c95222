"""The grasp service."""

import logging
from dataclasses import replace

import numpy as np

from graspd.rpc.wire import values
from graspd.v1 import grasp_pb2 as pb
from graspd.values.grippers import FRANKA_HAND
from graspd_models.grasp.planner import Planner
from graspd_models.runtime.folder import MANIFEST, locate, read_manifest
from graspd_models.stages import Search
from graspd_services import stage_wire
from graspd_services.server.service import Context, Service, Shelf
from graspd_services.servicers.trial import block_on_a_table


def service(shelf: Shelf) -> Service:
    planner = shelf[Planner]
    for name, sha256 in planner.model.manifest.calibrated_with.items():
        if read_manifest(locate(name, shelf.models) / MANIFEST).sha256 != sha256:
            logging.getLogger("graspd").warning(
                "Scores were calibrated with another %s model; run graspd train grasp", name
            )

    def search(request: pb.SearchRequest, context: Context) -> pb.SearchResponse:
        views, shapes, wanted = stage_wire.decode_search(request)
        found = planner.search(views, shapes, replace(wanted, deadline=context.deadline))
        return pb.SearchResponse(
            grasps=map(values.encode_grasp, found.grasps), reason=found.reason, partial=found.partial
        )

    def grasps_a_block() -> object:
        view = block_on_a_table()
        top = view.scan.points[view.labels == 1]
        whole = np.concatenate([top[::4] * np.array([1, 1, share], np.float32) for share in (1, 0.75, 0.5, 0.25)])
        return planner.search([view], {1: whole}, Search(FRANKA_HAND, min_score=0.5, seed=0, targets=[1])).grasps

    return Service(pb.DESCRIPTOR.services_by_name["GraspService"], {"Search": search}, grasps_a_block, [planner.model])
