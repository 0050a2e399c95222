"""The goal service."""

import numpy as np

from graspd.rpc.wire import values
from graspd.v1 import goal_pb2 as pb
from graspd.values.frame import check_size
from graspd_models.goal.predictor import MAX_COORDINATE, GoalPredictor
from graspd_services.server.service import Context, Service, Shelf


def service(shelf: Shelf) -> Service:
    predictor = shelf[GoalPredictor]

    def predict(request: pb.PredictGoalRequest, _: Context) -> pb.PredictGoalResponse:
        check_size((request.first.height, request.first.width), "first")
        first, current = (
            values.decode_image(getattr(request, name), name, "u1", (3,)) for name in ("first", "current")
        )
        goal = predictor.goal(first, current, values.decode_pose(request.pose, "pose"), request.action)
        return pb.PredictGoalResponse(pose=values.encode_pose(goal))

    def stays_in_reach() -> object:
        grey = np.full((*predictor.models[0].input_shapes["first"][2:], 3), 110, np.uint8)
        return np.abs(predictor.goal(grey, grey, np.eye(4), "grab red")[:3, 3]).max() < MAX_COORDINATE

    return Service(
        pb.DESCRIPTOR.services_by_name["GoalService"], {"PredictGoal": predict}, stays_in_reach, predictor.models
    )
