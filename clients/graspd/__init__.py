"""The graspd client. Importing it loads only numpy, grpcio and protobuf."""

from graspd.capture import Capture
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
from graspd.protocols import Arm, Camera, GraspPlanner, Robot
from graspd.rpc.aio import AsyncClient
from graspd.rpc.client import Client, PlanStream
from graspd.rpc.credentials import Credentials
from graspd.values.arm import ArmModel
from graspd.values.boxes import Box
from graspd.values.cloth import Located, Marks, Matches
from graspd.values.containers import Container, Divider, Status
from graspd.values.cups import CUPS, Cup
from graspd.values.depth_buffers import depth_from_buffer
from graspd.values.effectors import read_gripper
from graspd.values.frame import Frame, Intrinsics
from graspd.values.grippers import GRIPPERS, Gripper
from graspd.values.memory import Memory
from graspd.values.plan import Detection, Grasp, Plan
from graspd.values.reasons import Reason

__all__ = [
    "CUPS",
    "GRIPPERS",
    "Arm",
    "ArmModel",
    "AsyncClient",
    "Box",
    "Camera",
    "CameraError",
    "Capture",
    "Client",
    "Container",
    "Credentials",
    "Cup",
    "DeadlineExceeded",
    "Detection",
    "Divider",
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
    "Reason",
    "Robot",
    "ServerError",
    "Status",
    "Unauthenticated",
    "Unavailable",
    "depth_from_buffer",
    "read_gripper",
]
