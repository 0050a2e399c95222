"""One pick with MoveIt 2, from the graspd node's reply. THIS HAS NEVER RUN: not in MoveIt, and not on an arm.

Start it from a launch file that gives it MoveIt's parameters, as moveit_py's own tutorial does, with the OMPL and Pilz
pipelines, and these two sets of plan request parameters:

    free:      {plan_request_params: {planning_pipeline: ompl, planner_id: RRTConnectkConfigDefault}}
    straight:  {plan_request_params: {planning_pipeline: pilz_industrial_motion_planner, planner_id: LIN}}

TCP must be a link at graspd's TCP: midway between the pads, with z the approach and y the closing axis. MoveIt knows
nothing of the objects, so put the table and the bin in its planning scene.
"""

import json

import numpy as np
import rclpy
from control_msgs.action import GripperCommand
from geometry_msgs.msg import PoseStamped
from moveit.planning import MoveItPy, PlanRequestParameters
from rclpy.action import ActionClient
from std_srvs.srv import Trigger

from graspd_ros.messages import pose_message

GROUP, TCP, FINGERS = "panda_arm", "panda_hand_tcp", "/panda_hand_controller/gripper_cmd"
GRIP_FORCE, EMPTY = 20.0, 0.002  # Newtons; and metres between fingers that hold nothing.


def stamped(pose, frame_id):
    message = PoseStamped(pose=pose_message(np.array(pose)))
    message.header.frame_id = frame_id
    return message


def wait(node, future):
    rclpy.spin_until_future_complete(node, future, timeout_sec=15)
    if not future.done():
        raise SystemExit("no answer within 15 s")
    return future.result()


def set_fingers(node, fingers, opening):
    """Returns the opening that they stopped at. A Franka's command is for one finger."""
    goal = GripperCommand.Goal()
    goal.command.position, goal.command.max_effort = opening / 2, GRIP_FORCE
    accepted = wait(node, fingers.send_goal_async(goal))
    return 2 * wait(node, accepted.get_result_async()).result.position


def paths_to(moveit, grasp, frame_id):
    """To the pre-grasp, in and out. All three are planned before the arm moves; None if any cannot be."""
    arm, paths = moveit.get_planning_component(GROUP), []
    arm.set_start_state_to_current_state()
    for moment, manner in (("pregrasp", "free"), ("pose", "straight"), ("retreat", "straight")):
        arm.set_goal_state(pose_stamped_msg=stamped(grasp[moment], frame_id), pose_link=TCP)
        if not (found := arm.plan(single_plan_parameters=PlanRequestParameters(moveit, manner))):
            return None
        paths.append(found.trajectory)
        arm.set_start_state(robot_state=found.trajectory[len(found.trajectory) - 1])
    return paths


def follow(moveit, path):
    if not moveit.execute(path, controllers=[]):
        raise SystemExit("the arm did not finish its move")


def main():
    rclpy.init()
    moveit, node = MoveItPy(node_name="moveit_py"), rclpy.create_node("graspd_picker")
    picking, fingers = node.create_client(Trigger, "/graspd/pick"), ActionClient(node, GripperCommand, FINGERS)
    failed = node.create_publisher(PoseStamped, "/graspd/failed", 1)
    picking.wait_for_service()
    fingers.wait_for_server()
    plan = json.loads(wait(node, picking.call_async(Trigger.Request())).message)
    for grasp in plan["grasps"]:
        if paths := paths_to(moveit, grasp, plan["frame_id"]):
            set_fingers(node, fingers, grasp["opening"])
            follow(moveit, paths[0])
            follow(moveit, paths[1])
            held = set_fingers(node, fingers, 0.0) > EMPTY
            if not held:
                failed.publish(stamped(grasp["pose"], plan["frame_id"]))
            follow(moveit, paths[2])
            return print("lifted" if held else "failed")
    return print("nothing to pick:", plan.get("error") or plan["reason"] or "no grasp is within reach")


if __name__ == "__main__":
    main()
