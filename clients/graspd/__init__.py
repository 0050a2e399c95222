"""The graspd client. Importing it loads only numpy, grpcio and protobuf."""

from graspd.client import Client, PlanStream
from graspd.errors import DeadlineExceeded, GraspdError, InvalidInput, Overloaded, ServerError, Unavailable
from graspd.frame import Frame, Intrinsics
from graspd.grippers import GRIPPERS, Gripper
from graspd.plan import Detection, Grasp, Plan
from graspd.protocols import Camera, GraspPlanner, Robot

__all__ = [
    "GRIPPERS",
    "Camera",
    "Client",
    "DeadlineExceeded",
    "Detection",
    "Frame",
    "Grasp",
    "GraspPlanner",
    "GraspdError",
    "Gripper",
    "Intrinsics",
    "InvalidInput",
    "Overloaded",
    "Plan",
    "PlanStream",
    "Robot",
    "ServerError",
    "Unavailable",
]
