"""The graspd client. Importing it loads only numpy, grpcio and protobuf."""

from graspd.aio import AsyncClient
from graspd.capture import Capture
from graspd.client import Client, PlanStream
from graspd.cloth import Located, Marks, Matches
from graspd.credentials import Credentials
from graspd.errors import (
    CameraError,
    DeadlineExceeded,
    EndOfFrames,
    GraspdError,
    InvalidInput,
    Overloaded,
    ServerError,
    Unauthenticated,
    Unavailable,
)
from graspd.frame import Frame, Intrinsics
from graspd.grippers import GRIPPERS, Gripper
from graspd.memory import Memory
from graspd.plan import Detection, Grasp, Plan
from graspd.protocols import Arm, Camera, GraspPlanner, Robot

__all__ = [
    "GRIPPERS",
    "Arm",
    "AsyncClient",
    "Camera",
    "CameraError",
    "Capture",
    "Client",
    "Credentials",
    "DeadlineExceeded",
    "Detection",
    "EndOfFrames",
    "Frame",
    "Grasp",
    "GraspPlanner",
    "GraspdError",
    "Gripper",
    "Intrinsics",
    "InvalidInput",
    "Located",
    "Marks",
    "Matches",
    "Memory",
    "Overloaded",
    "Plan",
    "PlanStream",
    "Robot",
    "ServerError",
    "Unauthenticated",
    "Unavailable",
]
