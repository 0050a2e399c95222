"""Where the arm is, from its driver's joint states."""

import time
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState

from graspd import ArmModel, CameraError

MAX_AGE = 1.0  # Seconds.


class JointStates:
    """Several drivers may share the topic, each with some joints, in any order."""

    def __init__(self, node: Any, topic: str, arm: ArmModel) -> None:
        self._topic, self._names = topic, arm.joint_names
        self._latest: dict[str, tuple[float, float]] = {}
        group = MutuallyExclusiveCallbackGroup()
        node.create_subscription(JointState, topic, self._note, qos_profile_sensor_data, callback_group=group)

    def now(self) -> list[float]:
        latest, oldest = self._latest.copy(), time.monotonic() - MAX_AGE
        if missing := [name for name in self._names if name not in latest or latest[name][1] < oldest]:
            raise CameraError(f"joints: {self._topic} has not given {', '.join(missing)} in the last {MAX_AGE:g} s")
        return [latest[name][0] for name in self._names]

    def _note(self, message: Any) -> None:
        for name, position in zip(message.name, message.position, strict=False):
            if name in self._names:
                self._latest[name] = position, time.monotonic()
