"""Plays a recording to graspd's nodes through real rclpy, and prints what they answer as JSON.

tests/test_ros.py runs it with ROS on the path, in a network of its own.
"""

import json
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import rclpy
from geometry_msgs.msg import PoseArray, PoseStamped, TransformStamped
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.serialization import deserialize_message
from rosbags.highlevel import AnyReader
from rosgraph_msgs.msg import Clock
from sensor_msgs import msg as sensor_msgs
from std_msgs.msg import Float64MultiArray, String
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

PERIOD, PATIENCE = 0.1, 120
LAG = 10**9 // 2  # Nanoseconds by which the images are behind /clock.
ROWS = ("scores", "openings", "path")
OUTPUTS = {"grasps": PoseArray, "markers": MarkerArray, "grippers": String} | dict.fromkeys(ROWS, Float64MultiArray)
NODE = [sys.executable, "-m", "graspd_ros", "--ros-args"]


def link_of(recorded):
    link = TransformStamped(child_frame_id=recorded.child_frame_id)
    link.header.frame_id = recorded.header.frame_id
    for part, axes in (("translation", "xyz"), ("rotation", "xyzw")):
        for axis in axes:
            setattr(getattr(link.transform, part), axis, getattr(getattr(recorded.transform, part), axis))
    return link


def tf_message(link):
    return link if TFMessage is TransformStamped else TFMessage(transforms=[link])


class Player:
    """Plays the recording's camera over and over, while tf puts its "base" `shift` metres along x in "base_link"."""

    def __init__(self, node, bag):
        self.node, self.clock, self.shift, self.messages = node, None, 0.0, {}
        self.tf = node.create_publisher(TFMessage, "/tf", 100)
        self.ticks = node.create_publisher(Clock, "/clock", 1)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        with AnyReader([bag]) as reader:
            for connection, _, data in reader.messages():
                if connection.topic == "/tf_static":
                    link = link_of(reader.deserialize(data, connection.msgtype).transforms[0])
                    node.create_publisher(TFMessage, "/tf_static", latched).publish(tf_message(link))
                else:
                    kind = getattr(sensor_msgs, connection.msgtype.rpartition("/")[2])
                    qos = qos_profile_sensor_data if kind is sensor_msgs.CameraInfo else 5  # Drivers use both kinds.
                    publisher = node.create_publisher(kind, connection.topic, qos)
                    self.messages[publisher] = deserialize_message(bytes(data), kind)
        node.create_timer(PERIOD, self.play)

    def play(self):
        if self.clock:
            link, tick = TransformStamped(child_frame_id="base"), Clock()
            tick.clock.sec, tick.clock.nanosec = divmod(self.clock() + LAG, 10**9)
            self.ticks.publish(tick)
            link.header.frame_id, link.transform.translation.x = "base_link", self.shift
            link.header.stamp.sec, link.header.stamp.nanosec = divmod(self.clock(), 10**9)
            for publisher, message in self.messages.items():
                message.header.stamp = link.header.stamp
                publisher.publish(message)
            self.tf.publish(tf_message(link))


class Caller:
    def __init__(self, node, name):
        self.node, self.heard = node, {}
        self.picking = node.create_client(Trigger, f"{name}/pick")
        self.setting = node.create_client(SetParameters, f"{name}/set_parameters")
        self.failed = node.create_publisher(PoseStamped, f"{name}/failed", 1)
        self.topics = [f"{name}/{topic}" for topic in OUTPUTS]
        for topic, kind in OUTPUTS.items():
            node.create_subscription(kind, f"{name}/{topic}", partial(self.heard.__setitem__, topic), 1)

    def until(self, condition):
        end = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < end, "it never came true"
            rclpy.spin_once(self.node, timeout_sec=0.05)

    def call(self, client, request):
        self.until(lambda: self.picking.service_is_ready() and all(map(self.node.count_publishers, self.topics)))
        self.until((answer := client.call_async(request)).done)
        return answer.result()

    def pick(self):
        self.heard.clear()
        asked, answer = time.time(), self.call(self.picking, Trigger.Request())
        self.until(lambda: len(self.heard) == len(OUTPUTS))
        grasps = self.heard["grasps"]
        return {
            "asked": asked,
            "success": answer.success,
            "reply": json.loads(answer.message),
            "frame_id": grasps.header.frame_id,
            "stamp": grasps.header.stamp.sec + grasps.header.stamp.nanosec / 1e9,
            "poses": [row_of(pose) for pose in grasps.poses],
            "hands": [row_of(each.pose) for each in self.heard["markers"].markers if each.points],
            "grippers": json.loads(self.heard["grippers"].data),
            **{name: list(self.heard[name].data) for name in ROWS},
        }

    def set(self, name, value):
        request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
        return self.call(self.setting, request).results[0].reason


