"""The grasp service."""

import logging
from dataclasses import replace

import numpy as np

from graspd.v1 import grasp_pb2 as pb
from graspd.values.cups import CUPS
from graspd.values.grippers import FRANKA_HAND
from graspd.values.options import PlanOptions
from graspd_models.grasp.planner import Planner
from graspd_models.grasp.warming import compile_checks
from graspd_models.runtime.folder import changed_partners, migrate_command
from graspd_models.scene.scene import Scene
from graspd_models.stages import Search
from graspd_services import stage_wire
from graspd_services.server.service import Context, Service, Shelf
from graspd_services.servicers.trial import block_on_a_table


def service(shelf: Shelf) -> Service:
    planner = shelf[Planner]
    models = [critic.model for critic in planner.critics.values()]
    for name in sorted({name for model in models for name in changed_partners(model.manifest, shelf.models)}):
        # The fix depends on whose critic it is, which only the migration works out.
        fix = f"{migrate_command(shelf.models)} says what to do" if shelf.models else "run graspd train grasp"
        logging.getLogger("graspd").warning("Scores were calibrated with another %s model; %s", name, fix)

    def search(request: pb.SearchRequest, context: Context) -> pb.SearchResponse:
        scene, wanted = stage_wire.decode_search(request)
        return stage_wire.encode_found(planner.search(scene, replace(wanted, deadline=context.deadline)))

    def grasps_a_block() -> object:
        view = block_on_a_table()
        top = view.scan.points[view.labels == 1]
        whole = np.concatenate([top[::4] * np.array([1, 1, share], np.float32) for share in (1, 0.75, 0.5, 0.25)])
        # A check is compiled when it first runs, and that must not be during a request.
        scene = Scene([view], {1: whole})
        compile_checks(scene, planner.critics["fingers"])
        searches = (Search(PlanOptions(gripper=(each,)), [1]) for each in (FRANKA_HAND, CUPS["cup_20"]))
        return all(planner.search(scene, each).grasps for each in searches)

    return Service(pb.DESCRIPTOR.services_by_name["GraspService"], {"Search": search}, grasps_a_block, models)
