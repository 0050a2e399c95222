"""The node: it plans when `~/pick` is called, and publishes what it found."""

import json
import sys
import traceback
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from geometry_msgs.msg import PoseArray, PoseStamped
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.executors import ExternalShutdownException, MultiThreadedExecutor
from std_msgs.msg import Float64MultiArray, String
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from graspd import Camera, Client, Credentials, Grasp, GraspdError, GraspPlanner, InvalidInput, ServerError
from graspd.cameras.mounts import mounted
from graspd.files import read_calibration
from graspd_ros.camera import TopicCamera
from graspd_ros.joints import JointStates
from graspd_ros.messages import header_of, markers_of, path_message, pose_in, pose_message
from graspd_ros.parameters import Parameters, Wiring
from graspd_tools.plan_json import json_of
from graspd_tools.station.codes import code_of, fault_json, message_of
from graspd_tools.station.core import Offer, Station
from graspd_tools.station.frames import LiveFrames

READY = "graspd is ready"
SAME_POSE = 1e-4  # Metres, and about radians.
_OUTPUTS = {"grasps": PoseArray, "markers": MarkerArray, "grippers": String} | dict.fromkeys(
    ("scores", "openings", "path"), Float64MultiArray
)


class StationNode:
    def __init__(self, node: Any, stack: ExitStack) -> None:
        self._node, self._parameters = node, Parameters(node)
        wiring, options = self._parameters.wiring, self._parameters.options()
        # A simulator's time may run fast. The camera then compares each stamp with /clock itself.
        frames = LiveFrames(_camera(node, wiring), wiring.latency, may_queue=not node.get_clock().ros_time_is_active)
        self._station = Station(frames, _planner(wiring, stack), options, max_age=wiring.max_age)
        self._joints = JointStates(node, wiring.joint_states_topic, options.arm) if options.arm else None
        self._offer: Offer | None = None
        # Not latched: a node that starts later must not be handed an old plan.
        self._outputs = {name: node.create_publisher(kind, f"~/{name}", 1) for name, kind in _OUTPUTS.items()}
        in_turn = MutuallyExclusiveCallbackGroup()
        node.create_subscription(PoseStamped, "~/failed", self._failed, 10, callback_group=in_turn)
        node.create_service(Trigger, "~/pick", self._pick, callback_group=in_turn)

    def _pick(self, _: object, response: Any) -> Any:
        try:
            self._offer = self._plan()
        except GraspdError as error:
            self._node.get_logger().warning(message_of(error))
            self._publish([], self._node.get_clock().now().nanoseconds / 1e9)
            response.success, response.message = False, json.dumps(fault_json(error))
            return response
        plan, frame_id = self._offer.plan, self._parameters.wiring.world_frame
        self._publish(plan.grasps, plan.timestamp or 0)
        response.success = bool(plan.grasps)
        response.message = json_of(plan, code=code_of(plan).value, frame_id=frame_id)
        return response

    def _plan(self) -> Offer:
        try:
            self._station.options = self._parameters.options()
            return self._station.pick({"joints": self._joints.now()} if self._joints else {})
        except GraspdError:
            raise
        except Exception:  # rclpy would end the node.
            self._node.get_logger().error(traceback.format_exc())
            raise ServerError("internal error; the node's log has the cause") from None

    def _publish(self, grasps: list[Grasp], seconds: float) -> None:
        header = header_of(self._parameters.wiring.world_frame, seconds)
        self._outputs["scores"].publish(Float64MultiArray(data=[float(grasp.score) for grasp in grasps]))
        self._outputs["openings"].publish(Float64MultiArray(data=[float(grasp.opening) for grasp in grasps]))
        self._outputs["grippers"].publish(String(data=json.dumps([grasp.gripper.name for grasp in grasps])))
        self._outputs["grasps"].publish(PoseArray(header=header, poses=[pose_message(each.pose) for each in grasps]))
        self._outputs["path"].publish(path_message(grasps))
        self._outputs["markers"].publish(markers_of(grasps, header))

    def _failed(self, message: Any) -> None:
        """A service does not know its caller, so a failed grasp is named by its pose."""
        try:
            pose, grasps = pose_in(message.pose), self._offer.plan.grasps if self._offer else []
            rank = next((at for at, each in enumerate(grasps) if np.abs(each.pose - pose).max() < SAME_POSE), None)
            if self._offer is None or rank is None:
                raise InvalidInput("pose: it is none of the last plan's grasps")
            self._station.report(self._offer, succeeded=False, rank=rank)
            self._node.get_logger().info("Later plans will avoid the failed grasp")
        except GraspdError as error:
            self._node.get_logger().warning(f"~/failed: {message_of(error)}")


def _camera(node: Any, wiring: Wiring) -> Camera:
    world = None if wiring.camera else wiring.world_frame
    camera = TopicCamera(node, wiring.depth_topic, wiring.color_topic, world, wiring.depth_scale)
    if not wiring.camera:
        return camera
    calibration = read_calibration(wiring.camera)
    if calibration.flange_from_camera is not None:
        raise InvalidInput("camera: its file is for a wrist camera; leave it out, and publish that pose in tf")
    return mounted(camera, calibration)


def _planner(wiring: Wiring, stack: ExitStack) -> GraspPlanner:
    if wiring.server and wiring.models:
        raise InvalidInput("models: a running server has its own; give this to graspd serve")
    if wiring.server:
        return stack.enter_context(Client(wiring.server, credentials=Credentials.from_environment()))
    from graspd_models.local import load_pipeline
    from graspd_services.servicers.trial import block_on_a_table

    block_on_a_table()  # It loads kernels that the first pick would wait for.
    return load_pipeline(Path(wiring.models) if wiring.models else None)


def main() -> None:
    try:
        rclpy.init()
    except RuntimeError as error:  # Such as a parameter file that is not YAML.
        sys.exit(f"graspd: {error}")
    with ExitStack() as stack, suppress(KeyboardInterrupt, ExternalShutdownException):
        stack.callback(rclpy.try_shutdown)
        node = rclpy.create_node("graspd")
        try:
            StationNode(node, stack)
        except GraspdError as error:
            sys.exit(f"graspd: {message_of(error)}")
        node.get_logger().info(READY)
        # One thread waits in a pick while another takes in the images that it waits for.
        rclpy.spin(node, MultiThreadedExecutor(2))