def row_of(pose):
    return [*(getattr(pose.position, axis) for axis in "xyz"), *(getattr(pose.orientation, axis) for axis in "xyzw")]


def pick_with_an_arm(node, arguments, joints):
    """Before the arm's driver has spoken, and after. It lists the joints in an order of its own."""
    with subprocess.Popen([*NODE, *arguments, "-r", "__ns:=/armed"]) as process:
        try:
            armed = Caller(node, "/armed/graspd")
            silent = armed.pick()
            states = node.create_publisher(sensor_msgs.JointState, "/joint_states", 1)
            message = sensor_msgs.JointState(name=sorted(joints), position=[joints[name] for name in sorted(joints)])
            node.create_timer(PERIOD, lambda: states.publish(message))
            armed.until(lambda: armed.pick()["success"])
            return silent, armed.pick()
        finally:
            process.send_signal(signal.SIGINT)


def main(bag, params, camera, workspace, urdf, joints):
    rclpy.init()
    node, seen = rclpy.create_node("cell"), {}
    player = Player(node, Path(bag))
    common = ["--params-file", params, "-p", f"workspace:={workspace}", "-p", "max_age:=60"]
    by_file = ["-r", "__ns:=/filed", "-p", f"camera:={camera}", "-p", "depth_topic:=/camera/depth/png/compressedDepth"]
    by_file += ["-p", "use_sim_time:=true"]
    with ExitStack() as stack:
        nodes = [stack.enter_context(subprocess.Popen([*NODE, *common, *more])) for more in ([], by_file)]
        for each in nodes:
            stack.callback(each.send_signal, signal.SIGINT)
        seen["misspelt"] = subprocess.run([*NODE, *common, "-p", "obstacle:=0"], capture_output=True, text=True).stderr
        by_tf, filed = Caller(node, "/graspd"), Caller(node, "/filed/graspd")
        started = time.monotonic_ns()
        player.clock = lambda: 10**9 + time.monotonic_ns() - started
        seen["by_tf"], seen["by_file"] = by_tf.pick(), filed.pick()
        for _ in range(3):  # On a busy machine a node may rightly say that no fresh frame came.
            seen["simulated"] = {"now": (player.clock() + LAG) / 1e9} | filed.pick()
            if seen["simulated"]["success"]:
                break
        by_tf.until(by_tf.failed.get_subscription_count)
        by_tf.failed.publish(PoseStamped(pose=by_tf.heard["grasps"].poses[0]))
        by_tf.failed.wait_for_all_acked()
        by_tf.pick()  # Nothing orders a topic and a service, so this one may come first.
        seen["after_failure"] = by_tf.pick()
        seen["refusals"] = [by_tf.set("min_score", 2.0), by_tf.set("workspace", ""), by_tf.set("gripper", "wsg50")]
        player.clock, player.shift = time.time_ns, 0.1
        seen["moved"] = by_tf.pick()
        arm = ["-p", f"arm_urdf:={urdf}", "-p", "flange:=tool0", "-p", "base:=[0.0, -0.55, 0.0, 90.0]"]
        player.shift = 0.0
        seen["no_joints"], seen["armed"] = pick_with_an_arm(node, common + arm, json.loads(joints))
        player.clock = None
        seen["stopped"] = by_tf.pick()
    print(json.dumps(seen | {"exits": [each.returncode for each in nodes]}))


if __name__ == "__main__":
    main(*sys.argv[1:])
