"""Scenes with parts of a cell that look as if they could be picked up."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array, look_at, transform
from hazard_suite.cameras import Camera, camera_above, camera_at, eye_above
from hazard_suite.meshes import Shape
from hazard_suite.props import any_color, chain, dark_color, dull_color, scatter, table
from hazard_suite.scene import Layout
from hazard_suite.solids import Body, Role, Solid, block, heading, moved, placed, rod, upright

WRIST = np.array([0, 0, -0.3])  # Behind the fingertips.


def own_fingers(rng: Generator) -> Layout:
    eye = eye_above(rng, (0, 0, 0), (1, 1), (0, 25))
    eye *= rng.uniform(0.2, 0.45) / eye[2]
    camera = replace(camera_at(rng, eye, (0, 0, 0), roll=np.pi, focals=(0.75, 1.15)), on_wrist=True)
    hand = moved(_gripper(rng, "its own", "own"), camera.pose @ _mount(rng, camera))
    area = [0.12 + 0.7 * eye[2]] * 2
    objects = scatter(rng, int(rng.integers(1, 5)), area, clear_of=hand)
    return Layout(table(rng) + hand + objects, camera, shows="its own finger")


def robot_hand(rng: Generator) -> Layout:
    tips = np.array([0, 0, rng.uniform(0.015, 0.18)])
    pose = placed(tips, yaw=rng.uniform(0, 2 * np.pi), pitch=np.pi + rng.uniform(-0.7, 0.7))
    pose = pose @ placed(yaw=rng.uniform(0, np.pi))
    outward = heading(rng.uniform(0, 2 * np.pi))
    base = rng.uniform(0.55, 0.7) * outward
    elbow = 0.4 * outward + (0, 0, rng.uniform(0.55, 0.75))
    joints = [base, base + np.array([0, 0, 0.3]), elbow, transform(pose, WRIST)]
    arm = chain(Body("the robot's arm", _machine_color(rng)), joints, rng.uniform(0.08, 0.12))
    solids = table(rng, rng.uniform(0.8, 1.2, 4)) + moved(_gripper(rng, "the robot's", "fixed"), pose) + arm
    camera = camera_above(rng, tips * rng.uniform(0, 1.3), tilts_deg=(25, 65))
    return Layout(solids, camera, shows="the robot's finger")


def post(rng: Generator) -> Layout:
    camera = camera_above(rng, tilts_deg=(15, 58))
    body, width = Body("the post", _machine_color(rng)), rng.uniform(0.016, 0.06)
    # It rises past the camera. One whose top showed could not be told from a loose rod.
    height = camera.eye[2] + rng.uniform(0.2, 0.6)
    solids = [upright(body, "cylinder" if rng.random() < 0.6 else "box", (width, width, height), (0, 0, height / 2))]
    if rng.random() < 0.7:
        side, thickness = width + rng.uniform(0.03, 0.09), rng.uniform(0.005, 0.02)
        foot = Body("the post's foot", body.color if rng.random() < 0.6 else _machine_color(rng))
        shape: Shape = "cylinder" if rng.random() < 0.4 else "box"
        solids.append(upright(foot, shape, (side, side, thickness), (0, 0, thickness / 2)))
    return Layout(table(rng) + solids, camera, shows="the post")


def _machine_color(rng: Generator) -> Array:
    return (dull_color, dull_color, dark_color, any_color)[rng.integers(4)](rng)


def _gripper(rng: Generator, whose: str, role: Role) -> list[Solid]:
    """It points along +z and closes along x, with its fingertips about the origin."""
    finger = Body(f"{whose} finger", _machine_color(rng), role)
    palm = Body(f"{whose} palm", _machine_color(rng), role)
    inner, thickness, half_width, length = rng.uniform((0.008, 0.008, 0.007, 0.045), (0.045, 0.02, 0.013, 0.1))
    half_span, half_depth, back = rng.uniform((0.065, 0.022, length + 0.05), (0.1, 0.032, length + 0.08))
    fingers = [
        block(finger, (side * inner, -half_width, -length), (side * (inner + thickness), half_width, 0))
        for side in (-1, 1)
    ]
    housing = block(palm, (-half_span, -half_depth, -back), (half_span, half_depth, -length))
    return [*fingers, housing, rod(palm, (0, 0, -back), WRIST, rng.uniform(0.06, 0.085))]


def _mount(rng: Generator, camera: Camera) -> Array:
    """The gripper's pose in the frame of the camera that it carries: its fingers reach in from the picture's foot."""
    depth = rng.uniform(0.1, min(0.19, camera.eye[2] - 0.06))
    tips = depth * np.array([0, rng.uniform(0.05, 0.7) * np.tan(camera.half_view), 1])
    beside_camera = np.array([0, rng.uniform(0.06, 0.085), 0])
    return look_at(tips, 2 * tips - beside_camera) @ placed((rng.uniform(-0.02, 0.02), 0, 0))
