"""The goal service."""

from graspd.frame import check_size
from graspd.v1 import goal_pb2 as pb
from graspd.wire import values
from graspd_models.goal.predictor import GoalPredictor
from graspd_services.service import Deadline, Service

DESCRIPTOR = pb.DESCRIPTOR.services_by_name["GoalService"]


def goal_service(predictor: GoalPredictor) -> Service:
    def predict(request: pb.PredictGoalRequest, _: Deadline) -> pb.PredictGoalResponse:
        check_size((request.first.height, request.first.width), "first")
        first, current = (
            values.decode_image(getattr(request, name), name, "u1", (3,)) for name in ("first", "current")
        )
        goal = predictor.goal(first, current, values.decode_pose(request.pose, "pose"), request.action)
        return pb.PredictGoalResponse(pose=values.encode_pose(goal))

    return Service(DESCRIPTOR, {"PredictGoal": predict})
